"""Detect matched case-control sets, in which the study design fixes the number of positives."""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy.special import chdtr, pdtr

from ndsviz.files.frame import Frame

GROUP_SIGNIFICANCE = 1e-3  # For the groups that the user names.
COLUMN_SIGNIFICANCE = 1e-7  # For any other column, as a table can have hundreds.
MAX_DISPERSION = 0.25  # The variance of a set's positive count, relative to the binomial variance.
MAX_SINGLE_CLASS_RATIO = 1 / 3  # Sets with one class only, relative to the number expected by chance.
MAX_SIZE_VARIATION = 0.6  # The coefficient of variation of the set sizes, under a varying ratio.
INSPECTED_ROW_COUNT = 1_000


def are_matched_sets(set_numbers: np.ndarray, y: np.ndarray, significance: float = GROUP_SIGNIFICANCE) -> bool:
    """Return whether positives are spread over the sets far more evenly than independent labels would be.

    Natural groups, such as accounts, have at least the binomial spread. Sets with a fixed ratio of cases to controls
    have less, and sets with a varying ratio still all contain both classes.
    """
    sizes = np.bincount(set_numbers)
    positive_counts = np.bincount(set_numbers, y)[sizes > 0]
    sizes = sizes[sizes > 0]
    rate = y.mean()
    degrees_of_freedom = len(sizes) - 1
    if degrees_of_freedom < 1 or not 0 < rate < 1:
        return False

    chi_squared = np.sum((positive_counts - sizes * rate) ** 2 / (sizes * rate * (1 - rate)))
    if chi_squared < MAX_DISPERSION * degrees_of_freedom and chdtr(degrees_of_freedom, chi_squared) < significance:
        return True
    if sizes.std() > MAX_SIZE_VARIATION * sizes.mean():
        return False  # Histories that end in their one event have this spread, and are no matched sets.
    observed_count = np.count_nonzero((positive_counts == 0) | (positive_counts == sizes))
    expected_count = np.sum(rate**sizes + (1 - rate) ** sizes)
    is_far_below = observed_count < MAX_SINGLE_CLASS_RATIO * expected_count
    return bool(is_far_below and pdtr(observed_count, expected_count) < significance)


def find_matching_column(frame: Frame, names: Iterable[str], indices: np.ndarray, y: np.ndarray) -> str | None:
    """Return the first of these columns whose values are matched sets. `y` has the labels of the rows `indices`."""
    from pandas import factorize

    for name, values in _iterate_discrete_columns(frame, names):
        set_numbers = factorize(values[indices], use_na_sentinel=False)[0]
        if are_matched_sets(set_numbers, y, COLUMN_SIGNIFICANCE):
            return name
    return None


def _iterate_discrete_columns(frame: Frame, names: Iterable[str]) -> Iterator[tuple[str, np.ndarray]]:
    """Yield the columns of text or whole numbers that have over two values, as a set identifier does."""
    for name in names:
        column = frame.columns[name]
        is_whole = not np.any(column.values[:INSPECTED_ROW_COUNT] % 1 > 0)
        if is_whole and (column.few is None or len(column.few) > 2):
            yield name, column.values
