"""Compare: which correction to use, and how every strategy fares on the test rows."""

from collections.abc import Iterator

from ndsviz.errors import Problem, attempt
from ndsviz.present import answers, findings, screen
from ndsviz.present.advice import describe_test_set_fault, describe_validation_loss
from ndsviz.present.charts import calibration
from ndsviz.present.choices import Choices
from ndsviz.present.document import Section
from ndsviz.present.pages.page import Page, Part, settings_but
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
from ndsviz.studies import comparison, experiment, remedy
from ndsviz.studies.workbench import applicable

_CURVES = "Predicted against observed"


def frame(choices: Choices) -> Iterator[Frame]:
    advised = choices.view.advise(choices.settings)
    shown = answers.compare(advised) | COMPLETE
    shown["remark"] = screen.remark(describe_validation_loss(advised))
    shown |= screen.warning(describe_test_set_fault(advised))
    changes = remedy.changes_to(choices.settings, advised.plan)
    yield with_action(shown, action(findings.switch(choices.settings, changes), changes)) if changes else shown


def parts(choices: Choices) -> dict[str, Part]:
    settings, view = choices.settings, choices.view

    def advised() -> str | None:
        found = attempt(view.advise, settings)
        return None if isinstance(found, Problem) else found.key

    def checks() -> list[Section]:
        return answers.checks(settings, comparison.run(settings, view.repeats), advised(), view.shortcuts)

    def curves() -> list[Section]:
        wanted = [key for key in applicable(settings) if key in (*view.curves, settings.strategy, advised() or "full")]
        tried = {key: attempt(experiment.calibration, settings, key) for key in wanted}
        bins = {key: each for key, each in tried.items() if not isinstance(each, Problem)}
        if not bins:
            return []
        charts = {"reliability": calibration.reliability(bins, height=400)}
        if truths := {key: each for key in bins if (each := comparison.against_truth(settings, key))}:
            charts["truth"] = calibration.reliability(truths, ("True probability", "Mean prediction"), 400)
        return [Section(_CURVES + ", and against the true probability" * bool(truths), charts=charts)]

    return {"checks": Part(answers.CHECK, checks), "curves": Part(_CURVES, curves)}


PAGE = Page(
    "compare",
    "Compare",
    "Which correction should I use?",
    (ANSWER, LEAKAGE, WARNING, SLIDERS, Slot("advice", "chart"), REMARK, NOTE),
    ("ratio", "positive_weight", "tolerance", "prevalence"),
    ("ratio", "tolerance"),
    (*settings_but(), "tolerance", "samplers", "repeats", "curves", "shortcuts"),
    frame,
    parts,
)
