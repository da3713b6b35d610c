"""Predictions summarised in bins, so that a chart never needs the rows."""

from dataclasses import dataclass

import numpy as np

from ndsviz.engine.metrics import Z95, variance_of_mean
from ndsviz.engine.rows import Outcomes


@dataclass(frozen=True)
class Reliability:
    """For each bin of scores: what was predicted, what happened, its 95% interval, and the rows behind it."""

    predicted: np.ndarray
    observed: np.ndarray
    low: np.ndarray
    high: np.ndarray
    rows: np.ndarray


def reliability(p: np.ndarray, outcomes: Outcomes, bins: int = 10) -> Reliability:
    """Bins of equal weight. Tied scores stay in one bin, so there may be fewer bins than asked for."""
    order = np.argsort(p) if np.ptp(outcomes.weight) else None  # sorting the scores alone is much faster
    ranked = np.sort(p) if order is None else p[order]
    reached = np.cumsum(outcomes.weight if order is None else outcomes.weight[order])
    edges = ranked[np.searchsorted(reached, (np.arange(1, bins) / bins - 1e-12) * reached[-1])]
    # Cut on both sides of a tie that spans several bins, so that it does not swallow the rarer scores below it.
    wide = edges[1:][np.diff(edges) == 0]
    cuts = np.unique(np.r_[np.searchsorted(ranked, edges, "right"), np.searchsorted(ranked, wide)])
    if order is None:
        order = np.argsort(sum((p > top).view(np.uint8) for top in ranked[cuts[cuts > 0] - 1]), kind="stable")
    table = [_bin(p, outcomes, index) for index in np.split(order, cuts) if len(index)]
    return Reliability(*np.array(table).T)


def _bin(p: np.ndarray, outcomes: Outcomes, index: np.ndarray) -> tuple[float, ...]:
    part = outcomes.at(index)
    rate, rows = min(part.rate, 1.0), part.count.sum()
    if outcomes.exact:
        return part.mean(p[index]), rate, rate, rate, rows
    # Wilson's interval, at the number of independent rows that would give this variance.
    variance = variance_of_mean(part.y - rate, part)
    size = rate * (1 - rate) / variance if variance > 1e-20 else rows
    size = min(size, part.total)
    centre = rate + Z95**2 / (2 * size)
    reach = Z95 * np.sqrt(rate * (1 - rate) / size + Z95**2 / (4 * size**2))
    low, high = np.array([centre - reach, centre + reach]) / (1 + Z95**2 / size)
    return part.mean(p[index]), rate, min(max(low, 0), rate), max(min(high, 1), rate), rows
