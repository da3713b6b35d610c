"""Rows of features with their outcomes, in the two shapes that the engine needs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

Matrix = Any  # an array or a SciPy CSR array; for a user's own model, whatever it takes, such as a data frame


def stored(x: Matrix) -> float:
    """How many values a row takes in memory."""
    if sparse.issparse(x):
        return x.nnz / x.shape[0]
    return np.size(x[:1]) if isinstance(x, list) else math.prod(x.shape[1:])


def take(x: Matrix, index: np.ndarray) -> Matrix:
    if isinstance(x, np.ndarray):
        return x.take(index, axis=0).astype(float if x.dtype == bool else x.dtype, copy=False)
    if sparse.issparse(x):
        return x[index]
    from sklearn.utils import _safe_indexing

    return _safe_indexing(x, index)


def weighted_back(y: np.ndarray, weight: np.ndarray | None, beta: float) -> np.ndarray:
    """How many rows each stood for before a share `beta` of the negatives was kept."""
    weight = np.ones(len(y)) if weight is None else weight
    return weight if beta == 1 else np.where(y == 1, weight, weight / beta)


@dataclass(frozen=True)
class Outcomes:
    """What predictions are measured against. One entry may stand for many identical rows."""

    y: np.ndarray  # labels, or true probabilities if `exact`
    weight: np.ndarray  # rows of the population that each entry stands for
    count: np.ndarray  # rows really seen
    group: np.ndarray | None = None  # rows of one group are not independent
    exact: bool = False
    training_variance: float = 0.0  # with `exact`: that of the log of the training rows' rate, the only chance left

    @classmethod
    def of(cls, y: np.ndarray, weight: np.ndarray | None = None) -> "Outcomes":
        ones = np.ones(len(y))
        return cls(np.asarray(y, dtype=float), ones if weight is None else weight, ones)

    @cached_property
    def total(self) -> float:
        return float(self.weight.sum())

    @cached_property
    def rate(self) -> float:
        return self.mean(self.y)

    @cached_property
    def weighted(self) -> bool:
        return self.weight is not self.count and not np.array_equal(self.weight, self.count)

    @cached_property
    def positives(self) -> np.ndarray:
        """The positions of the entries that hold any."""
        return np.flatnonzero(self.y > 0)

    def mean(self, values: np.ndarray) -> float:
        return float(self.weight @ values) / self.total

    def at(self, index: np.ndarray | slice) -> "Outcomes":
        group, count = None if self.group is None else self.group[index], self.count[index]
        weight = count if self.weight is self.count else self.weight[index]
        return Outcomes(self.y[index], weight, count, group, self.exact)


def joined(parts: Sequence[Outcomes]) -> Outcomes:
    """Their groups must be numbered alike."""
    y, weight, count = (np.concatenate([getattr(each, name) for each in parts]) for name in ("y", "weight", "count"))
    groups = [each.group for each in parts if each.group is not None]
    return Outcomes(y, weight, count, np.concatenate(groups) if groups else None, parts[0].exact)


@dataclass(frozen=True)
class Batch:
    """Features ready for a model, with their outcomes."""

    x: Matrix
    outcomes: Outcomes


@dataclass(frozen=True)
class Rows:
    """Labelled rows. If few are distinct, `x` holds those and `pattern` says which one each row is."""

    x: Matrix
    y: np.ndarray
    pattern: np.ndarray | None = None
    truth: np.ndarray | None = None  # the true probability of each row of `x`
    group: np.ndarray | None = None  # numbered from 0; rows in time order have blocks of time for groups
    group_names: np.ndarray | None = None  # what the user calls each
    time: np.ndarray | None = None
    calibration: np.ndarray | None = None  # which rows the user set aside, if they did
    beta: float = 1.0  # of a table that was downsampled before it came here
    weight: np.ndarray | None = None  # the user's own sample weights
    origin: np.ndarray | None = None  # what centring took from each feature

    def features(self, index: np.ndarray) -> Matrix:
        return take(self.x, index if self.pattern is None else self.pattern[index])

    def batch(self, index: np.ndarray, *, merge: bool = True, truth: bool = False) -> Batch:
        """The rows at `index`. Identical ones become one weighted entry, which changes no fit and no metric."""
        exact = truth and self.truth is not None
        if self.pattern is not None and merge:
            counts = np.bincount(2 * self.pattern[index] + (0 if exact else self.y[index]))
            codes = np.flatnonzero(counts)
            place, y, count = codes // 2, codes % 2, counts[codes].astype(float)
        else:
            place, y, count = index if self.pattern is None else self.pattern[index], self.y[index], np.ones(len(index))
        y = self.truth[place] if self.truth is not None and truth else y.astype(float)
        weight = weighted_back(y, count if self.weight is None else self.weight[index], self.beta)
        group = None if self.group is None else self.group[index]
        return Batch(
            self._all() if self._is_all(place) else take(self.x, place), Outcomes(y, weight, count, group, exact)
        )

    def _is_all(self, place: np.ndarray) -> bool:
        plain = isinstance(self.x, np.ndarray) and self.x.dtype == float
        return plain and len(place) == len(self.x) and bool((np.diff(place) == 1).all())

    def _all(self) -> np.ndarray:
        """With no copy, and so closed to a model that would write in it."""
        view = self.x.view()
        view.flags.writeable = False
        return view

    def whole(self, *, truth: bool = False) -> Batch:
        return self.batch(np.arange(len(self.y)), truth=truth)
