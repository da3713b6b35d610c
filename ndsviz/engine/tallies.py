"""For each segment of a cut: the events that the scores expect, those that happened, and how much chance is in them."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ndsviz.engine import clusters
from ndsviz.engine.blocks import slices, totals
from ndsviz.engine.cuts import Cut
from ndsviz.engine.rows import Outcomes


class Tally(NamedTuple):
    rows: np.ndarray
    population: np.ndarray  # the rows, weighted
    expected: np.ndarray
    observed: np.ndarray
    variance: np.ndarray  # of observed − expected

    def pooled(self, large: np.ndarray, rest: bool) -> "Tally":
        """The large segments, and with `rest` the others as one more."""
        return Tally(*(np.r_[each[large], [each[~large].sum()] * rest] for each in self))


def event_weight(outcomes: Outcomes) -> float:
    """What a positive weighs, on average."""
    if not outcomes.weighted:
        return 1.0
    events = outcomes.weight * outcomes.y
    return float(events @ (outcomes.weight / outcomes.count) / events.sum())


def tally(p: np.ndarray, outcomes: Outcomes, cuts: Sequence[Cut]) -> list[Tally]:
    """In one pass over the rows."""
    sums = [np.zeros((4, each.size)) for each in cuts]
    for block in slices(len(p)):
        weight, y = outcomes.weight[block], outcomes.y[block]
        expected, some = weight * p[block], np.flatnonzero(y > 0)
        spread, observed = expected * (1 - p[block]), weight[some] * y[some]
        for cut, found in zip(cuts, sums, strict=True):
            places = cut.places(block)
            np.add.at(found[0], places, outcomes.count[block])
            np.add.at(found[1], places, expected)
            np.add.at(found[2], places[some], observed)
            np.add.at(found[3], places, spread)
    rho = 0.0 if outcomes.group is None else clusters.correlation(p, outcomes)
    tallies = []
    for cut, (rows, expected, observed, variance) in zip(cuts, sums, strict=True):
        population = rows
        if outcomes.weighted:
            total = partial(totals, cut.places(), cut.size)
            population, variance = total(outcomes.weight), _weighted_variance(total, p, outcomes)
        if outcomes.group is not None:
            variance = variance + clusters.covariances(p, outcomes, rho, cut.places(), cut.size)
        tallies.append(Tally(rows, population, expected, observed, variance))
    return tallies


def events(outcomes: Outcomes, cut: Cut) -> np.ndarray:
    some = outcomes.positives
    return np.bincount(cut.places(some), outcomes.weight[some] * outcomes.y[some], cut.size)


def _weighted_variance(total: Callable[[np.ndarray], np.ndarray], p: np.ndarray, outcomes: Outcomes) -> np.ndarray:
    """The larger of two estimates: one allows for heavy rows that chance left out, and one for those it put in."""
    y, weight, each, usual = outcomes.y, outcomes.weight, outcomes.weight / outcomes.count, event_weight(outcomes)
    positives, negatives, spread = weight * y, weight * (1 - y), weight * p * (1 - p)
    # Each class's weight in the segment. The few positives lean on the negatives' for it.
    overall = negatives @ each / negatives.sum()
    negative = (total(negatives * each) + 1e-9 * overall**2) / (total(negatives) + 1e-9 * overall)
    positive = (total(positives * each) + 20 * usual**2 * negative / overall) / (total(positives) + 20 * usual)
    # If the probabilities are right, a row adds p(1 − p) × its weight × the weight it would have in the other class.
    left_out = total(spread * y) * negative + total(spread * (1 - y)) * positive
    put_in = total(spread) * positive + total(weight * np.maximum(each - usual, 0) * (y - p) ** 2)
    return np.maximum(left_out, put_in)
