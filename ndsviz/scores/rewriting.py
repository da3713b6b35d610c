"""A file of scores, copied with the corrected column added."""

from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from ndsviz.engine.corrected_columns import CORRECTED_SUFFIX
from ndsviz.errors import Problem
from ndsviz.files.addition import Addition, Block
from ndsviz.files.appending import append
from ndsviz.files.cells import numbers
from ndsviz.files.frame import not_a_number
from ndsviz.files.hints import Hints
from ndsviz.scores.recipe import Recipe
from ndsviz.words import quoted


@dataclass
class Tally:
    """What is known of scores without their labels."""

    rows: int = 0
    scores: int = 0
    raw_sum: float = 0.0
    corrected_sum: float = 0.0
    lowest: float = 1.0
    highest: float = 0.0
    shifted: int = 0  # rows in a segment that a repair shifts
    fractions: bool = False  # some score is neither 0 nor 1

    def add(self, raw: np.ndarray, corrected: np.ndarray) -> "Tally":
        known = raw[~np.isnan(raw)]
        self.rows, self.scores = self.rows + len(raw), self.scores + len(known)
        self.raw_sum, self.corrected_sum = self.raw_sum + known.sum(), self.corrected_sum + np.nansum(corrected)
        self.lowest, self.highest = known.min(initial=self.lowest), known.max(initial=self.highest)
        self.fractions = self.fractions or bool(((known > 0) & (known < 1)).any())
        return self

    @property
    def means(self) -> tuple[float, float]:
        return self.raw_sum / self.scores, self.corrected_sum / self.scores


@dataclass(frozen=True)
class Written:
    column: str
    sheet: str | None
    tally: Tally


def rewrite(
    source: BinaryIO, target: BinaryIO, recipe: Recipe, hints: Hints, zipped: bool = False, unzip: bool = False
) -> Written:
    """Text is written with gzip if `zipped`. Text from a zip archive goes into one again, unless `unzip`."""
    tally, segments = Tally(), recipe.segments

    def compute(block: Block) -> np.ndarray:
        columns = []
        for name, cells in zip(recipe.columns, block.cells, strict=False):
            found = numbers(cells, block.mark, hints)
            if found.unreadable.any():
                at = int(found.unreadable.argmax())
                raise not_a_number(name, cells[at], block.where(at))
            if found.doubt:
                raise Problem(f"Column {quoted(name)}: {found.doubt}")
            columns.append(recipe.on_scale(name, found.values, found.percent))
        shifts = segments(block.cells[len(columns) :], block.mark, hints) if segments else 0.0
        raw, corrected = recipe.apply(columns, block.where, shifts)
        tally.add(raw, corrected)
        tally.shifted += int(np.count_nonzero(shifts))
        return corrected

    addition = Addition(recipe.needed, CORRECTED_SUFFIX, compute, recipe.check_score_name)
    column, sheet = append(source, target, hints, addition, zipped, unzip)
    if not tally.scores:
        raise Problem(f"{quoted(recipe.score)} holds no scores.")
    return Written(column, sheet, tally)
