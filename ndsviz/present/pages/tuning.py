"""Tuning: how far to downsample, and what that does to the choice of C."""

from collections.abc import Iterator

from ndsviz.engine.strategies import STRATEGIES
from ndsviz.present import answers, screen
from ndsviz.present.advice import describe_test_set_fault, describe_tuning_loss
from ndsviz.present.charts import advice as charts
from ndsviz.present.choices import Choices
from ndsviz.present.document import Section
from ndsviz.present.pages.page import Page, Part, settings_but
from ndsviz.present.penalty import search_finding
from ndsviz.present.screen import (
    ANSWER,
    COMPLETE,
    LEAKAGE,
    NOTE,
    REMARK,
    SLIDERS,
    WARNING,
    Frame,
    Slot,
    action,
    with_action,
)
from ndsviz.studies import advice, penalty_search, remedy

_SEARCH = "Does downsampling change the best C?"


def tuned(choices: Choices, second: bool = False) -> advice.Tuning:
    return advice.tune(choices.settings, choices.view.tolerance / 100, choices.view.drawable, second)


def frame(choices: Choices) -> Iterator[Frame]:
    result = tuned(choices)
    shown = answers.tuning(result) | COMPLETE
    shown["remark"] = screen.remark(describe_tuning_loss(result))
    shown |= screen.warning(describe_test_set_fault(result))
    changes = remedy.changes_to(choices.settings, result.plan)
    yield with_action(shown, action("Use these settings", changes)) if changes else shown


def parts(choices: Choices) -> dict[str, Part]:
    found = {"code": Part(answers.CODE, lambda: [answers.code(choices.settings, tuned(choices).plan)], folded=True)}
    if "hard" in choices.view.drawable:  # their pilot takes longer than all the rest
        found["stored"] = Part(answers.STORED, lambda: [answers.stored(tuned(choices, second=True))], folded=True)
    if not choices.settings.idle("C"):
        found["search"] = Part(_SEARCH, lambda: [_search(choices)])
    return found


def _search(choices: Choices) -> Section:
    view = choices.view
    result = penalty_search.run(choices.settings, view.folds, view.search_ratios)
    note = (
        f"With random undersampling and {STRATEGIES[result.strategy].phrase}. The answer is that at the natural rate, "
        "which is how the model will be used. A star marks a C that the folds can tell from all others."
    )
    figures = {f"search_{each}": charts.search(result, each, view.measure) for each in penalty_search.SCORINGS[::-1]}
    return Section(_SEARCH, search_finding(result, view.measure), figures, notes=[" ".join([note, *result.problems])])


PAGE = Page(
    "tuning",
    "Tuning",
    "How few rows will do, and how much time does that save?",
    (ANSWER, LEAKAGE, WARNING, SLIDERS, Slot("samples", "chart"), REMARK, NOTE),
    ("tolerance", "positive_weight", "prevalence"),
    ("tolerance",),
    (*settings_but(), "tolerance", "samplers", "folds", "search_ratios", "measure"),
    frame,
    parts,
)
