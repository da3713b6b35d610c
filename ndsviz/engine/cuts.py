"""Ways to cut rows into segments: by one column, or by two at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal

import numpy as np

MISSING = "(missing)"
PSEUDONYM_PREFIX = "(level "


class Disclosure(Enum):
    """Which levels of a column a shared file may name."""

    ALL = auto()
    FAILING = auto()  # only those that fail the segment check
    NONE = auto()


def format_pseudonym(number: int) -> str:
    return f"{PSEUDONYM_PREFIX}{number})"


@dataclass(frozen=True)
class Grouping:
    """The levels of a column, the periods of a date or the bands of a number."""

    column: str
    codes: np.ndarray  # each row's position in `levels`
    levels: Sequence[str]
    kind: Literal["levels", "periods", "bands"] = "levels"
    values: np.ndarray | None = None  # of a number: each level's, or the edges between the bands
    verbatim: bool = False  # its levels are texts that were not trimmed or merged by letter case
    disclosure: Disclosure = Disclosure.ALL
    level_numbers: np.ndarray | None = None  # of the pseudonyms, unless all levels may be named; MISSING has none

    def get_label(self, code: int, failing: bool = False) -> str:
        """Return the label that a shared file may show for level `code`."""
        if self.level_numbers is None or code == len(self.level_numbers):
            return self.levels[code]
        if failing and self.disclosure is Disclosure.FAILING:
            return self.levels[code]
        return format_pseudonym(int(self.level_numbers[code]))


@dataclass(frozen=True)
class Cut:
    """Its segments are numbered by their places. One that `refines` cuts is shown only if it finds what they miss."""

    parts: tuple[Grouping, ...]
    refines: tuple[str, ...] = ()

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(each.column for each in self.parts)

    @property
    def name(self) -> str:
        return " × ".join(self.columns) + (", by value" if len(self.refines) == 1 else "")

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(each.levels) for each in self.parts)

    @property
    def size(self) -> int:
        return int(np.prod(self.shape))

    @property
    def dated(self) -> bool:
        return any(each.kind == "periods" for each in self.parts)

    def places(self, rows: slice | np.ndarray = slice(None)) -> np.ndarray:
        places = self.parts[0].codes[rows].astype(np.intp)
        for each in self.parts[1:]:
            places *= len(each.levels)
            places += each.codes[rows]
        return places

    @property
    def pseudonymized_columns(self) -> tuple[str, ...]:
        return tuple(part.column for part in self.parts if part.disclosure is not Disclosure.ALL)

    def get_level_codes(self, place: int) -> tuple[int, ...]:
        """Return the code of each column's level in segment `place`."""
        return (place,) if len(self.parts) == 1 else divmod(place, len(self.parts[1].levels))
