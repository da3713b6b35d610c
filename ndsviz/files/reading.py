"""A whole file as typed columns. Nothing is written to disk."""

import io
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from ndsviz.errors import Problem
from ndsviz.files import delimited, layout, opening, text
from ndsviz.files.blank_rows import find_blank_rows
from ndsviz.files.cells import interpret, plain_numbers
from ndsviz.files.frame import Column, Frame, find_name
from ndsviz.files.hints import Hints
from ndsviz.files.workbook import open_sheet
from ndsviz.words import listing, plural, quoted

_BLOCK = 2**23  # characters of text at a time
_LONG = 40  # bytes a cell, above which a column's repeated texts are held only once


def read_path(path: Path, hints: Hints | None = None) -> Frame:
    with path.open("rb") as stream:
        return read_stream(stream, hints) if stream.seekable() else read(stream.read(), hints)


def read(data: bytes, hints: Hints | None = None) -> Frame:
    return read_stream(io.BytesIO(data), hints)


def read_stream(stream: BinaryIO, hints: Hints | None = None) -> Frame:
    opening.require_unpacked(size := stream.seek(0, io.SEEK_END))
    stream.seek(0)
    hints, kind = hints or Hints(), opening.kind_of(stream)
    if kind == "parquet":
        return _parquet(stream, size, hints)
    if kind in ("excel", "old excel"):
        return _workbook(stream, hints)
    return _text(stream, kind, size, hints)


def _columns(
    names: Sequence[str], cells: Callable[[str], pa.Array], mark: str | None, hints: Hints, unnamed: Iterable[str] = ()
) -> dict[str, Column]:
    """One at a time, so that the cells of only one are held twice."""
    texts = {find_name(names, name) for name in hints.text}
    columns = {}
    for name in names:
        columns[name] = interpret(cells(name), mark, hints, as_text=name in texts)
        pa.default_memory_pool().release_unused()
    return columns | {name: replace(columns[name], unnamed=True) for name in unnamed}


def _drop_empty_columns(columns: dict[str, Column]) -> dict[str, Column]:
    """Drop the columns that have neither a name nor a value, and raise `Problem` if no cell remains."""
    for name, column in list(columns.items()):
        if name.startswith("column_") and not column.stray and column.gaps == len(column.values):
            del columns[name]
    if not any(len(column.values) for column in columns.values()):
        raise Problem("The file has a header but no rows of data.")
    return columns


def _parquet(stream: BinaryIO, size: int, hints: Hints) -> Frame:
    from ndsviz.files.parquet import Reader

    file = Reader(stream, size)
    notes = ["Parquet"]
    if file.skipped:
        notes.append(f"lists and binary data left out: {listing(map(quoted, file.skipped))}")
    return Frame(_drop_empty_columns(_columns(file.names, file.cells, None, hints)), tuple(notes), (), hints)


def _workbook(stream: BinaryIO, hints: Hints) -> Frame:
    sheet = open_sheet(stream, hints)
    found = sheet.layout
    columns = _columns(found.names, sheet.cells, found.mark, hints, found.unnamed)
    columns = {name: replace(column, doubt=sheet.doubt(name) or column.doubt) for name, column in columns.items()}
    notes = f"Excel sheet {quoted(sheet.name)} of {len(sheet.others)}", *found.notes
    is_blank = sheet.find_blank_rows()
    if is_blank.any():
        columns = {name: column.only(~is_blank) for name, column in columns.items()}
    return Frame(_drop_empty_columns(columns), notes, sheet.others, hints)


