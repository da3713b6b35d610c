"""Tell why rows have identical features: they are copies, cells of an aggregated table, or equal by chance."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from scipy import sparse

from ndsviz.engine.rows import Matrix, take

RowHasher = Callable[[np.ndarray], np.ndarray]  # Maps row indices to one hash of the features for each row.

MIN_COPIED_PATTERNS = 10  # Fewer groups could not be spread over the folds.
MIN_COPY_SHARE = 0.02  # Of a class's rows. Fewer copies change no metric visibly.
MIN_LABEL_AGREEMENT = 0.8
MAX_ROWS_PER_PATTERN = 10  # Above it in both classes, new rows repeat the known ones too.
MIN_PAIRED_WEIGHT_SHARE = 0.98
_BLOCK_CELL_COUNT = 2**15
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def hash_columns(columns: Iterable[np.ndarray], row_count: int) -> np.ndarray:
    """Return a 64-bit hash for each row of these columns."""
    from pandas.util import hash_array

    hashes = np.zeros(row_count, np.uint64)
    for values in columns:
        if values.dtype.kind in "OUS":
            values = np.array([str(value) for value in values], dtype=object)
        hashes *= _HASH_MULTIPLIER
        hashes += hash_array(values, categorize=False)
    return hashes


def hash_rows(x: Matrix, indices: np.ndarray) -> np.ndarray:
    """Return a hash of the features for each row of `x` in `indices`."""
    if isinstance(x, np.ndarray) and x.dtype.kind == "f":
        return _hash_float_rows(x, indices)
    rows: Any = take(x, indices)
    if sparse.issparse(rows):
        projection = np.random.default_rng(0).normal(size=rows.shape[1])
        return hash_columns([rows.sorted_indices() @ projection], len(indices))
    if hasattr(rows, "columns"):
        columns = rows.get_columns() if hasattr(rows, "get_columns") else [column for _, column in rows.items()]
        return hash_columns((column.to_numpy() for column in columns), len(indices))
    if isinstance(rows, list):
        rows = np.array([repr(row.tolist() if isinstance(row, np.ndarray) else row) for row in rows], dtype=object)
    return hash_columns(np.asarray(rows).reshape(len(indices), -1).T, len(indices))


def _hash_float_rows(x: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """Hash by an exact integer product, in blocks of rows. Reading a row-major array by column is much slower."""
    column_count = x[:1].size
    multipliers = np.random.default_rng(0).integers(2**64, size=column_count, dtype=np.uint64) | np.uint64(1)
    hashes = np.empty(len(indices), np.uint64)
    block_size = max(_BLOCK_CELL_COUNT // max(column_count, 1), 1)
    for start in range(0, len(indices), block_size):
        block = x[indices[start : start + block_size]].reshape(-1, column_count)
        bits = np.ascontiguousarray(block, dtype=np.float64).view(np.uint64)
        # Small integers differ only in their high bits, which the product would mostly shift out.
        bits ^= bits >> np.uint64(48)
        hashes[start : start + block_size] = bits @ multipliers
    return hashes


def find_copy_groups(hasher: RowHasher, y: np.ndarray) -> np.ndarray | None:
    """Return a group number for each row, shared by identical rows, if they are copies. Otherwise return None.

    Rows that are equal by chance, as with a few binary features, often differ in their label, and copies never do.
    The test uses the class with fewer distinct rows, because rows of the common class agree anyway.
    """
    positive_indices = np.flatnonzero(y)
    if len(positive_indices) < len(y) / 4:
        distinct_count = len(np.unique(hasher(positive_indices)))
        if not MIN_COPIED_PATTERNS <= distinct_count <= (1 - MIN_COPY_SHARE) * len(positive_indices):
            return None  # The negatives, which are most of the rows, need no hash.

    patterns = _number_patterns(hasher, len(y))
    class_counts = [np.bincount(patterns[mask], minlength=patterns.max() + 1) for mask in (y, ~y)]
    rare_counts, common_counts = sorted(class_counts, key=np.count_nonzero)
    if common_counts.sum() > MAX_ROWS_PER_PATTERN * np.count_nonzero(common_counts):
        return None
    copy_count = rare_counts.sum() - np.count_nonzero(rare_counts)
    if np.count_nonzero(rare_counts > 1) < MIN_COPIED_PATTERNS or copy_count < MIN_COPY_SHARE * rare_counts.sum():
        return None
    other_row_counts = rare_counts + common_counts - 1
    is_repeated = (rare_counts > 0) & (other_row_counts > 0)
    label_agreement = np.mean((rare_counts[is_repeated] - 1) / other_row_counts[is_repeated])
    return patterns if label_agreement >= MIN_LABEL_AGREEMENT else None


def find_aggregated_cells(hasher: RowHasher, y: np.ndarray, sample_weight: np.ndarray | None) -> np.ndarray | None:
    """Return each row's cell number if cells have a weighted row for each class, as after a GROUP BY, or else None."""
    if sample_weight is None:
        return None
    patterns = _number_patterns(hasher, len(y))
    rare_mask = y if sample_weight[y].sum() <= sample_weight[~y].sum() else ~y
    rare_weights = np.bincount(patterns, sample_weight * rare_mask)
    common_row_counts = np.bincount(patterns, ~rare_mask)
    if rare_weights[common_row_counts > 0].sum() < MIN_PAIRED_WEIGHT_SHARE * rare_weights.sum():
        return None
    # Single observations with few distinct features are paired too, but the common class then has far more rows.
    return patterns if common_row_counts[rare_weights > 0].sum() <= 2 * np.count_nonzero(rare_mask) else None


def _number_patterns(hasher: RowHasher, row_count: int) -> np.ndarray:
    """Number the distinct rows in order of first appearance, so that no result depends on the hash function."""
    from pandas import factorize

    return factorize(hasher(np.arange(row_count)))[0]
