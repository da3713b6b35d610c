"""A file as a pandas data frame, for code that must see the rows that a study saw."""

import warnings
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from ndsviz.files.frame import Column, Frame
from ndsviz.files.hints import Hints
from ndsviz.files.reading import read_path
from ndsviz.options import non_defaults, options_of
from ndsviz.words import quoted

if TYPE_CHECKING:
    import pandas as pd


def read_table(
    path: str | Path,
    *,
    separator: str = "auto",
    encoding: str = "auto",
    decimal: str = "auto",
    dates: str = "auto",
    header: int | str = "auto",
    sheet: str | None = None,
    text: Sequence[str] = (),
) -> "pd.DataFrame":
    """Read a file exactly as the dashboard and the commands do.

    Parameters
    ----------
    path : str or Path
        Delimited text, Excel or Parquet.
    separator : {"auto", "comma", "semicolon", "tab", "pipe", "space"}, default="auto"
        What stands between cells.
    encoding : str, default="auto"
        Any codec that Python knows.
    decimal : {"auto", "point", "comma"}, default="auto"
        The decimal mark; the other one is then a thousands mark.
    dates : {"auto", "day-first", "month-first"}, default="auto"
        How to read a date such as 01/02/2024.
    header : int or "auto", default="auto"
        The row that holds the column names, counted from 1; 0 if there is none.
    sheet : str, optional
        Of a workbook. By default the visible one with the most cells.
    text : sequence of str, default=()
        Columns that are categories even if they look like numbers.

    Returns
    -------
    pandas.DataFrame
        Numbers, dates and texts. Missing values are nulls, and each category has one spelling. A column that can be
        read in two ways is left out, with a warning that names the keyword to set.
    """
    given = {"separator": separator, "encoding": encoding, "decimal": decimal, "dates": dates, "header": header}
    checked = {name: options_of(Hints)[name].parse(name, value) for name, value in given.items()}
    names = (text,) if isinstance(text, str) else tuple(text)
    columns = {}
    for name, column in read_path(Path(path), Hints(sheet=sheet, text=names, **checked)).columns.items():
        if column.doubt:
            warnings.warn(f"{quoted(name)} is left out: {column.doubt}", stacklevel=2)
        else:
            columns[name] = _cells(column)
    return pa.table(columns).to_pandas()


def _cells(column: Column) -> pa.Array:
    if column.levels is not None:
        return column.levels.take(pa.array(column.values, pa.int32(), from_pandas=True))
    if column.timestamps is not None:
        return column.timestamps
    if column.kind == "date":
        return pa.array(np.round(column.values * 86_400), pa.int64(), from_pandas=True).cast(pa.timestamp("s"))
    return pa.array(column.values, from_pandas=True)


def settled_keywords(frame: Frame, used: Collection[str], texts: Collection[str]) -> dict[str, Any]:
    """The arguments with which `read_table` reads these columns as the frame has them, and `texts` as text.

    They include what was found out about the columns, which a file of a few new rows might not show.
    """
    assert frame.hints
    conventions = {frame.columns[name].convention for name in used}
    found: dict[str, Any] = {"text": tuple(dict.fromkeys([*frame.hints.text, *texts]))}
    if conventions & {"point", "comma"} == {"comma"}:
        found["decimal"] = "comma"
    if len(orders := conventions & {"day-first", "month-first"}) == 1:
        found["dates"] = orders.pop()
    return non_defaults(replace(frame.hints, **found))
