"""What each study shows: a frame for the first screen, and sections for what lies below it.

The pages, the report, the site and a notebook's results all draw these.
"""

from dataclasses import replace

from ndsviz.engine.pipeline import Plan
from ndsviz.engine.strategies import STRATEGIES
from ndsviz.present import advice as words
from ndsviz.present import handover, slopes, tables, warehouse
from ndsviz.present.charts import advice as advice_charts
from ndsviz.present.charts import calibration
from ndsviz.present.charts import drift as drift_charts
from ndsviz.present.document import Section
from ndsviz.present.screen import Frame, remark, warning
from ndsviz.present.slopes import Explained
from ndsviz.present.sql import once_each
from ndsviz.studies.advice import Advice, Tuning
from ndsviz.studies.comparison import Comparison
from ndsviz.studies.drift import Drift
from ndsviz.studies.setup import Setup
from ndsviz.studies.workbench import load

CHECK = "The check on the test rows"
CODE = "Take it home: Python and SQL"
STORED = f"{words.STORED}: hard negatives"


def drift_panels(drift: Drift) -> Frame:
    return {f"drift_{at}": figure for at, figure in enumerate(drift_charts.panels(drift, 280))}


def drift_words(result: Explained) -> Frame:
    left_out = [f"Fits left out: {count}. {message}" for message, count in result.drift.problems.items()]
    figures = [slopes.figures(result.drift)] * bool(result.drift.lines)
    return {
        "answer": slopes.headline(result),
        "remark": remark(slopes.reason(result)),
        **warning(left_out),
        "note": " ".join([*figures, drift_charts.key(result.drift)]),
    }


def every_coefficient(setup: Setup, drift: Drift) -> list[Section]:
    if not drift.lines:
        return []
    key, most = setup.strategy if setup.strategy in drift.lines else next(iter(drift.lines)), drift_charts.MAX_FEATURES
    notes = [f"Mean distance from the {'truth' if drift.known else 'full fit'}, in {load(setup).scale}."]
    notes += [f"The {most} that move most are drawn."] * (len(drift.names) > most)
    curved = [STRATEGIES[each].label for each in drift.figures if each not in drift.lines]
    notes += [f"{label} bends the scores, so it has no coefficients to draw." for label in curved[:1]]
    chart = {"coefficients": drift_charts.every_coefficient(drift, key)}
    return [Section(f"Every coefficient, with {STRATEGIES[key].phrase}", charts=chart, notes=[" ".join(notes)])]


def compare(advice: Advice) -> Frame:
    chart = {"advice": advice_charts.strategies(advice)} if advice.points else {}
    return {
        "answer": words.headline(advice),
        **chart,
        "remark": remark(words.reason(advice)),
        "note": words.method(advice.rule),
    }


def checks(setup: Setup, compared: Comparison, advised: str | None, shortcuts: bool = False) -> list[Section]:
    """On a user's own data, heuristics and mistakes are folded away unless `shortcuts` asks for them."""
    folded = {
        key: check
        for key, check in compared.checks.items()
        if STRATEGIES[key].shortcut and setup.table and not shortcuts
    }
    shown = replace(compared, checks={key: check for key, check in compared.checks.items() if key not in folded})
    draws = " Faint dots are other draws." * any(len(each) > 1 for each in compared.ratios.values())
    notes = [f"These are the fits that the other pages show, with 95% intervals.{draws}"]
    notes += [f"{STRATEGIES[key].title} gave no fit. {reason}" for key, reason in compared.problems.items()]
    chart = {"levels": calibration.levels(shown, advised)}
    sections = [Section(CHECK, charts=chart, table=tables.strategies(shown), notes=notes)]
    if folded:
        table = tables.strategies(replace(compared, checks=folded))
        sections.append(Section("Heuristics, and a common mistake", table=table, folded=True))
    return sections


def tuning(result: Tuning) -> Frame:
    return {
        "answer": words.tuning_headline(result),
        "samples": advice_charts.tuning(result),
        "remark": remark(words.tuning_reason(result)),
        "note": words.method(result.rule),
    }


def code(setup: Setup, plan: Plan) -> Section:
    return Section(CODE, code={"Python": handover.python(setup, plan)} | once_each(warehouse.sql(setup, plan)))


def stored(result: Tuning) -> Section:
    python = {"Python": handover.python(result.rule.setup, result.stored.plan)} if result.stored else {}
    return Section(STORED, words.stored(result), code=python)
