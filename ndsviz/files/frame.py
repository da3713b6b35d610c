"""A file's columns, once their types are understood."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa

from ndsviz.errors import Problem
from ndsviz.files.hints import Hints, override
from ndsviz.files.timestamps import format_days
from ndsviz.words import listing, quoted

MAX_EXACT_INTEGER = 2**53  # float64 holds every integer up to this magnitude


@dataclass(frozen=True)
class Doubt:
    """Why a column's values cannot be trusted. It is raised only if the column is used."""

    reason: str
    hint: str = ""  # the one that settles it

    def __str__(self) -> str:
        return f"{self.reason} Set {override(self.hint)}." if self.hint else self.reason


@dataclass(frozen=True)
class Column:
    kind: Literal["number", "date", "text"]
    values: np.ndarray  # numbers, days since 1970, or positions in `levels`; NaN in gaps
    levels: pa.Array | None = None
    unreadable: int = 0  # cells that were not blank but became gaps
    doubt: Doubt | None = None
    stray: tuple[int, str] | None = None  # the first cell that is neither a number nor a gap: its row and its text
    percent: np.ndarray | None = None  # which cells had a percent sign, and so are divided by 100 already
    dressed: str = ""  # a cell that other programs would not take for a number, such as 0,5 or 50%
    convention: str = ""  # by which its texts were read: "point" or "comma"; "day-first" or "month-first"
    unnamed: bool = False  # the header has no name for it, as for the row names of R and pandas
    verbatim: bool = False  # its levels are a data frame's own texts, so that a and A are two
    variants: pa.Array | None = None  # the spellings in a file that were merged into a level with another name
    timestamps: pa.Array | None = None  # the exact values of a date column that has fractions of a second

    @cached_property
    def gaps(self) -> int:
        return int(np.isnan(self.values).sum())

    @cached_property
    def few(self) -> np.ndarray | None:
        """The distinct values, if there are at most 20."""
        if len(np.unique(self.values[:2000])) > 21:
            return None
        distinct = np.unique(self.values[~np.isnan(self.values)])
        return distinct if len(distinct) <= 20 else None

    def only(self, rows: np.ndarray) -> "Column":
        """The rows of a mask."""
        stray = self.stray and (int(rows[: self.stray[0]].sum()), self.stray[1])
        percent = None if self.percent is None else self.percent[rows]
        timestamps = None if self.timestamps is None else self.timestamps.filter(rows)
        return replace(self, values=self.values[rows], stray=stray, percent=percent, timestamps=timestamps)

    def spell(self, value: float) -> str:
        if np.isnan(value):
            return ""
        if self.levels is not None:
            return str(self.levels[int(value)].as_py())
        if self.kind == "date":
            return format_days(value, with_fraction=self.timestamps is not None)
        text = f"{value:.12g}"
        is_rounded_integer = abs(value) <= MAX_EXACT_INTEGER and value % 1 == 0 and float(text) != value
        return str(int(value)) if is_rounded_integer else text


@dataclass(frozen=True, eq=False)
class Frame:
    columns: dict[str, Column]
    notes: tuple[str, ...] = ()  # what was understood about the file
    sheets: tuple[str, ...] = ()
    hints: Hints | None = None  # how it was read

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())).values)

    @property
    def nbytes(self) -> int:
        arrays = (
            array
            for column in self.columns.values()
            for array in (column.values, column.levels, column.percent, column.variants, column.timestamps)
        )
        return sum(array.nbytes for array in arrays if array is not None)

    def find(self, name: str) -> str:
        return find_name(list(self.columns), name)

    def use(self, name: str) -> Column:
        column = self.columns[self.find(name)]
        if column.doubt:
            raise Problem(f"Column {quoted(name)}: {column.doubt}")
        return column

    def numbers(self, name: str) -> Column:
        """A column in which every cell is a number or missing."""
        column = self.use(name)
        if column.stray:
            raise not_a_number(name, column.stray[1], data_row(column.stray[0]))
        if column.kind != "number":
            raise Problem(f"{quoted(name)} holds {'dates' if column.kind == 'date' else 'categories'}, not numbers.")
        if column.gaps == len(self):
            raise Problem(f"{quoted(name)} is empty.")
        return column


def data_row(at: int) -> str:
    return f"data row {at + 1:,}"


def not_a_number(name: str, cell: object, row: str) -> Problem:
    return Problem(f"{quoted(name)} holds {quoted(cell)} in {row}, which is not a number.")


def find_name(names: Sequence[str], wanted: str) -> str:
    """A column by its name, whatever the case and spacing, or else by its position from 1, or `last`."""
    if wanted in names:
        return wanted

    def plain(name: str) -> str:
        return " ".join(name.replace("_", " ").split()).casefold()

    matches = [name for name in names if plain(name) == plain(wanted)]
    if len(matches) == 1:
        return matches[0]
    if wanted.lower() in ("last", "-1"):
        return names[-1]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise Problem(f"There is no column {quoted(wanted)}. The columns are {listing(map(quoted, names), most=30)}.")
