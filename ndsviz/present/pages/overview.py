"""The Overview: the finding, the sample and three charts; and below them the checks."""

import math
from collections.abc import Iterator

from ndsviz.data.sources import SOURCES
from ndsviz.engine.sampling import SAMPLERS
from ndsviz.present import findings, segments, tables
from ndsviz.present.charts import across, calibration, histograms, style
from ndsviz.present.choices import Choices
from ndsviz.present.document import Section
from ndsviz.present.pages.page import Page, Part, settings_but
from ndsviz.present.screen import ANSWER, COMPLETE, LEAKAGE, REMARK, SLIDERS, Frame, Slot
from ndsviz.settings import Settings
from ndsviz.studies import drift, experiment, remedy
from ndsviz.studies.experiment import Experiment
from ndsviz.studies.workbench import sample
from ndsviz.words import amount, plural

_CHECK = "Predicted against observed"


def frame(choices: Choices) -> Iterator[Frame]:
    """A fault's cause takes a fit to all rows, and the charts across ratios take ten more."""
    settings, view = choices.settings, choices.view
    result = experiment.run(settings, view.scale)
    yield {
        "answer": finding(settings, result),
        "sample": _picture(settings),
        "histograms": histograms.before_and_after(result, view.split),
    }
    course, title = drift.course(settings), f"{SAMPLERS[settings.sampler].meaning} …"
    yield {"means": across.means(course, title), "drift": across.drift(course, title)}
    yield {"remark": findings.remark(settings)} | COMPLETE


def finding(settings: Settings, result: Experiment) -> str:
    """In counts, out of as many as it takes for the truth to be at least 20."""
    (things, outcome, verb), raw = settings.nouns, result.raw.level
    every = 10 ** max(3, math.ceil(math.log10(19.5 / raw.rate)))

    def count(share: float) -> str:
        return f"{round(share * every, 6):,.0f}"  # or a tie would be broken by rounding errors

    words = (
        f"Uncorrected, the model expects {count(raw.mean)} of every {every:,} {things} {outcome}. "
        f"{count(raw.rate)} {verb}."
    )
    if result.strategy == "none":
        return words
    lead = "With the full data" if result.strategy == "full" else "Corrected"
    grave = experiment.judged(settings).grave()
    return f"{words} {lead}: {count(result.corrected.level.mean)}{', but with a fault' * grave}."


def next_step(choices: Choices) -> Frame | None:
    settings = choices.settings
    if not experiment.judged(settings).faults:
        return None
    return findings.next_step(settings, remedy.find(settings, choices.view.advise))


def parts(choices: Choices) -> dict[str, Part]:
    settings = choices.settings
    return {
        "check": Part(_CHECK, lambda: [_check(settings)]),
        "segments": Part("By segment", lambda: segments.sections(experiment.judged(settings))),
    }


def _check(settings: Settings) -> Section:
    curves = {key: experiment.calibration(settings, key) for key in ("none", settings.strategy)}
    key = calibration.reliability_key(curves[settings.strategy])
    return Section(
        _CHECK,
        charts={"reliability": calibration.reliability(curves)},
        table=tables.beside_full(settings),
        notes=[f"On the test rows: {key} On the dashed line, what is predicted happens."],
        warnings=[" ".join(found)] if len(found := findings.warnings(settings)) > 2 else [],  # more than the remark
    )


def _picture(settings: Settings) -> Frame:
    counts = sample(settings).counts
    parts = [
        (counts.positives - counts.kept_positives, "positive", " dropped", style.faint(style.POSITIVES, 0.25)),
        (min(counts.positives, counts.kept_positives), "positive", "", style.POSITIVES),
        (counts.kept_positives - counts.positives, "positive", " added", style.faint(style.POSITIVES, 0.55)),
        (counts.kept_negatives, "negative", " kept", style.NEGATIVES),
        (counts.negatives - counts.kept_negatives, "negative", " dropped", style.faint(style.TRUTH, 0.3)),
    ]
    weight = counts.weight(settings.positive_weight)
    note = f"Training rows. β = {counts.beta:.3g}{' with the earlier sampling' if counts.earlier != 1 else ''}"
    note += f", w = {amount(weight)}." if weight != 1 else "."
    if weight != 1 and (why := settings.idle("positive_weight")):
        note += f" {why}"
    if SOURCES[settings.data].random_labels and counts.prevalence > 1.15 * settings.prevalence:
        note += " Some labels here are random, which adds positives to the slider's share."
    return {
        "parts": [
            {"label": plural(size, noun) + done, "size": size, "colour": shade}
            for size, noun, done, shade in parts
            if size > 0
        ],
        "note": note,
    }


PAGE = Page(
    "overview",
    "Overview",
    "How far off are the probabilities, before and after the correction?",
    (
        ANSWER,
        LEAKAGE,
        REMARK,
        SLIDERS,
        Slot("sample", "bar"),
        *(Slot(name, "chart") for name in ("histograms", "means", "drift")),
    ),
    ("ratio", "positive_weight", "strategy", "prevalence"),
    ("ratio", "positive_weight", "strategy"),
    (*settings_but(), "axes", "split", "tolerance", "samplers"),
    frame,
    parts,
    next_step,
)
