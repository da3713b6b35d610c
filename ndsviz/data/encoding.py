"""Columns to features. Medians, scales and levels are learned from the training rows alone."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ndsviz.engine.cuts import MISSING
from ndsviz.engine.rows import Matrix
from ndsviz.errors import Problem
from ndsviz.files.frame import Column

MIN_LEVEL_ROWS = 10  # rarer levels share one feature
MAX_LEVELS = 5_000  # for each column
_DENSE_CELLS = 12_000_000
_CHUNK = 8_000  # rows

Entries = Callable[[np.ndarray], tuple[np.ndarray | int, np.ndarray]]  # rows → which feature, and its value


@dataclass(frozen=True)
class _Block:
    """Features of which each row fills exactly one, so that thousands of levels cost no more than a number.

    This plain one says whether a value is missing.
    """

    column: str
    names: list[str]
    origin: float

    def entries(self, column: Column) -> Entries:
        return lambda rows: (0, np.isnan(column.values[rows]))


@dataclass(frozen=True)
class _Standardised(_Block):
    fill: float
    mean: float
    spread: float

    def entries(self, column: Column) -> Entries:
        def standardised(rows: np.ndarray) -> tuple[int, np.ndarray]:
            values = column.values[rows]
            values[np.isnan(values)] = self.fill
            return 0, (values - self.mean) / self.spread

        return standardised


@dataclass(frozen=True)
class _Levels(_Block):
    levels: pa.Array
    place: np.ndarray  # for a missing value, then each level, and last any level that was never seen
    value: np.ndarray

    def entries(self, column: Column) -> Entries:
        codes = _codes(column)
        if column.levels is not None and column.levels is not self.levels:
            known = pc.index_in(column.levels, self.levels).fill_null(len(self.levels)).to_numpy()
            codes = np.r_[0, known + 1][codes]
        return lambda rows: (self.place[codes[rows]], self.value[codes[rows]])


@dataclass(frozen=True)
class Encoding:
    blocks: list[_Block]
    names: tuple[str, ...]
    dense: bool

    @classmethod
    def learn(cls, columns: Mapping[str, Column], train: np.ndarray) -> "Encoding":
        blocks = [
            block
            for name, column in columns.items()
            for block in (_category if column.kind == "text" else _number)(name, column, train)
        ]
        if not blocks:
            raise Problem("No feature varies among the training rows.")
        names = make_names_unique(name for block in blocks for name in block.names)
        dense = len(names) == len(blocks) or (len(names) <= 200 and len(names) * len(train) <= _DENSE_CELLS)
        return cls(blocks, names, dense)

    @property
    def origin(self) -> np.ndarray:
        """What centring took from each feature."""
        return np.concatenate([np.full(len(block.names), block.origin) for block in self.blocks])

    @property
    def spread(self) -> np.ndarray:
        """What each feature was divided by."""
        return np.concatenate([np.full(len(block.names), getattr(block, "spread", 1.0)) for block in self.blocks])

    def matrix(self, columns: Mapping[str, Column], rows: np.ndarray) -> Matrix:
        """Filled a few rows at a time, so that it is never held twice."""
        blocks = self.blocks
        readers = [block.entries(columns[block.column]) for block in blocks]
        *firsts, width = np.cumsum([0, *(len(block.names) for block in blocks)])
        values = np.empty((len(rows), len(blocks)))
        places = np.empty(values.shape if width > len(blocks) else 0, np.int32)
        for start in range(0, len(rows), _CHUNK):
            some = slice(start, start + _CHUNK)
            entries = [read(rows[some]) for read in readers]
            values[some] = np.array([value for _, value in entries], float).T
            if width > len(blocks):
                for at, (place, _) in enumerate(entries):
                    places[some, at] = firsts[at] + place
        if width == len(blocks):
            return values
        starts = np.arange(len(rows) + 1, dtype=np.int32) * len(blocks)
        matrix = sparse.csr_array((values.ravel(), places.ravel(), starts), (len(rows), width))
        return matrix.toarray() if self.dense else matrix


def make_names_unique(names: Iterable[str]) -> tuple[str, ...]:
    """Append apostrophes to each name that repeats an earlier one."""
    unique_names: dict[str, None] = {}
    for name in names:
        while name in unique_names:
            name += "'"
        unique_names[name] = None
    return tuple(unique_names)


def format_level_feature(column_name: str, level: str) -> str:
    return f"{column_name} = {level}"


def _number(name: str, column: Column, train: np.ndarray) -> Iterator[_Block]:
    seen = column.values[train]
    missing = np.isnan(seen)
    if missing.all():
        return
    seen[missing] = fill = np.median(seen[~missing])
    mean, spread = seen.mean(), seen.std()
    if seen.min() < seen.max() and spread > 0:
        yield _Standardised(name, [name], mean / spread, fill, mean, spread)
    if missing.sum() >= MIN_LEVEL_ROWS:
        yield _Block(name, [f"{name} is missing"], 0.0)


def _codes(column: Column) -> np.ndarray:
    return np.fmax(column.values + 1, 0).astype(np.int32)  # a missing value is a level of its own


def commonest(column: Column, rows: np.ndarray) -> str:
    """The level that a category's features are set against."""
    code = int(np.bincount(_codes(column)[rows]).argmax())
    return column.spell(code - 1) if code else MISSING


def _category(name: str, column: Column, train: np.ndarray) -> Iterator[_Block]:
    assert column.levels is not None
    counts = np.bincount(_codes(column)[train], minlength=len(column.levels) + 2)
    usual, *others = np.argsort(-counts, kind="stable")[: MAX_LEVELS + 1]
    own = sorted(code for code in others if counts[code] >= MIN_LEVEL_ROWS)
    names = [format_level_feature(name, column.spell(code - 1)) if code else f"{name} is missing" for code in own]
    place, value = np.zeros(len(counts), np.int32), np.zeros(len(counts))
    if counts[own].sum() + counts[usual] < len(train):
        names.append(f"{name} = (rare levels)")
        place[:], value[:] = len(own), 1
    place[own], value[own], value[usual] = np.arange(len(own)), 1, 0
    if names:
        yield _Levels(name, names, 0.0, column.levels, place, value)
