"""A column to be added to a file, whatever its format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ndsviz.errors import Problem
from ndsviz.files.frame import find_name
from ndsviz.words import quoted


@dataclass(frozen=True)
class Block:
    """Some rows of the columns that were asked for."""

    cells: list[pa.Array]
    mark: str | None  # the file's decimal mark, if that is known
    where: Callable[[int], str]  # names a row for a message


Compute = Callable[[Block], np.ndarray]


@dataclass(frozen=True)
class Addition:
    """What `compute` makes of `columns`, named after the first plus `suffix`."""

    columns: Sequence[str]
    suffix: str
    compute: Compute
    check_name: Callable[[str], None]  # given the file's name for the first column; may raise `Problem`

    def resolve(self, names: Sequence[str]) -> tuple[list[str], str]:
        """The columns as the file spells them, and the new one's name."""
        found = [find_name(names, column) for column in self.columns]
        self.check_name(found[0])
        new = found[0] + self.suffix
        if new in names:
            raise Problem(f"The file already has a column {quoted(new)}. Rename or remove it first.")
        return found, new
