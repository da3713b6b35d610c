"""The rows of delimited text, once its layout is known."""

import io
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from ndsviz.errors import Problem
from ndsviz.files.cells import BLANKS, is_number
from ndsviz.files.csv_records import CsvError, read_records
from ndsviz.files.hints import override
from ndsviz.files.layout import HEAD_BYTES, Layout


def count_lines(text: str) -> int:
    data = np.frombuffer(text.encode(errors="replace"), np.uint8)  # four times as fast as `str.count`
    return int(np.count_nonzero(data == ord("\n"))) or text.count("\r")


def rows_above(head: str, found: Layout) -> list[str]:
    """The title and header rows, exactly as they are written."""
    lines = io.StringIO(head, newline="")
    ends = [lines.tell() for _ in islice(read_records(lines, found.separator), found.start)]
    return [head[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def even_rows(
    body: str, found: Layout, only: Sequence[str] = (), types: Mapping[str, pa.DataType] | None = None
) -> tuple[pa.Table | None, int]:
    """Read with Arrow, many times as fast as `checked`, if every row of data has all its cells.

    Also gives the number of remarks: lines with one cell that is no number, such as a footnote. Cells are text
    unless `types` says otherwise, and all of that column's cells fit.
    """
    remarks = []

    def irregular(row: Any) -> str:
        content = row.text.strip(found.separator + ' \t"')
        if content and (row.actual_columns > 1 or is_number(content)):
            return "error"
        remarks.append(bool(content))
        return "skip"

    quotes = body.count('"') if '"' in body else 0
    # Arrow knows no padding before a quote, and lets an unclosed one swallow the lines after it.
    if found.separator == " " or quotes % 2 or (quotes and f'{found.separator} "' in body[:HEAD_BYTES]):
        return None, 0
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(body.encode(errors="replace")),
            arrow_csv.ReadOptions(column_names=found.names, block_size=2**20),
            arrow_csv.ParseOptions(
                delimiter=found.separator, newlines_in_values=bool(quotes), invalid_row_handler=irregular
            ),
            arrow_csv.ConvertOptions(
                column_types={**dict.fromkeys(found.names, pa.string()), **(types or {})},
                include_columns=only,
                null_values=BLANKS,
            ),
        )
    except pa.ArrowInvalid:
        return even_rows(body, found, only) if types else (None, 0)
    return table, sum(remarks)


def checked(body: str, found: Layout, lines_above: int) -> Iterator[tuple[int, list[str]]]:
    """Each record's cells, with the number of its last line. Blank lines and remarks have no cells."""
    width, line = len(found.names), lines_above
    lines: Iterator[str] = io.StringIO(body, newline="")
    # An extra last line shows whether a quote is still open at the end: if so, it is swallowed.
    reader = read_records(chain(lines, ["\n"]), found.separator)
    try:
        row = next(reader)
        while True:
            first, line = line + 1, lines_above + reader.line_num
            following = next(reader, None)
            if following is None:
                break
            if len(row) != width:
                if "".join(row[width:]).strip():
                    raise Problem(
                        f"Line {first:,} has {len(row)} cells where the table has {width}. "
                        f"Put quotes around cells that contain the separator, or set {override('separator')}."
                    )
                content = "".join(row).strip()
                row = row if content and (len(row) > 1 or is_number(content)) else []
            yield line, row
            row = following
    except CsvError as error:
        raise Problem(f"The text cannot be read after line {line:,}: {error}.") from None
    if row:
        raise Problem(f"A quote opens in line {first:,} and never closes.")
