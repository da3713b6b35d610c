"""What does the bias cost, in events and money?"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ndsviz.engine import metrics
from ndsviz.engine.calibration import Shift
from ndsviz.engine.correction import rescale
from ndsviz.engine.newton import sigmoid
from ndsviz.engine.rows import Outcomes
from ndsviz.engine.sampling import SAMPLERS
from ndsviz.options import option, options_of
from ndsviz.studies import verdict
from ndsviz.studies.setup import Setup, Stage
from ndsviz.studies.verdict import Verdict
from ndsviz.studies.workbench import memo, train

COSTS = {"miss_cost", "alarm_cost"}


# fmt: off
@dataclass(frozen=True)
class Stakes:
    volume: int = option(
        100_000, "Cases", "How many cases the model will score.", whole=True, within=(1, 10**12))
    value: float = option(
        120, "Value of an event", "What one event is worth or costs, in your currency.", within=(0, 10**9))
    miss_cost: float = option(
        100, "Cost of a miss", "What it costs when an event is not flagged.", within=(0.0001, 10**9))
    alarm_cost: float = option(
        20, "Cost of a false alarm", "What it costs when a case is flagged in vain.", within=(0.0001, 10**9))
    currency: str = option("", "Currency", "A sign or a code, such as $ or EUR.", longest=8)
    # fmt: on
    priced: bool = True  # if not, the costs only stand in for the user's own, and no sum of money may lead

    @classmethod
    def of(cls, example: str | None, **given: Any) -> "Stakes":
        """Starting from a data set's example, if it has one."""
        priced = bool(example or given.keys() & COSTS)
        return replace(EXAMPLES[example] if example else cls(), priced=priced, **given)

    @property
    def figures(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in options_of(Stakes) if name != "currency"}

    @property
    def threshold(self) -> float:
        """Flagging pays above this probability. It follows from the costs, so no rows are needed to choose it.

        >>> round(Stakes(miss_cost=5, alarm_cost=1).threshold, 4)
        0.1667
        """
        return self.alarm_cost / (self.alarm_cost + self.miss_cost)


EXAMPLES = {
    "Fraud": Stakes(),
    "Ad clicks": Stakes(10_000_000, 0.5, 0.5, 0.02),
    "Screening": Stakes(50_000, 2_000, 5_000, 150),
    "Flights": Stakes(100_000, 10_000, 8_000, 1_000),
}


@dataclass(frozen=True)
class Ranking:
    """Scores in ascending order, with the share of all rows, and of rows that are positive, up to each."""

    scores: np.ndarray
    rows: np.ndarray
    positives: np.ndarray
    mean: float

    @classmethod
    def of(cls, p: np.ndarray, outcomes: Outcomes) -> "Ranking":
        order, share = np.argsort(p), outcomes.weight / outcomes.total
        rows, positives = (np.r_[0, np.cumsum(each[order])] for each in (share, share * outcomes.y))
        return cls(p[order], rows, positives, outcomes.mean(p))

    def above(self, thresholds: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        at = np.searchsorted(self.scores, thresholds, "right")
        return self.rows[-1] - self.rows[at], self.positives[-1] - self.positives[at]

    def matching(self, other: "Ranking", threshold: float) -> float:
        """The threshold here that flags as many rows as this one does there."""
        below = self.rows[-1] - other.above(threshold)[0]
        return float(np.r_[0, self.scores][min(np.searchsorted(self.rows, below - 1e-12), len(self.scores))])


@dataclass(frozen=True)
class Scored:
    """The same rows, scored before and after a correction."""

    before: np.ndarray
    after: np.ndarray
    outcomes: Outcomes
    verdict: Verdict  # on the corrected scores
    strategy: str
    factor: float | None  # by which the correction multiplies every row's odds, if it does

    @cached_property
    def raw(self) -> Ranking:
        return Ranking.of(self.before, self.outcomes)

    @cached_property
    def corrected(self) -> Ranking:
        return Ranking.of(self.after, self.outcomes)

    @property
    def corrects(self) -> bool:
        return self.strategy != "none"

    @property
    def rate(self) -> float:
        return float(self.raw.positives[-1])

    def to_raw(self, threshold: float) -> float:
        if self.factor:
            return rescale(threshold, 1 / self.factor)
        return self.raw.matching(self.corrected, threshold)

    def to_corrected(self, threshold: float) -> float:
        return rescale(threshold, self.factor) if self.factor else self.corrected.matching(self.raw, threshold)


@memo(Stage.PLAN)
def scored(setup: Setup) -> Scored:
    raw, corrected = train(setup, "none"), train(setup)
    (before, outcomes), (after, _) = raw.on("test"), corrected.on("test")
    same_fit = raw.job == corrected.job and not SAMPLERS[setup.sampler].local
    shift = corrected.correction
    factor = float(np.exp(shift.by)) if same_fit and isinstance(shift, Shift) else None
    result = Scored(sigmoid(before), sigmoid(after), outcomes, verdict.of(setup), setup.strategy, factor)
    assert result.raw and result.corrected  # made now, so that the cache counts them
    return result


@dataclass(frozen=True)
class Policy:
    """What follows from trusting one set of scores and flagging above one threshold."""

    threshold: float
    events: float
    flagged: float
    precision: float | None
    recall: float | None
    cost: float


@dataclass(frozen=True)
class Decisions:
    stakes: Stakes
    scored: Scored

    def costs(self, ranking: Ranking, thresholds: np.ndarray | float) -> np.ndarray:
        flagged, hits = ranking.above(thresholds)
        stakes = self.stakes
        return stakes.volume * (stakes.miss_cost * (self.scored.rate - hits) + stakes.alarm_cost * (flagged - hits))

    def _policy(self, ranking: Ranking, threshold: float) -> Policy:
        flagged, hits = map(float, ranking.above(threshold))
        events, rate = self.stakes.volume * ranking.mean, self.scored.rate
        return Policy(
            threshold,
            events,
            self.stakes.volume * flagged,
            hits / flagged if flagged else None,
            hits / rate if rate else None,
            max(float(self.costs(ranking, threshold)), 0),
        )

    @property
    def raw(self) -> Policy:
        return self._policy(self.scored.raw, self.stakes.threshold)

    @property
    def corrected(self) -> Policy:
        return self._policy(self.scored.corrected, self.stakes.threshold)

    @property
    def moved(self) -> Policy:
        """Raw scores, with the threshold translated to their scale."""
        return self._policy(self.scored.raw, self.scored.to_raw(self.stakes.threshold))

    @property
    def events(self) -> float:
        return self.stakes.volume * self.scored.rate

    @property
    def nothing(self) -> Policy:
        return self._policy(self.scored.raw, 1.0)

    @property
    def everything(self) -> Policy:
        return self._policy(self.scored.raw, -1.0)

    @cached_property
    def extra_cost(self) -> tuple[float, float]:
        """Of deciding on the raw scores, and half the width of its 95% interval."""
        scored, stakes, y = self.scored, self.stakes, self.scored.outcomes.y
        flagged = (scored.before > stakes.threshold).astype(float) - (scored.after > stakes.threshold)
        extra = metrics.estimate(flagged * (stakes.alarm_cost * (1 - y) - stakes.miss_cost * y), scored.outcomes)
        return stakes.volume * extra.value, stakes.volume * metrics.Z95 * extra.standard_error
