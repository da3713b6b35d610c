"""Drift: how far the slopes move across ratios, why, and the coefficients that can be quoted."""

import time
from collections.abc import Iterator

from ndsviz.present import answers, odds, slopes
from ndsviz.present.choices import Choices
from ndsviz.present.document import Section
from ndsviz.present.pages.page import Page, Part, settings_but
from ndsviz.present.screen import ANSWER, COMPLETE, LEAKAGE, NOTE, REMARK, SLIDERS, WARNING, Frame, Slot
from ndsviz.studies import coefficients, drift
from ndsviz.studies.setup import Stage
from ndsviz.studies.workbench import memo

PATIENCE = 0.3  # seconds for one repeat, from which it is drawn while the others are fitted


def swept(choices: Choices, repeats: int | None = None) -> drift.Drift:
    settings, view = choices.settings, choices.view
    return _run(settings.but(ratio=1), tuple(view.strategies(settings)), view.ratios, repeats or view.repeats)


# Kept whole, as a large sweep's samples push its own first fits out of the store.
_run = memo(Stage.PLAN)(drift.run)


def frame(choices: Choices) -> Iterator[Frame]:
    started, repeats = time.monotonic(), choices.view.repeats
    first = swept(choices, 1)
    if time.monotonic() - started > PATIENCE and repeats > 1:
        yield answers.drift_panels(first) | {"note": f"This is the first of {repeats} repeats."}
    result = swept(choices)
    yield answers.drift_panels(result)
    yield answers.drift_words(slopes.Explained.of(choices.settings, result)) | COMPLETE


def parts(choices: Choices) -> dict[str, Part]:
    settings = choices.settings

    def quotable() -> list[Section]:
        return [odds.section(coefficients.run(settings))] if swept(choices).lines else []

    return {
        "odds": Part(odds.TITLE, quotable),
        "every": Part("Every coefficient", lambda: answers.every_coefficient(settings, swept(choices))),
    }


PAGE = Page(
    "drift",
    "Drift",
    "Which coefficients move as more negatives are dropped, and why?",
    (ANSWER, LEAKAGE, WARNING, REMARK, SLIDERS, *(Slot(f"drift_{at}", "chart") for at in range(3)), NOTE),
    ("C", "positive_weight", "strategy", "prevalence"),
    ("C", "strategy"),
    (*settings_but("ratio"), "overlay", "ratios", "repeats"),
    frame,
    parts,
    lambda choices: slopes.cure(slopes.Explained.of(choices.settings, swept(choices))),
)
