"""Copy a file with one more column, leaving every original cell as it was. Text and Parquet are streamed."""

import codecs
import csv
import gzip
import io
import zipfile
from contextlib import ExitStack
from typing import BinaryIO, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ndsviz.errors import Problem
from ndsviz.files import delimited, layout, opening, text
from ndsviz.files.addition import Addition, Block, Compute
from ndsviz.files.csv_records import read_records
from ndsviz.files.hints import Hints
from ndsviz.words import quoted

_BLOCK = 2**22  # characters of text at a time


def append(
    source: BinaryIO, target: BinaryIO, hints: Hints, addition: Addition, zipped: bool, unzip: bool
) -> tuple[str, str | None]:
    """Returns the names of the new column and, in a workbook, of its sheet."""
    kind = opening.kind_of(source)
    if kind == "old excel":
        raise Problem("A column cannot be added to an .xls file. Save it as .xlsx or CSV first.")
    if kind == "parquet":
        from ndsviz.files import parquet

        return parquet.copy_with_column(source, target, addition), None
    if kind == "excel":
        return _workbook(source, target, hints, addition)
    with ExitStack() as stack:
        if zipped:
            target = cast(BinaryIO, stack.enter_context(gzip.GzipFile("", "wb", 1, target)))
        elif kind == "zip" and not unzip:
            name = opening.only_member(stack.enter_context(zipfile.ZipFile(source)))
            archive = stack.enter_context(zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1))
            target = cast(BinaryIO, stack.enter_context(archive.open(name, "w", force_zip64=True)))
        return _text(
            stack.enter_context(text.opened(source, kind, hints, _BLOCK, copying=True)), target, addition
        ), None


def _workbook(source: BinaryIO, target: BinaryIO, hints: Hints, addition: Addition) -> tuple[str, str]:
    from ndsviz.files import workbook, xlsx

    sheet = workbook.open_sheet(source, hints)
    found = sheet.layout
    names, new = addition.resolve(found.names)
    for name in names:
        if doubt := sheet.doubt(name):
            raise Problem(f"Column {quoted(name)}: {doubt}")
    cells = [sheet.cells(name) for name in names]
    values = addition.compute(Block(cells, found.mark, lambda at: f"row {found.start + at + 1:,}"))
    added: dict[int, float | str] = {
        found.start + at: value for at, value in enumerate(values.tolist()) if value == value
    }
    if found.header is not None:
        added[found.header] = new
    xlsx.copy_with_column(source, target, sheet.name, sheet.free_place(), added)
    return new, sheet.name


def _text(source: text.Text, target: BinaryIO, addition: Addition) -> str:
    found, above = source.layout, list(source.above)
    names, new = addition.resolve(found.names)
    if found.header is not None:
        name = io.StringIO()
        csv.writer(name, delimiter=found.separator).writerow([new])
        width = len(next(read_records([above[found.header]], found.separator))) + found.row_names
        above[found.header] = _extended(above[found.header], width, name.getvalue()[:-2], found)
    encode = codecs.getincrementalencoder(source.encoding)("surrogateescape").encode
    target.write(encode(source.mark + "".join(above)))
    for line, block in source.blocks:
        target.write(encode(_with_column(block, found, names, line, addition.compute)))
    target.write(encode("", True))
    return new


def _with_column(block: str, found: layout.Layout, names: list[str], line: int, compute: Compute) -> str:
    end = "\r\n" if "\r\n" in block[:65_536] else "\n" if "\n" in block else "\r"
    table, _ = delimited.even_rows(block, found, list(dict.fromkeys(names)))
    body = block.removesuffix(end)
    lines = pc.split_pattern(pa.array([body.encode(errors="surrogatepass")]), end.encode()).values
    if table is not None and len(table) == len(lines) and (end != "\n" or "\r" not in block):
        cells = [table[name].combine_chunks() for name in names]
        added = _spelled(compute(Block(cells, found.mark, lambda at: f"line {line + at + 1:,}")), found)
        joined = pc.binary_join_element_wise(lines, added.cast(pa.binary()), found.separator.encode())
        whole = pc.binary_join(pa.ListArray.from_arrays([0, len(joined)], joined), end.encode())[0].as_py()
        return whole.decode(errors="surrogatepass") + block[len(body) :]

    # Blank lines, short rows or cells with line breaks: records and lines no longer pair up.
    records = list(delimited.checked(block, found, line))
    cells = [
        pa.array(["".join(row[at : at + 1]).encode(errors="replace") for _, row in records], pa.string())
        for at in map(found.names.index, names)
    ]
    added = _spelled(compute(Block(cells, found.mark, lambda at: f"line {records[at][0]:,}")), found)
    texts, parts, start = list(io.StringIO(block, newline="")), [], 0
    for (last, row), cell in zip(records, added.to_pylist(), strict=True):
        record, start = "".join(texts[start : last - line]), last - line
        parts.append(_extended(record, len(row), cell, found) if row else record)
    return "".join(parts)


def _extended(record: str, width: int, cell: str, found: layout.Layout) -> str:
    body = record.rstrip("\r\n")
    end = record[len(body) :]
    if found.separator == " ":
        return f"{body.rstrip()} {cell or 'NA'}{end}"
    for _ in range(width - len(found.names)):  # empty cells past the last column
        body = body[: body.rindex(found.separator)]
    return body + found.separator * max(len(found.names) - width + 1, 1) + cell + end


def _spelled(values: np.ndarray, found: layout.Layout) -> pa.Array:
    cells = pc.cast(pa.array(values, from_pandas=True), pa.string())
    if found.mark == "comma":
        cells = pc.replace_substring(cells, ".", ",")
        if found.separator == ",":
            cells = pc.binary_join_element_wise('"', cells, '"', "")
    return cells.fill_null("")
