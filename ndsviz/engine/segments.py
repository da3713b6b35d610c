"""Mean prediction ÷ true rate within each segment, allowing for how many are looked at."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import betainc, gammainc, gammaincc, gammaincinv, xlogy

from ndsviz.engine.blocks import rowwise
from ndsviz.engine.correction import rescale
from ndsviz.engine.cuts import Cut
from ndsviz.engine.rows import Outcomes
from ndsviz.engine.tallies import Tally, event_weight, tally

FALSE_ALARMS = 0.02  # the share of well-calibrated models in which some segment is called off
LEAST_ROWS, LEAST_EVENTS = 30, 5  # smaller segments cannot be judged, and are pooled, so that no id ever shows
POOLED, POOL = "(small segments, pooled)", -1  # their name, and their place
_SMALL_SHIFT = 0.2  # in log-odds; it moves all segments' ratios alike, to within a few percent
_NEGLIGIBLE_SHIFT = 0.05  # in log-odds; a segment that is off despite so small a shift is off by itself
_MARGIN = 6.0  # of deviance, by which chance lifts a part of a faulty segment above the whole 1 time in 100


class Segment(NamedTuple):
    column: str
    level: str  # as a shared file may show it, like the levels in `cells`
    rows: float
    mean_prediction: float
    true_rate: float
    ratio_to_truth: float  # with no positives, as if there were half of one
    low: float  # of the ratio's 95% interval
    high: float
    off: bool  # outside 0.8 to 1.25, and beyond chance for this many segments
    differs: bool = False  # the same against the other segments, after the one shift that suits all rows best
    evidence: float = 0.0  # the deviance against those others if it differs, and else against a ratio of 1
    cut: str = ""
    ordered: bool = False  # periods and bands have an order of their own
    place: int = POOL
    cells: tuple[tuple[str, str], ...] = ()  # each column of the cut, and what it holds here
    real_level: str | None = None  # if `level` has a pseudonym; only for the user's own programs


@dataclass(frozen=True)
class Segments:
    all: tuple[Segment, ...]
    looked_at: int = 0  # these, and those of finer cuts that showed nothing more
    judged: tuple[str, ...] = ()  # the cuts that have two segments or more

    @cached_property
    def worst(self) -> Segment | None:
        """Of those that are off, the one with the most evidence; one that differs from the rest comes first."""
        return max(
            (each for each in self.all if each.off), key=lambda each: (each.differs, each.evidence), default=None
        )

    @property
    def cuts(self) -> list[str]:
        """The most suspect first."""
        ranked = sorted(self.all, key=lambda each: (each.off, each.differs, each.evidence), reverse=True)
        return list(dict.fromkeys(each.cut for each in ranked))

    def of(self, cut: str) -> list[Segment]:
        """From the lowest ratio to the highest, unless they have an order of their own."""
        return sorted(
            (each for each in self.all if each.cut == cut), key=lambda each: each.ordered or each.ratio_to_truth
        )

    def members(self, segment: Segment, places: np.ndarray) -> np.ndarray:
        """Which rows it holds, given their places in its cut."""
        if segment.place != POOL:
            return places == segment.place
        return ~np.isin(places, [each.place for each in self.of(segment.cut)])


class _Table(NamedTuple):
    """A cut's segments that can be judged."""

    cut: Cut
    places: np.ndarray
    plain: Tally
    shifted: Tally


def measure(p: np.ndarray, outcomes: Outcomes, cuts: Sequence[Cut], shift: float = 0.0) -> Segments:
    """A segment's events are tested as a Poisson count, scaled to the variance that weights and groups give it.

    `shift` makes the mean right. It moves mean ÷ rate more where the rate is low, so segments are compared after it.
    """
    plain = shifted = tally(p, outcomes, cuts)
    if abs(shift) > _SMALL_SHIFT:
        factor = math.exp(min(max(shift, -50), 50))
        shifted = tally(rowwise(lambda some: rescale(some, factor), p), outcomes, cuts)
    usual = event_weight(outcomes)
    tables = [_pooled(*each, usual) for each in zip(cuts, plain, shifted, strict=True)]
    tables = [each for each in tables if len(each.places) > 1]
    judged = {each.cut.name for each in tables}
    tables = [each for each in tables if judged.issuperset(each.cut.refines)]
    coarse, fine = (sum(bool(each.cut.refines) == kind for each in tables) for kind in (0, 1))
    reported: list[tuple[_Table, dict[str, np.ndarray]]] = []
    thresholds: dict[str, float] = {}  # by cut: the evidence with which a finer cut shows more than it does
    failing_levels: set[tuple[str, int]] = set()
    for table in sorted(tables, key=lambda each: bool(each.cut.refines)):
        # Each cut has its share of the false alarms. The many finer ones have a third, and so cost the others little.
        share = 1 / 3 / fine if table.cut.refines else (2 / 3 if fine else 1) / coarse
        figures = _tested(table, usual, FALSE_ALARMS * share / len(table.places))
        # A segment that only shares in a wrong mean, or in a coarser segment's fault, does not count as failing.
        failing = figures["off"] & figures["differs"]
        if table.cut.refines:
            failing &= figures["evidence"] > max(thresholds[name] for name in table.cut.refines)
            if not failing.any():
                continue
        else:
            thresholds[table.cut.name] = (figures["evidence"][failing] + _MARGIN).max(initial=0)
            if abs(shift) < _NEGLIGIBLE_SHIFT:
                failing = figures["off"]
        reported.append((table, figures))
        for place in table.places[failing & (table.places != POOL)].tolist():
            failing_levels.update(zip(table.cut.columns, table.cut.get_level_codes(place), strict=True))
    segments = [segment for table, figures in reported for segment in _build_segments(table, figures, failing_levels)]
    return Segments(tuple(segments), sum(len(each.places) for each in tables), tuple(each.cut.name for each in tables))


