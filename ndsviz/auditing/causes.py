"""The likeliest cause of a fault. Every explanation is fitted, and pays for what it had to fit."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import Literal, NamedTuple

import numpy as np

from ndsviz.auditing.cases import Cases
from ndsviz.auditing.columns import Columns
from ndsviz.engine import metrics, tallies
from ndsviz.engine.blocks import totals
from ndsviz.engine.calibration import Shift, platt
from ndsviz.engine.cuts import Cut
from ndsviz.engine.judge import Judgement
from ndsviz.engine.merging import merged
from ndsviz.engine.newton import sigmoid
from ndsviz.engine.rows import Outcomes
from ndsviz.engine.segments import Segment, Segments
from ndsviz.errors import Problem, attempt

Cause = Literal["raw-match", "other-class", "beta", "slope", "late-labels", "segment"]
_PRICE = 7.9  # of one fitted number, in deviance: what chance gains 1 time in 200
_SLACK = math.log(1.15)  # a model may be this far off for reasons of its own
_MOST_SEGMENTS = 8  # with a shift of their own; more would not change which explanation wins


class Explanation(NamedTuple):
    cause: Cause
    loss: float  # summed over the rows
    price: float
    shift: float = 0.0  # in log-odds, of the rows that it does not single out
    segment: Segment | None = None  # the worst of those that it does
    late: tuple[str, str] | None = None  # a column of dates, and the period from which positives are fewer


@dataclass(frozen=True)
class Explaining:
    cases: Cases
    columns: Columns
    check: Judgement
    other_beta: np.ndarray | None  # log-odds with the pooled β in place of each row's own, or the other way round

    def likeliest(self) -> Explanation | None:
        """The lowest deviance plus price wins, and the simpler in a tie."""
        late, dispersion = list(self._of_late_labels()), self._dispersion()

        def cost(each: Explanation) -> float:
            return 2 * each.loss / dispersion + each.price

        best = min([*self._of_all_rows(), *self._of_the_line(), *late, *self._of_segments()], key=cost, default=None)
        if best is None or best.cause not in ("segment", "slope"):
            return best
        # There may be two causes. Late labels forbid a repair whatever else is wrong, so they are named too.
        shifted, stated = Explanation("beta", _shifted(*self._merged)[0], _PRICE), _loss(*self._merged)
        in_a_period = best.segment is not None and self.columns.cut(best.segment.cut).dated
        if not in_a_period and (thinned := min([shifted, *(each for each in late if each.shift)], key=cost)).late:
            best = best._replace(late=thinned.late)
        # A wrong β leads if it accounts for more than the segments do.
        if best.segment and abs(best.shift) > _SLACK and stated - shifted.loss > shifted.loss - best.loss:
            return best._replace(cause="beta")
        return best

    @cached_property
    def _merged(self) -> tuple[np.ndarray, Outcomes]:
        return merged(self.cases.corrected, self.cases.outcomes)[:2]

    def _of_all_rows(self) -> Iterator[Explanation]:
        cases, outcomes = self.cases, self.cases.outcomes
        stated = outcomes.mean(cases.corrected) - outcomes.mean(cases.raw)
        raw, entries = merged(cases.raw, outcomes)[:2] if cases.recipe.by_row else self._merged
        raw = raw if cases.recipe.by_row else raw - stated
        if abs(stated) > 0.05:
            yield Explanation("raw-match", _shifted(raw, entries, min(_SLACK, abs(stated) / 2))[0], 0)
        yield Explanation("other-class", _shifted(stated - raw, entries, _SLACK)[0], 0)
        yield Explanation("other-class", _shifted(stated - raw, entries)[0], 2 * _PRICE)
        if self.other_beta is not None:
            yield Explanation("beta", _shifted(*merged(self.other_beta, outcomes)[:2], _SLACK)[0], 0)
        if abs(self.check.metrics.level.ratio - 1) > 0.05:
            loss, shift = _shifted(*self._merged)
            yield Explanation("beta", loss, _PRICE, shift)

    def _of_the_line(self) -> Iterator[Explanation]:
        slope, error = self.check.metrics.calibration_slope, self.check.metrics.slope_standard_error
        if slope is not None and not 0.8 <= slope <= 1.25 and self._line is not None:
            cause: Cause = "other-class" if slope < -math.sqrt(_PRICE) * error else "slope"
            yield Explanation(cause, _loss(self._line(self._merged[0]), self._merged[1]), 2 * _PRICE)

    @cached_property
    def _line(self) -> Shift | None:
        line = attempt(platt, *self._merged)
        return None if isinstance(line, Problem) else line

    def _of_late_labels(self) -> Iterator[Explanation]:
        """Late labels thin out the last periods, each of which may be too small to show it alone."""
        for cut in self.columns.cuts:
            if cut.dated and not cut.refines and (drop := self._drop(cut)):
                start, starts = drop
                periods = cut.parts[0]
                thinned = ((periods.codes >= start) & (periods.codes < cut.size - 1)).view(np.uint8)
                distinct = max(math.log(starts), 1)  # neighbouring starts pick nearly the same rows
                for each in self._singling_out(thinned, 2, math.log(distinct)):
                    yield each._replace(cause="late-labels", late=(cut.name, periods.get_label(start)))

    def _drop(self, cut: Cut) -> tuple[int, int] | None:
        """The period from which positives fall shortest, if by a fifth; and how many such starts there are."""
        outcomes, codes = self.cases.outcomes, cut.parts[0].codes
        expected = totals(codes, cut.size, outcomes.weight * self.cases.levelled())
        due, seen = (np.cumsum(each[-2::-1])[::-1] for each in (expected, tallies.events(outcomes, cut)))
        starts = np.flatnonzero((expected[:-1] > 0) & (due <= 0.55 * due[0]))
        if not len(starts) or not seen[0]:
            return None
        share, found = due[starts] / due[0], seen[starts] / seen[0]
        best = np.argmax((share - found) / np.sqrt(share * (1 - share)))
        large = found[best] / share[best] < 0.8 * (1 - found[best]) / (1 - share[best])
        return (int(starts[best]), len(starts)) if large else None

    def _of_segments(self) -> Iterator[Explanation]:
        found = self.check.segments
        far = [each for each in found.all if not 0.8 <= each.ratio_to_truth <= 1.25] if found else []
        if not (found and far):
            return
        worst = found.worst or max(far, key=lambda each: each.evidence)
        cut, shown = self.columns.cut(worst.cut), found.of(worst.cut)
        differing = sorted((each for each in shown if each.differs), key=lambda each: -each.evidence)
        singled = list(dict.fromkeys([worst, *differing]))[: min(_MOST_SEGMENTS, len(shown) - 1)]
        choices = math.log((len(shown) - 1) * len(found.judged if cut.refines else found.cuts))
        for each in self._singling_out(_numbered(found, singled, cut), len(singled) + 1, choices):
            if each.shift and not worst.differs:
                continue  # it only shares in a wrong mean
            if late := _falls_at_the_end(cut, shown):
                yield each._replace(cause="late-labels", late=(cut.name, late))
            else:
                yield each._replace(segment=worst)

    def _singling_out(self, codes: np.ndarray, size: int, choices: float) -> Iterator[Explanation]:
        """A shift for each code but 0, whose rows are as stated, or else shifted too.

        `choices` is the logarithm of how many sets of rows each could have been.
        """
        logits, entries, merged_codes = merged(self.cases.corrected, self.cases.outcomes, codes, size)
        parts = [(logits[at], entries.at(at)) for at in (np.flatnonzero(merged_codes == code) for code in range(size))]
        loss, price = sum(_shifted(*part)[0] for part in parts[1:]), (size - 1) * (_PRICE + 2 * choices)
        yield Explanation("segment", loss + _loss(*parts[0]), price)
        rest, shift = _shifted(*parts[0])
        yield Explanation("segment", loss + rest, price + _PRICE, shift)

    def _dispersion(self) -> float:
        """By how much weights and groups widen chance, for the level or for the slope."""
        outcomes, logits = self.cases.outcomes, self.cases.corrected
        if self._line is None or (outcomes.group is None and not outcomes.weighted):
            return 1.0
        p = sigmoid(self._line(logits))
        information = outcomes.weight * p * (1 - p)
        return max(
            1.0,
            *(
                metrics.variance_of_mean(each * (outcomes.y - p), outcomes)
                * outcomes.total**2
                / max((information * each**2).sum(), 1e-300)
                for each in (1, logits - np.average(logits, weights=information + 1e-300))
            ),
        )


def _loss(logits: np.ndarray, outcomes: Outcomes) -> float:
    return metrics.log_loss(logits, outcomes) * outcomes.total if outcomes.total else 0.0


def _shifted(logits: np.ndarray, outcomes: Outcomes, most: float = 50.0) -> tuple[float, float]:
    """The loss after the best shift of at most this size, and that shift."""
    if not (outcomes.total and 0 < outcomes.rate < 1):
        return 0.0, 0.0
    shift = min(max(metrics.calibration_intercept(logits, outcomes), -most), most)
    return _loss(logits + shift, outcomes), shift


def _numbered(found: Segments, singled: Sequence[Segment], cut: Cut) -> np.ndarray:
    """For each row, which of these segments it is in, from 1; or 0."""
    places = np.arange(cut.size)
    numbers = sum(at * found.members(each, places) for at, each in enumerate(singled, 1))
    return np.asarray(numbers, np.uint8)[cut.places()]


def _falls_at_the_end(cut: Cut, shown: list[Segment]) -> str | None:
    """The first of the last periods, if those all have too few positives."""
    periods = [each for each in shown if cut.dated and each.cells and each.ordered and each.place < cut.size - 1]
    last = list(takewhile(lambda each: each.differs and each.off and each.ratio_to_truth > 1, reversed(periods)))
    return last[-1].level if 0 < len(last) < len(periods) else None
