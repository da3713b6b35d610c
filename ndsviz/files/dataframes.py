"""A pandas or polars data frame as typed columns, row for row. Its types are trusted: only files are guessed at."""

from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ndsviz.errors import Problem
from ndsviz.files.cells import GAPS, fold, interpret
from ndsviz.files.frame import Column, Frame
from ndsviz.files.hints import Hints
from ndsviz.words import quoted

_LOADERS = ("toPandas", "collect", "compute", "fetchdf")  # of Spark, polars, Dask and DuckDB


def require_loaded(name: str, data: Any) -> None:
    """Nothing is loaded unasked, as a lazy table may be far larger than the memory."""
    if method := next((each for each in _LOADERS if hasattr(type(data), each)), None):
        raise Problem(
            f"{name} is a lazy {type(data).__name__}. Pass {name}.{method}() to load it. If it is too large, load "
            "every positive and a share of the negatives, and give that share as kept=."
        )


def column_of(values: Any) -> Column:
    """Categories stay categories even if they are numbers, and what Arrow cannot hold is taken as its text."""
    try:
        cells = values.to_arrow() if hasattr(values, "to_arrow") else pa.array(values, from_pandas=True)
        cells = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
        if pa.types.is_duration(cells.type):
            cells = cells.cast(pa.int64()).cast(pa.float64(), safe=False)
        textual = any(kind in str(cells.type) for kind in ("string", "binary", "dictionary"))
        return _levels(cells) if textual else interpret(cells, "point", Hints())
    except (pa.ArrowException, OverflowError):
        return _levels(pa.array([None if _missing(each) else str(each) for each in values], pa.string()))


def as_categories(column: Column, fold_case: bool) -> Column:
    """Whatever its kind. Numbers are spelled so that 7 is the same level in a column that a null made floats."""
    if column.levels is not None and not fold_case:
        return column
    distinct, codes = np.unique(column.values, return_inverse=True)
    texts = [column.spell(each) for each in distinct]
    if fold_case:  # NA may be a region, and if it is not, it serves as well as a level of its own
        texts = fold(pa.array(texts, pa.string())).to_pylist()
        texts = ["" if each in GAPS and each != "na" else each for each in texts]
    return _levels(pa.array([each or None for each in texts], pa.string()).take(codes))


def _missing(value: Any) -> bool:
    return value is None or (isinstance(value, float) and np.isnan(value))


def _levels(cells: pa.Array) -> Column:
    """Each distinct value is a level, in sorted order. Only nulls are missing."""
    coded = cells if pa.types.is_dictionary(cells.type) else pc.dictionary_encode(cells)
    texts = coded.dictionary
    if not (strings := "string" in str(texts.type)):
        texts = pa.array(map(str, texts.to_pylist()), pa.string())
    order = pc.sort_indices(texts := texts.cast(pa.string())).to_numpy()
    places = np.r_[np.argsort(order), np.nan]
    codes = coded.indices.cast(pa.int64()).fill_null(len(texts)).to_numpy()
    return Column("text", places[codes], texts.take(order), verbatim=strings)


def frame_of(data: Any) -> Frame:
    """Of a data frame, a mapping of names to columns, or a single column."""
    if not (hasattr(data, "columns") or isinstance(data, dict)):
        data = {getattr(data, "name", None) or "segment": data}
    names = list(getattr(data, "columns", data))
    if repeated := [name for name, count in Counter(map(str, names)).items() if count > 1]:
        raise Problem(f"More than one column is called {quoted(repeated[0])}. Rename or drop the others.")
    return Frame({str(name): column_of(data[name]) for name in names})


def parsed(column: Column) -> Column:
    """A column that must be numbers or dates. If it holds them as text, they are read as a file's would be."""
    if column.levels is None:
        return column
    missing = np.isnan(column.values)
    codes = pa.array(np.where(missing, 0, column.values).astype(np.int32), mask=missing)
    return interpret(pa.DictionaryArray.from_arrays(codes, column.levels), None, Hints())
