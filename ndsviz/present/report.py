"""The report of an experiment: a first page that stands alone, and then every page of the dashboard.

It holds aggregates only: bins, means and coefficients, never a row.
"""

import shlex
from dataclasses import replace
from typing import Any

from ndsviz.data.sources import SOURCES
from ndsviz.data.table import Table
from ndsviz.errors import Problem, attempt
from ndsviz.options import non_defaults, options_of, spell
from ndsviz.pacing import watcher
from ndsviz.present import advice, decisions, document, findings, screen, sliders
from ndsviz.present.caveats import get_data_caveats
from ndsviz.present.charts import histograms
from ndsviz.present.choices import Choices
from ndsviz.present.document import Section
from ndsviz.present.pages import PAGES, overview, tuning
from ndsviz.present.pages import decisions as decisions_page
from ndsviz.present.pages.page import Page
from ndsviz.present.view import View
from ndsviz.settings import OWN, Settings
from ndsviz.studies import experiment
from ndsviz.studies.decisions import Decisions, Scored, Stakes
from ndsviz.studies.workbench import load, sample, sensible, train
from ndsviz.words import amount, quoted

VIEWED = [name for name in options_of(View) if any(name in page.options for page in PAGES.values())]
SEARCH = "folds", "search_ratios", "measure"  # of those, the ones for the search over C
_USER_SCORES_NOTE = "These figures are for your own scores, and not for the experiment in the rest of this report."
_USER_SCORES_COMMAND_NOTE = (
    "This command applies your costs to the experiment. For the figures on your own scores, pass the same costs and "
    "your file to ndsviz audit."
)


def build(choices: Choices, user_scores: Scored | None = None) -> str:
    """With no fit there is no report; a later section says why it cannot be made.

    `user_scores` is required if `choices.view.source` is "scores", and then gives the decision figures.
    """
    settings = choices.settings
    with watcher().open_ended():
        costs = _compute_decisions(choices, user_scores)
        sections = _first_page(choices, costs)
        for page in PAGES.values():
            if page is decisions_page.PAGE and choices.view.source == "scores":
                sections += _build_user_scores_chapter(costs)
            else:
                sections += _chapter(page, choices)
    used = (f"{name} = {spell(getattr(settings, name))}" for name in options_of(Settings) if not settings.idle(name))
    code = {} if settings.model == OWN else {"On the command line": command(choices)}
    notes = [*get_data_caveats(settings).notes, f"{', '.join(used)}."]
    if code and choices.view.source == "scores":
        notes.insert(0, _USER_SCORES_COMMAND_NOTE)
    sections.append(Section("To reproduce this", code=code, notes=notes))
    return document.render("Downsampling report", sections, credit(settings))


def _compute_decisions(choices: Choices, user_scores: Scored | None) -> Decisions:
    if choices.view.source == "experiment":
        return decisions_page.decided(choices)
    if user_scores is None:
        raise Problem("A report with source=scores requires user_scores.")
    return Decisions(choices.stakes, user_scores)


def _build_user_scores_chapter(costs: Decisions) -> list[Section]:
    summary = Section.of(decisions.frame(costs))
    summary = replace(summary, lead=f"{_USER_SCORES_NOTE} {summary.lead}", chapter="Decisions on your scores")
    return [summary, decisions.policies(costs)]


def _summarize_costs(costs: Decisions, source: str) -> Section:
    title = "What it costs"
    lead = f"{decisions.headline(costs)} {decisions.details(costs)}"
    if source == "scores":
        title = "What it costs on your scores"
        lead = f"{_USER_SCORES_NOTE} {lead}"
    notes = [decisions.figures(costs.stakes)] if costs.stakes.priced else []
    return Section(title, lead, notes=notes, warnings=decisions.warnings(costs))


def described(settings: Settings) -> str:
    name = SOURCES[settings.data].label
    if isinstance(table := settings.table, Table):
        name = f"Whether {quoted(table.target)} is {quoted(table.labels.positive)}"
    return f"{name}: {load(settings).rows:,} rows, with {advice.model(settings)}."


def credit(settings: Settings) -> str:
    return f"Data: {SOURCES[settings.data].about}" if settings.table is None else ""


