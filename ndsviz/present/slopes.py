"""What drifts as the ratio grows, and why, in words."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ndsviz.engine.sampling import SAMPLERS
from ndsviz.engine.strategies import STRATEGIES
from ndsviz.present import findings
from ndsviz.present.screen import Frame, action
from ndsviz.studies import slopes
from ndsviz.studies.drift import Drift, deviation_of, mean_of
from ndsviz.studies.setup import Setup
from ndsviz.studies.slopes import Diagnosis, Movement
from ndsviz.studies.workbench import ratio_of
from ndsviz.words import amount, how_far, listing, number, percent, quoted

_CAUSES = {
    "penalty": "the penalty weighs more on fewer rows",
    "small-sample": "the sample is too small",
    "wrong-model": "the model has the wrong shape",
}
_REASONS = {
    "noise": "Fewer rows make each fit vary more, but not in one direction.",
    "small-sample": "A model that is right by construction drifts like this on so few rows.",
    "wrong-model": "A right model would not drift here, and the best wrong one depends on the mix of classes.",
}


@dataclass(frozen=True)
class Explained:
    """A sweep with the cause of its drift, and how the slopes of the chosen strategy move if they are others."""

    setup: Setup
    drift: Drift
    diagnosis: Diagnosis | None = None
    other: tuple[str, Movement] | None = None

    @classmethod
    def of(cls, setup: Setup, drift: Drift) -> "Explained":
        found = slopes.diagnose(setup, drift.ratios.tolist()) if drift.lines else None
        keys = [key for key in drift.lines if key != "full" and (STRATEGIES[key].weights or key == "platt")]
        keys = keys or [key for key in drift.lines if key == "prior" and found and found.doubt == "sampler"]
        moved = slopes.movement(setup.but(ratio=found.ratio, strategy=keys[-1])) if found and keys else None
        return cls(setup, drift, found, moved and (keys[-1], moved))

    @property
    def cause(self) -> str | None:
        return self.diagnosis.cause if self.diagnosis else None


def _share(share: float) -> str:
    return f"{abs(share):.0%}" if abs(share) >= 0.005 else "under 1%"


def _motion(moved: Movement) -> str:
    if abs(moved.growth) >= 0.8 * moved.drift:
        return f"{'grow' if moved.growth > 0 else 'shrink'} by {_share(moved.growth)}"
    return f"move by {_share(moved.drift)} of their size"


def _noise(moved: Movement) -> str:
    return f"{f'drift by just {_share(moved.drift)}' if moved.certain else 'show no clear drift'}"


def headline(result: Explained) -> str:
    drift, found = result.drift, result.diagnosis
    if not drift.lines:
        return _of_predictions(drift)
    if found is None:
        if drift.ratios[-1] == 1:
            return "With every row kept, nothing drifts. Choose a higher ratio."
        return "There is no telling how the slopes drift: they are all zero, or most samples give no fit."
    moved, lead = found.movement, f"At a ratio of {amount(found.ratio)} the slopes"
    if found.cause == "noise":
        words = f"{lead} {_noise(moved)}. Noise moves a single fit by {_share(moved.scatter)} of their size."
        if result.other:
            words = f"{words[:-1]}, and by {_share(result.other[1].scatter)} with {STRATEGIES[result.other[0]].phrase}."
        return words
    if found.cause:
        words = f"{lead} {_motion(moved)}, because {_CAUSES[found.cause]}."
    elif found.doubt == "separation":
        culprits = listing(map(quoted, found.separating), most=2) or "the features"
        words = f"{lead} {_motion(moved)}, because some outcomes follow from {culprits} without error."
    elif found.doubt == "sampler":
        words = f"{lead} {_motion(moved)}, because this sampler picks rows by their features."
    else:
        words = f"{lead} {_motion(moved)}, and these rows cannot tell why."
    if not result.other:
        return words
    key, after = result.other
    return f"{words} With {STRATEGIES[key].phrase} they {_motion(after) if after.drifts else _noise(after)}."


def reason(result: Explained) -> str:
    """The evidence for the cause, and what the intercept does."""
    found = result.diagnosis
    if not result.drift.lines:
        return figures(result.drift)
    if found is None:
        why = ""
    elif found.cause == "penalty":
        free = found.unpenalised
        why = f"With no penalty they would {f'{_motion(free)} instead' if free and free.drifts else 'hardly drift'}."
    elif found.cause:
        why = _REASONS[found.cause]
    elif found.doubt == "tie":
        why = "Two causes explain about as much: {}, and {}.".format(*(_CAUSES[each] for each in found.shares))
    elif found.doubt == "solver":
        why = "An exact fit does not move like this, so the model's solver may stop short. Scale the features."
    elif found.doubt == "separation":
        why = "With such separation no finite slope is best. Leave out any column that was recorded after the outcome."
    elif found.doubt == "wide":
        why = f"The cause is looked for with up to {slopes.MAX_DIRECT} features."
    else:
        why = SAMPLERS[result.setup.sampler].caveat or "The rows that it keeps do not stand for the others."
    if found and found.cause and len(found.shares) > 1:
        why += f" In part, it is also that {_CAUSES[list(found.shares)[1]]}."
    return f"{why} {_intercept(result.drift)}".strip()


def cure(result: Explained) -> Frame | None:
    """A change that is measured to help, as the Drift page's own options."""
    found, setup = result.diagnosis, result.setup
    if not (found and found.curable):
        return None
    if result.other and result.other[1].drift < found.movement.drift / 2:
        return None  # it is on the chart already
    cured = slopes.cure(setup, found)
    if cured is None:
        penalty = found.cause == "penalty" and setup.own_model
        return action("Weaken your model's penalty" if penalty else "No change that was tried here halves the drift")
    changes: dict[str, Any] = dict(cured.changes)
    words = findings.switch(setup.but(ratio=found.ratio), changes)
    if "ratio" in changes:
        top = changes["ratio"] if ratio_of(setup) > changes["ratio"] else changes.pop("ratio")
        words = f"Stop at a ratio of {amount(top)}" + ", and reweight" * ("strategy" in changes)
        changes["ratios"] = tuple(sorted({top, *(each for each in result.drift.ratios.tolist() if each < top)}))
    elif "sampler" in changes:
        words = "Sample at random" + ", and reweight" * ("strategy" in changes)
    return action(f"{words}: the drift falls to {_share(cured.movement.drift)}", changes)


