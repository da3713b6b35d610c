"""How studies and the estimator treat rows with identical features."""

from dataclasses import dataclass

import numpy as np

from ndsviz.engine.duplicates import RowHasher, find_aggregated_cells, find_copy_groups, hash_columns
from ndsviz.errors import Problem
from ndsviz.words import amount, control, percent

MIN_OVERSAMPLING_FACTOR = 1.5  # Copies of a row in one class, over those in the other.
TIE_MARGIN = 0.05  # Within it of a rate of 50%, either class may have been taken for the positive one.
MIN_CELL_COUNT = 10  # Fewer cells could not be spread over the folds.


@dataclass(frozen=True)
class RepeatedRows:
    """Each array numbers the distinct rows, and is None if the table is not of that kind."""

    copy_groups: np.ndarray | None = None  # Rows are copies of each other, and no column defines the split.
    cells: np.ndarray | None = None  # The table is aggregated, with a weighted row for each class of each cell.

    @property
    def split_groups(self) -> np.ndarray | None:
        """The groups that must stay on one side of a split, if no column defines it."""
        if self.cells is not None and self.cells.max() + 1 >= MIN_CELL_COUNT:
            return self.cells
        return self.copy_groups

    def list_warnings(self) -> list[str]:
        """Return what the reader of a study must know about these rows."""
        if self.cells is not None:
            return [
                f"The rows are aggregated into {self.cells.max() + 1:,} cells. Splits and samples take or leave whole "
                "rows, so these figures understate how far the individual cases could be downsampled."
            ]
        if self.copy_groups is None:
            return []
        copy_count = len(self.copy_groups) - (self.copy_groups.max() + 1)
        return [f"{copy_count:,} rows are copies of other rows, and stay with them on one side of every split."]


def inspect_repeated_rows(
    hasher: RowHasher,
    y: np.ndarray,
    weight: np.ndarray | None,
    split_fields: dict[str, np.ndarray],
    is_rate_stated: bool,
) -> RepeatedRows:
    """Classify the identical rows, and raise `Problem` if the table looks oversampled and its true rate is unknown.

    `split_fields` is the result of `Splitter.fields`, or empty. Named groups explain any copies.
    """
    cells = find_aggregated_cells(hasher, y, weight)
    time = split_fields.get("time")
    if cells is not None or (split_fields and time is None):
        return RepeatedRows(cells=cells)

    def hash_with_time(indices: np.ndarray) -> np.ndarray:
        hashes = hasher(indices)
        return hashes if time is None else hash_columns([hashes, time[indices]], len(indices))

    copy_groups = find_copy_groups(hash_with_time, y)
    if copy_groups is not None and weight is None and not is_rate_stated:
        _reject_oversampling(copy_groups, y)
    return RepeatedRows(copy_groups=copy_groups if time is None else None)


def _reject_oversampling(copy_groups: np.ndarray, y: np.ndarray) -> None:
    """Raise `Problem` if the positives have many more copies than the negatives, which inflates their rate."""
    positive_repeats = np.count_nonzero(y) / len(np.unique(copy_groups[y]))
    negative_repeats = np.count_nonzero(~y) / len(np.unique(copy_groups[~y]))
    factor = positive_repeats / negative_repeats
    rate = float(y.mean())
    if factor < 1 and abs(rate - 0.5) <= TIE_MARGIN:
        factor = 1 / factor
        rate = 1 - rate
    if factor < MIN_OVERSAMPLING_FACTOR:
        return
    original_rate = rate / (rate + (1 - rate) * factor)
    remedy = control(
        page=f"state a true rate of {original_rate:.3g} under “Is it already downsampled?”",
        command=f"give --true-rate {original_rate:.3g}",
        python=f"give kept={1 / factor:.3g}",
    )
    override = control(
        page="state the table's own rate there",
        command="give the table's own rate as --true-rate, or name a --group",
        python="give groups=, with one group for each set of copies",
    )
    raise Problem(
        f"The table looks oversampled: rows of the rarer class are repeated {amount(factor)} times as often as the "
        f"others, which raises their rate from {percent(original_rate)} to {percent(rate)}. Remove the copies, or "
        f"{remedy}. If the repeats are real cases, {override}."
    )
