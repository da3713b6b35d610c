"""Can these scores be signed off? If not, why; and which repair holds on rows that it has not seen?"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ndsviz.auditing import cases, columns, repairs
from ndsviz.auditing.cases import FOLDS, Cases, pooled_beta
from ndsviz.auditing.causes import Cause, Explaining, Explanation
from ndsviz.auditing.columns import Columns
from ndsviz.auditing.labelling import Labelling
from ndsviz.engine import clusters, metrics
from ndsviz.engine.binning import Reliability, reliability
from ndsviz.engine.blocks import rowwise
from ndsviz.engine.calibration import Shift
from ndsviz.engine.correction import odds_factor
from ndsviz.engine.cuts import Cut
from ndsviz.engine.judge import LARGE, Fault, Judgement, judge
from ndsviz.engine.metrics import Level
from ndsviz.engine.newton import log_losses, sigmoid
from ndsviz.engine.segments import Segment
from ndsviz.engine.splitting import assign_folds
from ndsviz.errors import Problem, attempt
from ndsviz.files.frame import Frame
from ndsviz.scores.recipe import REPAIRS, Recipe
from ndsviz.scores.segment_shifts import SegmentShifts
from ndsviz.studies.decisions import Scored
from ndsviz.studies.verdict import Verdict
from ndsviz.words import control

# The level and the slope each have a false alarm in 100 audits, and the segments together in 2: under 1 in 20 in all.
Z99 = 2.575829
LEAST_EVENTS = 20  # of each class, to learn a repair from
_TIE = 0.001  # of log loss
# A repair takes the labels for the truth. With these causes they may not be, and this comes first.
_BEFORE_A_REPAIR = {
    "other-class": "check which class the scores are of, and which label is the positive one",
    "late-labels": "wait for the latest labels, or leave those rows out",
    "raw-match": "find out whether the scores were corrected before, or these rows sampled too",
}


@dataclass(frozen=True)
class Tried:
    """The formula, or a repair on rows that it did not see."""

    audit: "Audit"
    logits: np.ndarray
    reorders: bool = True

    @cached_property
    def check(self) -> Judgement:
        audit, outcomes = self.audit, self.audit.cases.outcomes
        check = judge(self.logits, outcomes, cuts=audit.columns.cuts, z=audit.z)
        if self.reorders and check.metrics.auc < audit.raw_auc - LARGE:
            # Only a fall this large needs its standard error, which takes longer than all the other checks.
            return replace(check, auc_change=metrics.auc_change(audit.cases.raw, self.logits, outcomes))
        return check

    @cached_property
    def in_prompt(self) -> float | None:
        """Prediction ÷ truth in the segment that prompted a repair, if one did."""
        if (prompt := self.audit.prompt) is None:
            return None
        rows = self.audit.prompt_rows
        mean = self.audit.cases.outcomes.at(rows).mean(sigmoid(self.logits[rows]))
        return prompt.ratio_to_truth * mean / max(prompt.mean_prediction, 1e-300)

    @property
    def mends(self) -> bool:
        """That segment is known to be off, so chance is no excuse for leaving it so."""
        ratio, prompt = self.in_prompt, self.audit.prompt
        return ratio is None or prompt is None or (ratio <= 1.25 and (ratio >= 0.8 or not prompt.true_rate))

    @property
    def faults(self) -> list[Fault]:
        return list(dict.fromkeys([*self.check.faults, *([] if self.mends else ["segment"])]))  # type: ignore[list-item]

    @cached_property
    def log_loss(self) -> float:
        return metrics.log_loss(self.logits, self.audit.cases.outcomes)

    def ties_with(self, best: "Tried") -> bool:
        if self.log_loss <= (1 + _TIE) * best.log_loss:
            return True
        outcomes = self.audit.cases.outcomes
        excess = rowwise(lambda y, a, b: log_losses(a, y) - log_losses(b, y), outcomes.y, self.logits, best.logits)
        mean = metrics.estimate(excess, outcomes)
        return mean.value <= metrics.Z95 * mean.standard_error


@dataclass(frozen=True)
class Audit:
    cases: Cases
    columns: Columns

    @classmethod
    def of(cls, frame: Frame, recipe: Recipe, labelling: Labelling) -> "Audit":
        return cls(*columns.survey(frame, cases.of(frame, recipe, labelling)))

    @cached_property
    def z(self) -> float:
        outcomes = self.cases.outcomes
        return Z99 if outcomes.group is None else clusters.widened(0.005, self.cases.levelled(), outcomes)

    @cached_property
    def _formula(self) -> Tried:
        return Tried(self, self.cases.corrected, self.cases.recipe.by_row)

    @property
    def check(self) -> Judgement:
        return self._formula.check

    @cached_property
    def raw_auc(self) -> float:
        reordered = self.cases.recipe.by_row
        return metrics.ranking(self.cases.raw, self.cases.outcomes)[0] if reordered else self.check.metrics.auc

    @cached_property
    def raw_level(self) -> Level:
        return metrics.level(rowwise(sigmoid, self.cases.raw), self.cases.outcomes, self.z)

    @property
    def shifted(self) -> bool:
        recipe = self.cases.recipe
        return recipe.by_row or odds_factor(recipe.beta, recipe.positive_weight) != 1

    @cached_property
    def pooled(self) -> float | None:
        return None if self.cases.betas is None else pooled_beta(self.cases.betas, self.cases.outcomes.weight)

    @cached_property
    def other_beta(self) -> Tried | None:
        """With a β for each row, the pooled one instead; and the other way round."""
        if self.cases.betas is None or self.pooled is None or not np.ptp(self.cases.betas):
            return None
        return Tried(self, self.cases.undoing(self.pooled if self.cases.recipe.by_row else self.cases.betas))

    @cached_property
    def explanation(self) -> Explanation | None:
        if not self.check.faults:
            return None
        other = self.other_beta.logits if self.other_beta else None
        return Explaining(self.cases, self.columns, self.check, other).likeliest()

    @property
    def cause(self) -> Cause | None:
        return self.explanation.cause if self.explanation else None

    @cached_property
    def beta_that_fits(self) -> float | None:
        """The one β that makes the mean right, leaving out any rows that the cause singles out."""
        recipe, found = self.cases.recipe, self.explanation
        if self.cause == "other-class":
            return None
        if recipe.by_row:
            beta, shift = recipe.positive_weight, metrics.calibration_intercept(self.cases.raw, self.cases.outcomes)
        else:
            apart = found and (found.segment or found.cause == "late-labels")
            beta, shift = recipe.beta, found.shift if found and apart else self.check.metrics.calibration_intercept
        return beta * math.exp(min(max(shift, -50), 50))

    @cached_property
    def prompt(self) -> Segment | None:
        """The segment that is off in a way of its own."""
        worst = self.check.segments.worst if self.check.segments else None
        blamed = self.explanation.segment if self.explanation else None
        return worst if worst and worst.differs else blamed

    @cached_property
    def prompt_rows(self) -> np.ndarray:
        assert self.prompt and self.check.segments
        return np.flatnonzero(self.check.segments.members(self.prompt, self.columns.cut(self.prompt.cut).places()))

    @cached_property
    def curves(self) -> dict[str, Reliability]:
        shown = {"none": self.cases.raw} | ({"prior": self.cases.corrected} if self.shifted else {})
        return {key: reliability(rowwise(sigmoid, logits), self.cases.outcomes) for key, logits in shown.items()}

    def curve(self, key: str) -> Reliability:
        return reliability(sigmoid(self.tried[key].logits), self.cases.outcomes)

    @cached_property
    def cut(self) -> Cut | None:
        """The most suspect one that a repair can go by. Periods are over by the time that it is used."""
        names = self.check.segments.cuts if self.check.segments else []
        cuts = map(self.columns.cut, [self.prompt.cut, *names] if self.prompt else names)
        return next((each for each in cuts if not each.dated), None)

    @cached_property
    def _singled(self) -> np.ndarray:
        """Which of its segments decide their own shifts."""
        assert self.cut and self.check.segments
        apart = [each.place for each in self.check.segments.of(self.cut.name) if each.differs or each == self.prompt]
        return np.isin(np.arange(self.cut.size), apart)

    @cached_property
    def _start(self) -> tuple[np.ndarray, float]:
        """The log-odds to repair, and their bound. A single β becomes part of the repair's own shift."""
        logits, recipe = self.cases.logits, self.cases.recipe
        if recipe.by_row:
            logits = logits + np.log(odds_factor(self.cases.betas, recipe.positive_weight))
        most = repairs.bound(logits)
        return logits.clip(-most, most) if np.isinf(logits).any() else logits, most

    def _fitted(self, rows: np.ndarray | slice, keys: list[str]) -> dict[str, repairs.Repair | Problem]:
        logits, outcomes, most = self._start[0][rows], self.cases.outcomes.at(rows), self._start[1]
        return {
            key: attempt(repairs.by_segment, logits, outcomes, most, self.cut.places(rows), self._singled)
            if key == "segment" and self.cut
            else attempt(repairs.whole, key, logits, outcomes, most)
            for key in keys
        }

    @cached_property
    def rarer(self) -> float:
        """The number of rows in the rarer class."""
        count = self.cases.outcomes.count
        return float(min(positives := count @ self.cases.outcomes.y, count.sum() - positives))

    @cached_property
    def tried(self) -> dict[str, Tried]:
        """The formula, and each repair that these rows allow."""
        found = {"prior": self._formula}
        if self.other_beta:
            found["pooled" if self.cases.recipe.by_row else "by-row"] = self.other_beta
        if self.rarer < LEAST_EVENTS or self.objection:
            return found
        folds = self._folds()
        logits = {key: np.empty(len(folds)) for key in REPAIRS if self.cut or key != "segment"}
        for fold in range(folds.max() + 1):
            unseen = np.flatnonzero(folds == fold)
            start, places = self._start[0][unseen], self.cut.places(unseen) if self.cut else None
            for key, repair in self._fitted(np.flatnonzero(folds != fold), list(logits)).items():
                if isinstance(repair, Problem):
                    del logits[key]
                else:
                    logits[key][unseen] = repair(start, places)
        return found | {key: Tried(self, each) for key, each in logits.items()}

    def _folds(self) -> np.ndarray:
        """With very many rows, half are enough to learn from, and chance spreads the positives well enough."""
        y, group = self.cases.outcomes.y == 1, self.cases.outcomes.group
        if group is None and self.cases.folds is not None:
            return self.cases.folds
        if group is None and len(y) > 500_000 and self.rarer > 1_000:
            return np.random.default_rng(0).integers(2, size=len(y), dtype=np.int8)
        return assign_folds(y, group, FOLDS, 0)

    @cached_property
    def recommended(self) -> str:
        """Of those with the fewest faults, the simplest that ties with the lowest log loss."""
        if not self.check.faults:
            return "prior"
        ranked = sorted(self.tried.values(), key=lambda each: each.log_loss)
        best = next((each for each in ranked if each.mends and not each.faults), None)  # the rest need no judging
        best = best or min(ranked, key=lambda each: (len(each.faults), not each.mends))
        return next(
            key
            for key, each in self.tried.items()
            if each.mends == best.mends and each.ties_with(best) and len(each.faults) == len(best.faults)
        )

    @property
    def first_step(self) -> str | None:
        """What must be done before any repair may be learned from these labels."""
        found = self.explanation
        return found and _BEFORE_A_REPAIR.get("late-labels" if found.late else found.cause)

    @property
    def objection(self) -> str | None:
        return self.first_step and f"Do not repair it yet: {self.first_step}, and audit again."

    def recipe(self, key: str) -> Recipe:
        """With this repair, fitted on all the rows."""
        recipe = self.cases.recipe
        if key == "prior":
            return recipe
        if key not in REPAIRS:
            return replace(recipe, pooled=key == "pooled", beta=self.pooled or 1.0)
        if self.objection:
            raise Problem(self.objection)
        if self.rarer < LEAST_EVENTS:
            raise Problem(
                f"A repair needs {LEAST_EVENTS} labelled rows of each class, and one class has {self.rarer:.0f}."
            )
        if key == "segment" and self.cut is None:
            where = control(page="under “Look through”", command="with --by", python="with by=")
            raise Problem(f"A shift for each segment needs a column of categories or numbers. Name one {where}.")
        if isinstance(repair := self._fitted(slice(None), [key])[key], Problem):
            raise repair
        segments = SegmentShifts.of(self.cut, repair.shifts) if self.cut and repair.shifts is not None else None
        curves = repair.curves
        if recipe.scale == "logit" and isinstance(line := curves[-1], Shift):  # larger scores may come, and keep order
            curves = (replace(line, bound=math.inf),)
        return replace(recipe, repair=key, curves=curves, segments=segments)

    def scored(self, key: str = "prior") -> Scored:
        """For Decisions. A repair's scores are those of rows that it did not see."""
        recipe, tried = self.cases.recipe, self._formula if key == "prior" else self.tried[key]
        factor = odds_factor(recipe.beta, recipe.positive_weight) if key == "prior" and not recipe.by_row else None
        raw, corrected = (rowwise(sigmoid, each) for each in (self.cases.raw, tried.logits))
        named = "none" if key == "prior" and not self.shifted else key
        return Scored(raw, corrected, self.cases.outcomes, Verdict.alone(tried.check), named, factor)