def _text(stream: BinaryIO, kind: opening.Kind, packed: int, hints: Hints) -> Frame:
    """Each block's cells are made small at once. Numbers that later turn out not to be plain are read again."""
    with text.opened(stream, kind, hints, _BLOCK) as source:
        found, remarks, store = source.layout, 0, _Store(packed)
        texts = {find_name(found.names, name) for name in hints.text}
        plain = set() if found.mark == "comma" else set(found.names) - texts
        again = set()
        for table, skipped in _tables(source, store.types):
            remarks += skipped
            for name in found.names:
                cells = table[name].combine_chunks()
                if name in plain and (values := plain_numbers(cells, not store.parts[name])) is not None:
                    store.parts[name].append(values)
                    continue
                if name in plain and store.parts[name]:
                    del store.parts[name]
                    again.add(name)
                plain.discard(name)
                if name not in again:
                    store.add(name, cells)
    if again:
        stream.seek(0)
        with text.opened(stream, kind, replace(hints, encoding=source.encoding), _BLOCK) as second:
            for table, _ in _tables(second, dict):
                for name in again:
                    store.add(name, table[name].combine_chunks())

    notes = [source.note, *found.notes]
    if remarks:
        notes.append(f"{plural(remarks, 'line')} of remarks skipped")
    columns = _columns(found.names, store.pop, found.mark, hints, found.unnamed)
    columns |= {name: replace(columns[name], convention="point") for name in plain}
    return Frame(_drop_empty_columns(columns), tuple(notes), (), hints)


def _tables(source: text.Text, types: Callable[[], dict[str, pa.DataType]]) -> Iterator[tuple[pa.Table, int]]:
    """Each block's cells, and the number of its remarks."""
    found, rows, size = source.layout, 0, 0
    for line, block in source.blocks:
        opening.require_unpacked(size := size + len(block))
        opening.require_size(rows + delimited.count_lines(block), len(found.names))
        table, skipped = delimited.even_rows(block, found, types=types())
        if table is None:
            table = _uneven_rows(block, found, line)
        table = _drop_blank_rows(table, block, found)
        rows += len(table)
        yield table, skipped


def _drop_blank_rows(table: pa.Table, block: str, table_layout: layout.Layout) -> pa.Table:
    """Drop the rows of `table`, parsed from `block`, that have no text. A row of NA cells is data."""
    is_single_column = table.num_columns == 1
    is_blank = find_blank_rows(table, is_single_column)
    if not is_blank.any():
        return table
    numeric_names = [field.name for field in table.schema if field.type == pa.float64()]
    if numeric_names:
        # A numeric column has a null for both NA and an empty cell, so its text decides.
        text_table, _ = delimited.even_rows(block, table_layout, numeric_names)
        is_blank &= find_blank_rows(text_table, is_single_column)
    return table.filter(~is_blank)


class _Store:
    """The columns so far. Texts that are long or that repeat are held once for each block."""

    def __init__(self, packed: int) -> None:
        self.parts: defaultdict[str, list[pa.Array]] = defaultdict(list)
        self._packed, self._texts = packed, 0

    def types(self) -> dict[str, pa.DataType]:
        """Those of the last block, as which Arrow can read the next one straight away."""
        return {name: parts[-1].type for name, parts in self.parts.items() if parts}

    def add(self, name: str, cells: pa.Array) -> None:
        if cells.type == pa.string() and (
            cells.nbytes > _LONG * len(cells) or pc.count_distinct(cells[:2_000]).as_py() < 1_000
        ):
            cells = cells.dictionary_encode()
        if pa.types.is_dictionary(cells.type) and cells.dictionary.nbytes > _LONG * len(cells.dictionary):
            self._texts += cells.dictionary.nbytes
            opening.require_texts(self._texts, self._packed)
        self.parts[name].append(cells)

    def pop(self, name: str) -> pa.Array:
        parts = self.parts.pop(name, None) or [pa.array([], pa.string())]
        if any(pa.types.is_dictionary(part.type) for part in parts):
            parts = [part.dictionary_encode() for part in parts]
        return pa.concat_arrays(parts)


def _uneven_rows(body: str, found: layout.Layout, lines_above: int) -> pa.Table:
    blank = [""] * len(found.names)
    rows = ((row + blank)[: len(blank)] for _, row in delimited.checked(body, found, lines_above) if row)
    schema = pa.schema((name, pa.string()) for name in found.names)
    batches = []
    while chunk := list(islice(rows, 20_000)):
        batches.append(pa.record_batch(list(zip(*chunk, strict=True)), schema))
    return pa.Table.from_batches(batches, schema)
