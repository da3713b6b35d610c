"""What the judge found, and what is likely behind it, in words."""

import math
import re

from ndsviz.engine.cuts import MISSING
from ndsviz.engine.judge import Fault, Judgement
from ndsviz.engine.logistic import Logistic
from ndsviz.engine.metrics import Level
from ndsviz.engine.sampling import SAMPLERS, Counts
from ndsviz.engine.segments import Segment
from ndsviz.engine.strategies import STRATEGIES
from ndsviz.studies.setup import Setup
from ndsviz.studies.verdict import Verdict
from ndsviz.words import capitalised, how_far, listing, number, percent, quoted

_FEW = 20  # rows of a class for each feature, below which a fit is mostly chance


def standing(level: Level) -> str:
    return (
        how_far(level.ratio)
        if level.off
        else {"on-target": "on target"}.get(level.verdict, "too few positives to tell")
    )


def mark(check: Judgement) -> str:
    """The faults in a few words each, or that there are none."""
    slope = check.metrics.calibration_slope or 0
    names = {
        "level": check.metrics.level.verdict.replace("-", " "),
        "slope": "overconfident" if slope < 1 else "underconfident",
        "no-skill": "worse than a constant",
        "ranking": "ranks worse",
        "segment": "off in a segment",
    }
    return ", ".join(names[fault] for fault in check.faults) or standing(check.metrics.level)


def checks(faults: list[Fault]) -> str:
    return f"the {listing(faults)} check{'s' if len(faults) > 1 else ''}"


def where(segment: Segment) -> str:
    if not segment.cells:
        return f"in the small segments of {quoted(segment.column)} together"
    return "where " + " and ".join(f"{quoted(column)} is {_level(level)}" for column, level in segment.cells)


def _level(level: str) -> str:
    """
    >>> _level("over 39 to 49 °F"), _level("up to 0.5"), _level("June")
    ('over 39 and at most 49 °F', 'at most 0.5', '“June”')
    """
    if re.fullmatch(r"(up to|over( [-\d.e+]+ to)?) [-\d.e+]+( [\w°’]+)?", level):
        return level.replace("up to", "at most").replace(" to ", " and at most ")
    return "missing" if level == MISSING else quoted(level)


def fault(check: Judgement, name: Fault, segment: Segment | None = None) -> str:
    """One sentence, in plain words. The segment is by default the worst."""
    measured = check.metrics
    level, slope = measured.level, measured.calibration_slope or 0
    if name == "level":
        return (
            f"The mean prediction is {how_far(level.ratio)}: {percent(level.mean)} where the truth is "
            f"{percent(level.rate)}."
        )
    if name == "slope":
        manner = (
            "overconfident: high ones are too high and low ones too low"
            if slope < 1
            else "underconfident: they spread too little"
        )
        return (
            f"The probabilities are {manner} (calibration slope {number(slope, 3 if abs(slope) < 0.1 else 2)}, not 1)."
        )
    if name == "no-skill":
        return (
            "The probabilities are worse than always predicting the true rate: their error is "
            f"{measured.normalized_entropy - 1:,.0%} higher."
        )
    if name == "ranking":
        assert check.auc_change
        before = measured.auc - check.auc_change.value
        return (
            f"The correction makes the ranking worse: AUC falls from {number(before, 3)} to {number(measured.auc, 3)}."
        )
    worst = segment or (check.segments and check.segments.worst)
    assert worst
    size = f" is {how_far(worst.ratio_to_truth)}" if worst.true_rate else " is too high"
    return (
        f"{capitalised(where(worst))}, the prediction{size}: {percent(worst.mean_prediction)} against "
        f"{percent(worst.true_rate)}."
    )


def described(check: Judgement) -> list[str]:
    """Each fault, the worst first. Segments that only share a wrong mean are not told again."""
    worst = check.segments and check.segments.worst
    alike = "level" in check.faults and not (worst and worst.differs)
    return [fault(check, name) for name in check.faults if not (name == "segment" and alike)]


def slope_cause(setup: Setup, check: Judgement) -> str:
    """What in the model itself spoils the calibration slope, if anything is known to."""
    learner, overconfident = setup.learner, (check.metrics.calibration_slope or 0) < 1
    if not overconfident and isinstance(learner, Logistic) and learner.penalty != "none" and learner.C < 1:
        return "The penalty shrinks the coefficients too far. Raise C."
    if overconfident and not learner.linear:
        return "The model overfits, and says nearly 0 or 1 where it cannot know. No shift or weight repairs that."
    return ""


def cause(setup: Setup, verdict: Verdict, counts: Counts, features: int, altered: bool) -> str:
    """The likeliest reason for the faults that were left. `altered` is whether rows were sampled or weighted."""
    strategy, sampler, found = STRATEGIES[setup.strategy], SAMPLERS[setup.sampler], verdict.left
    overconfident = "slope" in verdict.check.faults and (verdict.check.metrics.calibration_slope or 0) < 1
    if strategy.shortcut:
        return f"{strategy.label} is a {strategy.kind}, and is not exact."
    if not altered and not strategy.holdout:
        return "EM estimation trusts the model's probabilities." if setup.strategy == "em" else "The model, or chance."
    shifted = abs(math.log(counts.weight(setup.positive_weight) / counts.beta)) > 0.05 or setup.own_model
    if setup.strategy == "none" and shifted and "level" in found:
        return "Nothing corrects the scores."
    if altered and sampler.caveat and not (strategy.holdout or overconfident):
        return sampler.caveat
    if "slope" in found and not overconfident and (why := slope_cause(setup, verdict.check)):
        return why
    if (size := min(counts.kept_positives, counts.kept_negatives)) < _FEW * features or counts.kept_negatives < 200:
        fewer = "positives" if counts.kept_positives <= counts.kept_negatives else "negatives"
        repair = " A shift moves the level and leaves that slope." * (overconfident and setup.strategy == "prior")
        return f"With only {size:,} {fewer} to train on, the fit is partly chance.{repair}"
    if overconfident and (why := slope_cause(setup, verdict.check)):
        return why
    if strategy.holdout:
        return "The calibrator has only a quarter of the rows to learn from, and one curve for all of them."
    if strategy.weights:
        return "A few heavily weighted rows decide the fit."
    if not shifted:
        return "The model has fewer rows to learn from."
    hidden = " It may also weight or resample the classes itself." if setup.own_model else ""
    return f"What the model learns depends on the mix of classes, so one shift cannot undo it.{hidden}"
