"""What the rows are, in the words that every public call and the estimator take."""

from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from ndsviz.data.weighting import prepare_population_weights
from ndsviz.engine.correction import check_kept
from ndsviz.errors import Problem
from ndsviz.files.dataframes import column_of, parsed, require_loaded
from ndsviz.files.frame import Column, find_name
from ndsviz.words import quoted

_TIME_BLOCKS = 100

PARAMETERS = """\
groups : array-like or str, optional
    The account, patient or event of each row, or the name of the column that holds it. A group stays on one side
    of every split, and a wrapped search that takes `groups` gets them.
time : array-like or str, optional
    Each row's date or number in time, or the name of that column. Rows that calibrate or check a model are then
    later than those that it was fitted on. Not together with `groups`.
sample_weight : array-like or str, optional
    How many rows of the population each row stands for, or the name of that column. Weights with a mean below 1 are
    scaled to a mean of 1, rows of weight 0 are left out, and weights that balance the classes are refused.
    A column that is named here, in `groups` or in `time` is not a feature."""
OUTCOME = """\
kept : float, default=1.0
    β, if these rows are already downsampled: the share of the negatives that was kept.
positive : label, optional
    The label whose rows are all kept. By default the rarer; in sampled rows or a near tie, the 1, "yes" or True."""


@dataclass(frozen=True)
class Splitter:
    """A column whose groups stay together, or whose latest rows are set aside."""

    name: str
    column: Column
    by_time: bool
    given: np.ndarray | None = None  # the user's own values, for a model that takes groups

    def __post_init__(self) -> None:
        if self.by_time and (self.column.kind == "text" or self.column.doubt):
            why = self.column.doubt.reason if self.column.doubt else "it holds text."
            raise Problem(f"A split by time needs numbers or whole dates in {quoted(self.name)}, but {why}")

    def fields(self, index: np.ndarray | slice = slice(None)) -> dict[str, Any]:
        """What `Rows` should know of these rows."""
        values = self.column.values[index]
        if self.by_time:
            time = np.nan_to_num(values, nan=-np.inf)  # a row with no time cannot be shown to be late
            return {"time": time, "group": np.argsort(np.argsort(time, kind="stable")) * _TIME_BLOCKS // len(time)}
        _, first, group = np.unique(values, return_index=True, return_inverse=True, equal_nan=False)
        return {"group": group, "group_names": (values if self.given is None else self.given[index])[first]}


@dataclass(frozen=True, eq=False)
class Description:
    """`groups`, `time`, `sample_weight` and `calibration` are each a column's name, a value for each row, or None."""

    groups: Any = None
    time: Any = None
    sample_weight: Any = None
    kept: float = 1.0
    positive: Any = None
    target: str | None = None  # if the rows are a table, whose other columns are the features
    calibration: Any = None

    def __post_init__(self) -> None:
        if not isinstance(self.kept, Real):
            raise Problem(f"kept must be one number, not {self.kept!r:.60}.")
        check_kept(self.kept)
        if self.groups is not None and self.time is not None:
            raise Problem("Split by time or by groups, not both.")

    @property
    def given(self) -> dict[str, Any]:
        every = {role: getattr(self, role) for role in ("groups", "time", "sample_weight", "calibration")}
        return {role: each for role, each in every.items() if each is not None}

    def named(self, X: Any) -> dict[str, Any]:
        """For each role that names a column of `X`, that column's label."""
        names = {role: each for role, each in self.given.items() if isinstance(each, str)}
        for role, name in names.items():
            if not hasattr(X, "columns"):
                raise Problem(f"{role} names the column {name!r}, but X is not a data frame. Give its values.")
        labels = {str(each): each for each in getattr(X, "columns", ())}
        return {role: labels[find_name(list(labels), name)] for role, name in names.items()}

    def values(self, role: str, X: Any, rows: int) -> Any:
        named = self.named(X)
        return vector(role, X[named[role]] if role in named else self.given[role], rows)

    def splitter(self, X: Any, rows: int) -> Splitter | None:
        if self.time is not None:
            name = self.time if isinstance(self.time, str) else "time"
            return Splitter(name, parsed(column_of(self.values("time", X, rows))), True)
        if self.groups is None:
            return None
        groups = self.values("groups", X, rows)
        return Splitter("groups", column_of(groups), False, np.asarray(groups))

    def weights(self, X: Any, y: np.ndarray) -> np.ndarray | None:
        if isinstance(self.sample_weight, Real | None):
            return None if self.sample_weight is None else weights(np.full(len(y), self.sample_weight), y, self.kept)
        return weights(self.values("sample_weight", X, len(y)), y, self.kept)


def without(X: Any, columns: Any) -> Any:
    unwanted = [each for each in columns if each in getattr(X, "columns", ())]
    return X[[each for each in X.columns if each not in unwanted]] if unwanted else X


def features(X: Any) -> Any:
    """`X` as something that rows can be taken from."""
    require_loaded("X", X)
    if isinstance(X, list | tuple):
        X = np.array(X, dtype=object)  # as strings, every text would take the room of the longest
        with suppress(TypeError, ValueError):
            X = X if any(isinstance(each, str) for each in X[:1].flat) else X.astype(float)
    if not getattr(X, "shape", ()):
        raise Problem(f"X must be a data frame, an array, a sparse matrix or a list, not {type(X).__name__}.")
    return X


def vector(name: str, values: Any, rows: int | None = None) -> Any:
    """One value for each row, matched by position."""
    require_loaded(name, values)
    if isinstance(values, str):
        raise Problem(f"{name} must be a value for each row, such as df[{values!r}], and not a column's name.")
    if isinstance(values, tuple):
        values = list(values)  # NumPy would round large integers of mixed sign to floats.
    values = values if hasattr(values, "shape") or isinstance(values, list) else np.asarray(values)
    if len(shape := np.shape(values)) == 2 and shape[1] == 1:
        values, shape = np.ravel(values), shape[:1]
    if len(shape) != 1 or rows not in (None, shape[0]):
        wanted = "each row" if rows is None else f"each of the {rows:,} rows"
        raise Problem(f"{name} must have one value for {wanted}, but its shape is {shape}.")
    return values


def numbers(name: str, values: Any) -> np.ndarray:
    try:
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise Problem(f"{name} must be numbers: {error}.") from None


def weights(given: Any, y: np.ndarray, kept: float) -> np.ndarray:
    return prepare_population_weights(numbers("sample_weight", given), y, kept)