def large_enough(rows: np.ndarray, expected: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """Which segments can be judged, and so may be named.

    One that expects few events counts only if it has far more than chance allows. Taking out all those that merely
    had some luck would leave a pool that is short of events.
    """
    enough = rows >= LEAST_ROWS
    striking = gammainc(np.maximum(observed, 1), expected) * enough.sum() < FALSE_ALARMS / 20
    return enough & ((expected >= LEAST_EVENTS) | ((observed >= LEAST_EVENTS) & striking))


def _pooled(cut: Cut, plain: Tally, shifted: Tally, usual: float) -> _Table:
    large = large_enough(shifted.rows, shifted.expected / usual, shifted.observed / usual)
    rest = bool(plain.rows[~large].sum() >= LEAST_ROWS and plain.population[~large].sum())
    places = np.array([*np.flatnonzero(large), *[POOL] * rest], np.intp)
    return _Table(cut, places, plain.pooled(large, rest), shifted.pooled(large, rest))


def _counted(expected: np.ndarray, observed: np.ndarray, variance: np.ndarray, usual: float) -> np.ndarray:
    """Events that happened and that were due, in units in which they vary as a Poisson count does."""
    expected = np.maximum(expected, 1e-12)
    unit = np.maximum(variance / expected, 0.25 * usual)  # scores near 1 claim a certainty that would blow up a count
    return np.array([np.maximum(observed / unit, 1e-300), expected / unit])


def _outside(ratio: np.ndarray) -> np.ndarray:
    return (ratio < 0.8) | (ratio > 1.25)


def _tested(table: _Table, usual: float, alpha: float) -> dict[str, np.ndarray]:
    rows, population, expected, observed, _ = table.plain
    events, due = _counted(*table.plain[2:], usual)
    ratio = np.maximum(expected, 1e-12) / np.maximum(observed, usual / 2)
    off = (np.minimum(gammainc(events, due), gammaincc(events + 1, due)) < alpha / 2) & _outside(ratio)
    differs, contrast = _against_the_others(table.shifted, usual, alpha)
    return {
        "rows": rows,
        "mean_prediction": expected / population,
        "true_rate": observed / population,
        "ratio_to_truth": ratio,
        "low": due / gammaincinv(events + 1, 0.975),
        "high": due / np.maximum(gammaincinv(np.maximum(events, 1e-3), 0.025), 1e-9),
        "off": off,
        "differs": differs,
        "evidence": np.where(differs, contrast, 2 * (xlogy(events, events / due) - events + due)),
    }


def _against_the_others(sums: Tally, usual: float, alpha: float) -> tuple[np.ndarray, np.ndarray]:
    """Whether each segment differs, and its deviance. If none does, its share of all the events is binomial."""
    own, own_due = _counted(*sums[2:], usual)
    expected, observed, variance = (np.maximum(each.sum() - each, 0) for each in sums[2:])
    rest, rest_due = _counted(expected, observed, variance, usual)
    share, total = np.clip(own_due / (own_due + rest_due), 1e-15, 1 - 1e-15), own + rest
    tails = np.minimum(betainc(own, rest + 1, share), betainc(rest, own + 1, 1 - share))
    ratio = own_due / np.maximum(own, 0.5) / (rest_due / np.maximum(rest, 0.5))
    deviance = 2 * (xlogy(own, own / (total * share)) + xlogy(rest, rest / (total * (1 - share))))
    return (tails < alpha / 2) & _outside(ratio), deviance


def _build_segments(
    table: _Table, figures: dict[str, np.ndarray], failing_levels: set[tuple[str, int]]
) -> list[Segment]:
    """`failing_levels` holds the column and the code of each level that fails in any cut."""
    cut = table.cut
    columns = cut.columns
    column_label = " × ".join(columns)
    cut_name = cut.name
    pseudonymized = bool(cut.pseudonymized_columns)
    ordered = len(cut.parts) == 1 and cut.parts[0].kind != "levels" and not pseudonymized
    segments = []
    for place, *statistics in zip(table.places.tolist(), *(array.tolist() for array in figures.values()), strict=True):
        if place == POOL:
            segments.append(Segment._make((column_label, POOLED, *statistics, cut_name, ordered, place, (), None)))
            continue
        levels = list(zip(cut.parts, cut.get_level_codes(place), strict=True))
        labels = [part.get_label(code, (part.column, code) in failing_levels) for part, code in levels]
        label = " × ".join(labels)
        real_label = " × ".join(part.levels[code] for part, code in levels) if pseudonymized else label
        cells = tuple(zip(columns, labels, strict=True))
        real_level = None if real_label == label else real_label
        segments.append(Segment._make((column_label, label, *statistics, cut_name, ordered, place, cells, real_level)))
    if pseudonymized:
        segments.sort(key=lambda segment: segment.level)  # or ties would appear in the order of the real names
    return segments