def _first_page(choices: Choices, costs: Decisions) -> list[Section]:
    settings, view = choices.settings, choices.view
    result = experiment.run(settings, view.scale)
    weight = train(settings, "none").weight
    weighted = "no class weight" if weight == 1 else f"a class weight of {amount(weight)} on the positives"
    about = f"{described(settings)} Training: {findings.counts(sample(settings).counts)}, and {weighted}."
    remark = findings.remark(settings)
    chart = {"histograms": histograms.before_and_after(result, view.split, 300)}
    verdict = " ".join(filter(None, [remark["text"], remark.get("more")]))
    warnings = [*get_data_caveats(settings).warnings, *[verdict] * (remark["tone"] != "good")]
    return [
        Section(overview.finding(settings, result), about, chart, warnings=warnings),
        _summarize_costs(costs, view.source),
        Section("What to do", " ".join(_steps(choices)) or "These rows are too few for advice."),
    ]


def _steps(choices: Choices) -> list[str]:
    """The Overview's next step, Compare's answer and Tuning's. Their chapters give the reasons."""
    step, advised = attempt(overview.next_step, choices), attempt(choices.view.advise, choices.settings)
    steps, tuned = [f"{step['label']}."] if isinstance(step, dict) else [], attempt(tuning.tuned, choices)
    if isinstance(advised, Problem) or isinstance(tuned, Problem):
        return steps
    if not (isinstance(step, dict) and "values" in step):
        steps.append(advice.headline(advised))
    if advice.sample(tuned.plan) in " ".join(steps).lower() or (tuned.plan == advised.plan and not step):
        return steps
    aim = (
        "If you stay with {}, and want"
        if isinstance(step, dict) and "model" in step.get("values", ())
        else "For {}, if you want"
    )
    return [*steps, f"{aim.format(advice.subject(choices.settings))} the fewest rows, {advice.drawing(tuned.plan)}."]


def _chapter(page: Page, choices: Choices) -> list[Section]:
    if page is overview.PAGE:
        first = Section("Try other ratios", screen=_live(choices))
    else:
        frame = page.frame(choices)
        first = Section.of(frame, buttons=page.name in ("drift", "decisions"))
        if "problem" in frame:
            return [replace(first, chapter=page.title)]
    return [replace(first, chapter=page.title), *page.sections(choices)]


def _live(choices: Choices) -> dict[str, Any]:
    """The Overview with its ratio slider, at the ratios that its charts fit anyway and at the report's own."""
    settings, slider, page = (
        choices.settings,
        sliders.of(choices, "ratio"),
        replace(overview.PAGE, follow_up=lambda _: None),
    )
    stops = [each for each in slider.stops if each in {*sensible(settings, experiment.RATIOS), settings.ratio}]
    frames = {screen.key([ratio]): page.frame(choices.but(ratio=ratio)) for ratio in watcher().fits(stops, len(stops))}
    slider = replace(slider, stops={each: slider.stops[each] for each in stops})
    return screen.spec(page.slots, [slider], "report", frames=frames)


def command(choices: Choices) -> str:
    settings, stakes = choices.settings, choices.stakes
    flags = [(name, value) for name, value in settings.changes().items() if not settings.unused(name)]
    view = replace(choices.view, overlay=tuple(choices.view.strategies(settings)[:-1]))
    if isinstance(table := settings.table, Table):
        flags = [("data", "YOUR_FILE"), *flags[1:], *_flags(table.roles), *_flags(table.frame.hints)]
    flags += [(name, spell(value)) for name, value in non_defaults(view).items() if name in VIEWED]
    flags = [each for each in flags if not (each[0] in SEARCH and settings.idle("C"))]
    for name, option in options_of(Stakes).items():
        # The defaults of the figures depend on --data, so the command states them all unless they are placeholders.
        value = getattr(stakes, name)
        if value != option.default or (stakes.priced and name in stakes.figures):
            flags.append((name, spell(value)))
    words = [f"--{name.replace('_', '-')}={shlex.quote(value)}" for name, value in flags]
    return " ".join(["ndsviz report", *words, "-o report.html"])


def _flags(holder: Any) -> list[tuple[str, str]]:
    given = non_defaults(holder).items()
    return [(name, str(each)) for name, value in given for each in (value if isinstance(value, tuple) else [value])]
