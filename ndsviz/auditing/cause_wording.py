"""The likeliest cause in words, with what these rows cannot tell from it."""

import math

from ndsviz.auditing.causes import Explanation
from ndsviz.auditing.study import Audit
from ndsviz.engine.segments import Segment
from ndsviz.present import faults
from ndsviz.scores.recipe import choose_scale
from ndsviz.words import control, number, percent, quoted


def causes(audit: Audit) -> list[str]:
    auc, found = audit.check.metrics.auc, audit.explanation
    if auc > 1 - 1e-9:
        return [
            "The scores separate the labels without one error. Check that the labels are the truth, not the model's "
            "own predictions."
        ]
    if audit.cause == "other-class":
        return [
            "Likely cause: this is the other class's column, or the positive label is the other one. If it is the "
            f"column, {choose_scale('other-class')}."
        ]
    notes = _which_beta(audit)
    if auc < 0.55:
        notes.append(f"The scores hardly tell positives from negatives (AUC {number(auc)}).")
    if found is None or (found.cause == "beta" and not found.shift):  # the other kind of β, of which the notes tell
        return notes
    also = []
    if found.segment and found.cause != "segment":
        also.append(f"Besides, {_segment(audit, found.segment)}")
    if found.late and found.cause != "late-labels":
        also.append(f"There may also be {_late(*found.late)}")
    return [*_scale(audit), f"Likely cause: {_cause(audit, found)}", *also, *notes]


def _scale(audit: Audit) -> list[str]:
    scale, logits = audit.cases.recipe.scale, audit.cases.logits
    as_logits = scale == "logit" and logits.min() >= 0 and logits.max() <= 1
    if as_logits or (scale == "percent" and logits.max() <= math.log(1 / 99)):
        return [f"Every score lies from 0 to 1, as probabilities do. If they are, {choose_scale('probability')}."]
    return []


def _cause(audit: Audit, found: Explanation) -> str:
    measured = audit.check.metrics
    if found.cause == "late-labels" and found.late:
        return _late(*found.late) + _other_rows(audit, found)
    if found.cause == "segment" and found.segment:
        return _segment(audit, found.segment) + _other_rows(audit, found)
    if found.cause == "slope":
        usual = "overfitting" if (measured.calibration_slope or 0) < 1 else "heavy regularisation or averaging"
        return f"a wrong slope, which usually comes from {usual}. No β changes a slope, and it can move the mean too."
    if found.cause == "raw-match":
        return (
            f"the scores were corrected before, or these rows were sampled too ({_weighting()}). Uncorrected, they "
            f"already match the labels: {percent(audit.raw_level.mean)} against {percent(measured.level.rate)}."
        )
    beta = audit.beta_that_fits or 1
    stated = f"a β or class weight other than stated; β = {min(beta, 1):.3g} would fit"
    if beta > 1.05:
        stated = f"one shift for all rows, as if by a β of {beta:.3g}, such as from a correction applied twice"
    other = "labels that have not all arrived" if found.shift < 0 else f"rows that were sampled too ({_weighting()})"
    return f"{stated}. These rows cannot tell that from {other}, or from a true rate that has moved since training."


def _late(column: str, start: str) -> str:
    return (
        f"labels that have not all arrived. Positives drop at the end of {quoted(column)}, from {start} on. A real "
        "fall in the latest period would look the same."
    )


def _segment(audit: Audit, segment: Segment) -> str:
    words = (
        f"the rate {faults.where(segment)} differs in a way that the scores miss. The sampling may have differed by "
        "segment, or the model may not see what sets it apart."
    )
    if segment.ratio_to_truth < 0.25 * audit.check.metrics.level.ratio:
        words += " Check that this is known before the outcome is."
    shown = audit.check.segments.of(segment.cut) if audit.check.segments else []
    if len(segment.cells) == 1 and len(shown) >= 50 and sum(each.differs for each in shown) > 3:
        name = control(page="under “Groups, weights, counts”", command="with --group", python="with groups=")
        words += f" If rows with the same {quoted(segment.column)} belong together, name it as the group {name}."
    return words


def _other_rows(audit: Audit, found: Explanation) -> str:
    if abs(found.shift) < math.log(1.25):
        return ""
    beta = audit.beta_that_fits or 1
    fitting = f"; for them, β = {beta:.3g} would fit" if beta <= 1 else ""
    return f" The other rows are too {'high' if found.shift < 0 else 'low'}{fitting}."


def _weighting() -> str:
    return control(page="see “These rows are”", command="see --label-kept and --true-rate", python="see true_rate=")


def _which_beta(audit: Audit) -> list[str]:
    if (other := audit.other_beta) is None:
        return []
    by_row = audit.cases.recipe.by_row
    own, pooled = (audit.check, other.check) if by_row else (other.check, audit.check)
    losses = [each.metrics.log_loss for each in (own, pooled)]
    if abs(losses[0] / losses[1] - 1) < 0.001:
        return [f"Each row's own β and the pooled one, {audit.pooled:.3g}, fit these labels equally well."]
    figures = f"log loss {number(min(losses), 3)} against {number(max(losses), 3)}"
    if losses[0] < losses[1]:
        switch = (
            ""
            if by_row
            else " To use it, "
            f"{control(page='answer Yes above', command='leave out --pooled', python='leave out pooled=True')}."
        )
        return [
            f"Each row's own β fits better than the pooled one ({figures}): the model could see what set it.{switch}"
        ]
    switch = (
        f" To use it, {control(page='answer No above', command='add --pooled', python='pass pooled=True')}."
        if by_row
        else ""
    )
    return [
        f"The pooled β, {audit.pooled:.3g}, fits better than each row's own ({figures}): the model could not see what "
        f"set it.{switch}"
    ]
