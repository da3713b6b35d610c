"""An experiment in words: what the sampling did, what the correction left, what the model gets wrong anyway."""

from typing import Any

import numpy as np

from ndsviz.engine.judge import Fault, Judgement
from ndsviz.engine.models import MODELS
from ndsviz.engine.sampling import Counts
from ndsviz.engine.segments import Segment
from ndsviz.engine.strategies import STRATEGIES
from ndsviz.present import advice, faults
from ndsviz.present.screen import Frame, action
from ndsviz.studies import experiment, verdict
from ndsviz.studies.remedy import Remedy
from ndsviz.studies.setup import Setup
from ndsviz.studies.verdict import Verdict
from ndsviz.studies.workbench import load, train
from ndsviz.words import capitalised, how_far, lowered, percent, plural


def counts(each: Counts) -> str:
    positives = plural(each.positives, "positive")
    if each.kept_positives != each.positives:
        positives += f" {'raised' if each.kept_positives > each.positives else 'cut'} to {each.kept_positives:,}"
    beta = np.format_float_positional(each.beta, 3, fractional=False, trim="-")
    earlier = " with the earlier sampling" if each.earlier != 1 else ""
    return f"{positives}, {each.kept_negatives:,} of {each.negatives:,} negatives kept, β = {beta}{earlier}"


def remark(setup: Setup) -> Frame:
    """The worst fault of each kind. `more` is the likely cause, which a host may leave out."""
    found = verdict.of(setup)
    subject = {"none": "uncorrected", "full": "full data's"}.get(setup.strategy, "corrected")
    if not found.check.faults:
        if found.check.metrics.level.verdict == "on-target":
            return {"tone": "good", "text": f"On the test rows, the {subject} probabilities pass every check."}
        text = f"No check fails for the {subject} probabilities, but there are too few positives to call them right."
        return {"tone": "unsure", "text": text}
    return {
        "tone": "fault" if found.check.grave() else "caution",
        "text": " ".join([*_left(setup, found)[:1], *_own(setup, found)[:1]]),
        "more": "" if found.left and found.own else " ".join(_cause(setup, found)),
    }


def warnings(setup: Setup) -> list[str]:
    """Every fault of the chosen strategy, if it has any."""
    found = verdict.of(setup)
    if not found.check.faults:
        return []
    return [*_left(setup, found), *_own(setup, found), *_cause(setup, found)]


def culprit(setup: Setup) -> str | None:
    """What sets this fit apart from that to all rows, before any correction."""
    if setup.strategy == "full":
        return None
    fit = train(setup)
    sampled = fit.counts.size != fit.counts.positives + fit.counts.negatives
    parts = ["the sampling"] if sampled else ["the earlier sampling"] * (fit.counts.earlier != 1)
    parts += ["the class weight"] * (fit.weight != 1 and not STRATEGIES[setup.strategy].weights)
    return " and ".join(parts) or None


def _left(setup: Setup, found: Verdict) -> list[str]:
    """What the sampling did, and what the correction left of it."""
    cause, corrects = culprit(setup), setup.strategy != "none"
    raw, level = experiment.level(setup.using("none"), 0), found.check.metrics.level
    shifted = (
        bool(cause) and raw.off and not (found.full and abs(raw.ratio / found.full.metrics.level.ratio - 1) < 0.05)
    )
    if not (found.left or cause):
        return ["Every row is kept, so there is nothing to correct."] * (setup.strategy in ("none", "prior"))
    if not found.left:
        return [f"The correction undoes {cause}." if shifted and corrects else f"Little harm comes from {cause}."]
    worst, *others = sorted(found.left, key=lambda each: each == "segment")
    rest = [_fault(setup, found.check, each, found.left_segment) for each in others]
    first = _fault(setup, found.check, worst, found.left_segment)
    did = f"{capitalised(cause or '')} made the mean prediction {how_far(raw.ratio)}"
    if not cause:
        return [first if worst == "ranking" else f"The correction adds a fault: {lowered(first)}", *rest]
    if worst == "level" and shifted:
        return [f"{did}, and the correction leaves it {how_far(level.ratio)}." if corrects else f"{did}.", *rest]
    if shifted and corrects and found.check.near:
        back = "most of the way back" if level.off else "back"
        return [f"{did}. The correction brings it {back}, but leaves a fault. {first}", *rest]
    return [f"{first} That comes from {cause}{', or from the correction' * corrects}.", *rest]


def _own(setup: Setup, found: Verdict) -> list[str]:
    """In the figures of the fit to all rows, where that fails the same check."""
    sentences: list[str] = []
    for name in found.own:
        check = found.showing(name)
        words = _fault(setup, check, name, found.own_segment)
        if check is not found.full:
            words += " That is mostly the model's own doing, as the fit to all rows leans the same way."
        elif not sentences:
            words = f"Even on all rows, {lowered(words)}" if culprit(setup) else words
            words = f"The model has a fault of its own. {words}"
        sentences.append(words)
    return sentences


def _fault(setup: Setup, check: Judgement, name: Fault, segment: Segment | None) -> str:
    if name != "segment" or segment is None:
        return faults.fault(check, name)
    things, outcome, verb = setup.nouns
    return (
        f"{capitalised(faults.where(segment))}, it expects {percent(segment.mean_prediction)} of {things} {outcome}, "
        f"and {percent(segment.true_rate)} {verb}."
    )


def _cause(setup: Setup, found: Verdict) -> list[str]:
    reason, of_what = faults.slope_cause(setup, found.check) if "slope" in found.own else "", ""
    if found.left:
        reason = faults.cause(setup, found, train(setup).counts, len(load(setup).names), bool(culprit(setup)))
        of_what = " of what is left" * bool(found.own)
    return [f"Likely cause{of_what}: {lowered(reason)}"] if reason else []


def next_step(setup: Setup, remedy: Remedy | None) -> Frame:
    if remedy is None:
        return action("No change that was tried here clears this")
    after = remedy.after
    effect = "that passes every check" if after.check.metrics.level.verdict == "on-target" else "no check then fails"
    if after.check.faults:
        effect = "that leaves only smaller faults" if after.left else "that leaves only the model's own fault"
    return action(f"{switch(setup, remedy.changes)}: {effect}", remedy.changes)


def switch(setup: Setup, changes: dict[str, Any]) -> str:
    """Such as "Switch to reweighting, and keep 1 negative in 5"."""
    after, steps = setup.but(**changes), []
    targets = [MODELS[changes["model"]].label.lower()] if "model" in changes else []
    targets += [STRATEGIES[after.strategy].phrase] * ("strategy" in changes)
    if targets:
        steps.append(f"switch to {' with '.join(targets)}")
    if "C" in changes:
        steps.append(f"weaken the penalty to C = {changes['C']:,g}")
    if changes.keys() & {"ratio", "sampler"}:
        steps.append("keep every row" if after.ratio == 1 else advice.sample(after.plan))
    if "positive_weight" in changes:
        steps.append("drop the class weight")
    return capitalised(", and ".join(steps))
