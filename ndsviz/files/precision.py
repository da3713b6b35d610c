"""Columns at the precision that an `Encoder` of pickle format 1 was fitted on."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ndsviz.files.frame import MAX_EXACT_INTEGER, Column


def reduce_precision(column: Column, is_category: bool) -> Column:
    """Return a data frame's `column` with whole seconds, large negative integers as floats, and 12-digit categories."""
    if column.timestamps is not None:
        seconds = column.timestamps.cast(pa.timestamp("s"), safe=False).cast(pa.int64())
        return Column("date", seconds.to_numpy(zero_copy_only=False) / 86_400)
    if column.levels is not None and not column.verbatim:
        column = _convert_negative_integers(column)
    if column.kind == "number" and is_category:
        distinct_values, indices = np.unique(column.values, return_inverse=True)
        return Column("number", np.array([float(f"{value:.12g}") for value in distinct_values])[indices])
    return column


def _convert_negative_integers(column: Column) -> Column:
    """Return `column` as numbers if it is text only because it has integers below -`MAX_EXACT_INTEGER`."""
    if not pc.all(pc.match_substring_regex(column.levels, r"^(-?\d+(\.\d+)?)?$")).as_py():
        return column
    assert column.levels is not None
    level_values = np.array([float(level or "nan") for level in column.levels.to_pylist()])
    if not (level_values <= -MAX_EXACT_INTEGER).any() or (level_values > MAX_EXACT_INTEGER).any():
        return column
    indices = np.nan_to_num(column.values, nan=-1).astype(np.intp)
    return Column("number", np.append(level_values, np.nan)[indices])
