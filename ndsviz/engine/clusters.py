"""Rows of one account, patient or event move together, and so are worth less than as many independent rows."""

import math
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.special import stdtrit

from ndsviz.engine.rows import Outcomes


def correlation(p: np.ndarray, outcomes: Outcomes) -> float:
    """Between the errors of two rows of one group."""
    seen, most = (_mean_products(each, outcomes).sum() for each in (outcomes.y - p, _deviations(p)))
    return float(seen / max(most, 1e-300))


def beyond_chance(p: np.ndarray, outcomes: Outcomes, least: int) -> bool:
    """Whether rows of a group agree more than independent ones would.

    One group of `least` rows or more is not enough to show it, as that may be a segment with a fault.
    """
    assert outcomes.group is not None
    rows = np.bincount(outcomes.group, outcomes.count)
    seen = _mean_products(outcomes.y - p, outcomes) * (rows - 1)
    squared = replace(outcomes, weight=outcomes.weight**2 / outcomes.count)
    chance = 2 * _mean_products(p * (1 - p), squared) @ ((rows - 1) / np.maximum(rows, 1))
    return bool(seen.sum() - seen[rows >= least].max(initial=0) > 2.5 * math.sqrt(chance))


def _mean_products(values: np.ndarray, outcomes: Outcomes) -> np.ndarray:
    """For each group, over its pairs of rows; so every group has the same say, and no large one decides."""
    assert outcomes.group is not None
    weighted = outcomes.weight * values
    rows, sums, squares = (
        np.bincount(outcomes.group, each) for each in (outcomes.count, weighted, weighted**2 / outcomes.count)
    )
    return (sums**2 - squares) / np.maximum(rows * (rows - 1), 1)


def covariances(p: np.ndarray, outcomes: Outcomes, rho: float, places: np.ndarray, size: int) -> np.ndarray:
    """What groups add to the variance of each segment's events, if rows of a group have the correlation `rho`.

    The segment's own residuals count where they show more. Alone, they would miss a large group that happened
    to have no event.
    """
    assert outcomes.group is not None
    shape = int(outcomes.group.max()) + 1, size

    def products(values: np.ndarray) -> np.ndarray:
        weighted = outcomes.weight * values
        sums = sparse.csr_array((weighted, (outcomes.group, places)), shape=shape)
        return np.bincount(sums.indices, sums.data**2, size) - np.bincount(places, weighted**2 / outcomes.count, size)

    observed, expected = (np.bincount(places, outcomes.weight * each, size) for each in (outcomes.y, p))
    residuals = outcomes.y - p * (observed / np.maximum(expected, 1e-300))[places]
    return np.maximum(products(residuals), min(max(rho, 0), 1) * products(_deviations(p)))


def widened(tail: float, p: np.ndarray, outcomes: Outcomes) -> float:
    """How many clustered standard errors are passed with the chance `tail`, where groups may be few or uneven."""
    assert outcomes.group is not None
    residuals = outcomes.weight * (outcomes.y - p)
    clustered = np.square(np.bincount(outcomes.group, residuals)).sum()
    together = covariances(p, outcomes, correlation(p, outcomes), np.zeros(len(p), np.intp), 1)[0]
    modelled = residuals @ (residuals / outcomes.count) + together
    due = np.bincount(outcomes.group, outcomes.weight * p)
    groups = max(due.sum() ** 2 / (due @ due), 3)  # as many equal ones would tell as much
    return float(-stdtrit(groups - 1, tail) * math.sqrt(max(modelled / max(clustered, 1e-300), 1)))


def _deviations(p: np.ndarray) -> np.ndarray:
    return np.sqrt(p * (1 - p))