def _subject(drift: Drift) -> tuple[str, np.ndarray]:
    """The strategy to speak of, and the positions of its lowest and highest ratios with a fit.

    Drift is about what sampling does, so that is the uncorrected fit wherever it is drawn.
    """
    keys = drift.lines or drift.figures
    key = "none" if "none" in keys else next((each for each in keys if each != "full"), "full")
    return key, np.flatnonzero(~np.isnan(mean_of(drift.figure(key, "mean"))))[[0, -1]]


def _moved(values: np.ndarray, ends: np.ndarray, least: float) -> bool:
    error = math.sqrt(np.sum(deviation_of(values)[ends] ** 2 / (~np.isnan(values[ends])).sum(axis=1)))
    return bool(abs(np.diff(mean_of(values)[ends])[0]) > max(2.5 * error, least))


def _of_predictions(drift: Drift) -> str:
    key, ends = _subject(drift)
    if ends[0] == ends[1]:
        return "One ratio shows no drift. Choose at least two."
    lead = "As the ratio grows" if key == "none" else f"With {STRATEGIES[key].phrase}, as the ratio grows"
    first, last = mean_of(drift.figure(key, "mean"))[ends]
    if not _moved(np.log(np.maximum(drift.figure(key, "mean"), 1e-12)), ends, 0.1):
        return f"{lead}, the mean prediction stays where it was."
    end = how_far(last / drift.rate) if not 0.95 < last / drift.rate < 1.05 else "on the true rate"
    return f"{lead}, the mean prediction {'climbs' if last > first else 'falls'}, and ends {end}."


def _intercept(drift: Drift) -> str:
    key, ends = _subject(drift)
    if ends[0] == ends[1]:
        return ""
    values = drift.lines[key][..., 0]
    moves = _moved(values, ends, 0.1)
    course = "moves from {} to {}".format(*map(number, mean_of(values)[ends])) if moves else "shows no clear drift"
    words = f"{'Uncorrected' if key == 'none' else f'With {STRATEGIES[key].phrase}'}, the intercept {course}"
    if key == "none" and drift.shifts is not None:
        expected, moved = (np.diff(each[ends])[0] for each in (drift.shifts, mean_of(values)))
        if _moved(values - drift.shifts[:, None], ends, max(0.15 * abs(expected), 0.1)):
            words += f", where the formula predicts a move of {number(expected)}"
        elif moves:
            words += f", {'roughly ' * bool(abs(moved - expected) > 0.05 * abs(expected))}as the formula predicts"
    if drift.penalised and (stuck := int((values == 0).sum())):
        words += f". The penalty holds it at exactly zero in {stuck} of {values.size} fits"
    return f"{words}."


def figures(drift: Drift) -> str:
    """From the lowest ratio to the highest: the slope that moves most, or else the mean prediction."""
    key, ends = _subject(drift)
    low, high = drift.ratios[ends]
    span = f"{STRATEGIES[key].title}, from ratio {amount(low)} to {amount(high)}"
    if not drift.lines:
        first, last = mean_of(drift.figure(key, "mean"))[ends]
        return (
            "Slopes are read only from a logistic model with at most a scaler before it, so these are predictions. "
            f"{span}, their mean goes from {percent(first)} to {percent(last)}, "
            f"where the truth is {percent(drift.rate)}."
        )
    means = mean_of(drift.lines[key])[ends]
    at = max(drift.signals, key=lambda at: abs(means[1, at] - means[0, at]))
    first, last = means[:, at]
    return f"{span}, the slope of {quoted(drift.names[at - 1])} goes from {number(first)} to {number(last)}."
