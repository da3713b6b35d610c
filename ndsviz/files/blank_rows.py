"""Detection of the rows of delimited text that hold only separators and padding."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ndsviz.files.cells import PADDING


def find_blank_rows(table: pa.Table, is_single_column: bool) -> np.ndarray:
    """Return a mask of the rows in which every cell is null or padding.

    In a file with a single column, an empty cell was written as "" and is a missing value, not a blank row.
    """
    is_blank = np.ones(len(table), dtype=bool)
    # Numeric columns are the cheapest to check, and one without nulls ends the search.
    for column in sorted(table.columns, key=lambda column: column.type != pa.float64()):
        if column.type == pa.float64():
            is_blank &= column.is_null().to_numpy()
        else:
            indices = np.flatnonzero(is_blank)
            texts = column.take(indices).cast(pa.string())
            is_padding = pc.equal(pc.utf8_trim(texts, PADDING), "")
            if is_single_column:
                is_padding = pc.and_(is_padding, pc.not_equal(texts, ""))
            is_blank[indices] = is_padding.to_numpy()
        if not is_blank.any():
            break
    return is_blank
