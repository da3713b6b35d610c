"""A data set, split and ready to train on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ndsviz.data.description import Description
from ndsviz.engine.cuts import Cut
from ndsviz.engine.rows import Batch, Rows

NOUNS = "cases", "to be positive", "are"


class Shape(NamedTuple):
    """What a generator is asked for. Real data uses only the seed."""

    rows: int
    prevalence: float
    noise: int
    seed: int


@dataclass(frozen=True)
class Scaled:
    """Rows whose features are of like size, as Newton's method needs them: each is value ÷ `spread` − `rows.origin`."""

    rows: Rows
    spread: np.ndarray
    names: tuple[str, ...]
    baselines: tuple[tuple[str, str], ...] = ()  # each category column, and the level that has no feature
    dates: tuple[str, ...] = ()

    @classmethod
    def of(cls, rows: Rows, names: tuple[str, ...]) -> "Scaled":
        """From features in their own units."""
        from sklearn.preprocessing import StandardScaler

        dense = not sparse.issparse(rows.x)
        scaler = StandardScaler(with_mean=dense).set_output(transform="default")
        x = scaler.fit_transform(np.asarray(rows.x, float) if dense else rows.x.astype(float))
        origin = scaler.mean_ / scaler.scale_ * dense
        return cls(replace(rows, x=x if dense else sparse.csr_array(x), origin=origin), scaler.scale_, names)


@dataclass(frozen=True)
class Dataset:
    train: Rows
    test: Batch  # at the natural rate, and never used to fit or to rank anything
    names: tuple[str, ...]
    rows: int  # of the whole table
    positives: int
    columns: tuple[str, ...]  # the source columns behind `names`
    noise: int = 0  # the last this many features have no effect on the outcome
    truth: np.ndarray | None = None  # the intercept, then the coefficients
    scale: str = "log-odds per unit of the feature"
    cuts: Callable[[], tuple[Cut, ...]] = tuple  # of the test rows
    description: Description = Description()
    encoded: bool = False  # the features were made from `columns`
    categories: tuple[str, ...] = ()  # which of those are not numbers or dates
    flags: np.ndarray | None = None  # by feature: what a 0/1 column was divided by, and NaN for any other

    def shown(self, line: np.ndarray) -> np.ndarray:
        """The same model, with the coefficient of a 0/1 column as the step from 0 to 1."""
        if self.flags is None or self.train.origin is None:
            return line
        flag, slopes = ~np.isnan(self.flags), line[1:]
        return np.r_[line[0] - slopes[flag] @ self.train.origin[flag], np.where(flag, slopes / self.flags, slopes)]

    @property
    def rate(self) -> float:
        """The share of positives in the whole table, before any sampling."""
        return self.positives / (self.positives + (self.rows - self.positives) / self.train.beta)
