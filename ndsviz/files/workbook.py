"""One sheet of an Excel workbook."""

import zipfile
import zlib
from dataclasses import dataclass
from decimal import Decimal
from itertools import count
from typing import Any, BinaryIO
from xml.etree.ElementTree import ParseError

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from ndsviz.errors import Problem
from ndsviz.files import layout, xlsx
from ndsviz.files.frame import Doubt
from ndsviz.files.hints import Hints
from ndsviz.files.opening import kind_of, require_size, require_texts
from ndsviz.words import listing, quoted


class _Unsolved:
    """A formula whose result was never stored."""

    value = "="


@dataclass(frozen=True)
class Sheet:
    name: str
    others: tuple[str, ...]  # every sheet's name
    layout: layout.Layout
    rows: list[list[Any]]  # from the sheet's first

    def _column(self, name: str) -> list[Any]:
        place = self.layout.names.index(name)
        return [row[place] for row in self.rows[self.layout.start :]]

    def cells(self, name: str) -> pa.Array:
        cells = self._column(name)
        if all(type(cell) in (int, float) or cell == "" for cell in cells):
            return pa.array([None if cell == "" else cell for cell in cells], pa.float64())
        texts: dict[str, int] = {}
        codes = [texts.setdefault(_spelled(cell), len(texts)) for cell in cells]
        return pa.DictionaryArray.from_arrays(pa.array(codes, pa.int32()), pa.array(list(texts), pa.string()))

    def find_blank_rows(self) -> np.ndarray:
        """Return a mask of the data rows that have no text in any column of the table."""
        column_count = len(self.layout.names)
        return np.array([_is_blank(row[:column_count]) for row in self.rows[self.layout.start :]], dtype=bool)

    def doubt(self, name: str) -> Doubt | None:
        for row, cell in enumerate(self._column(name), self.layout.start + 1):
            if type(cell) is CellError:
                return Doubt(f"row {row:,} holds the error {cell.value}. Mend it, or empty the cell.")
            if type(cell) is _Unsolved:
                return Doubt(f"row {row:,} holds a formula with no value. Open the workbook in Excel and save it.")
        return None

    def free_place(self) -> int:
        """The first column after the header's last name that is empty all the way down."""
        top = self.layout.start if self.layout.header is None else self.layout.header
        last = max((place for place, cell in enumerate(self.rows[top]) if cell != ""), default=-1)
        return next(
            place for place in count(last + 1) if all(row[place : place + 1] in ([], [""]) for row in self.rows[top:])
        )


def _is_blank(row: list[Any]) -> bool:
    return all(isinstance(cell, str) and not cell.strip() for cell in row)


def _spelled(cell: Any) -> str:
    if isinstance(cell, CellError | _Unsolved):
        return cell.value
    if not isinstance(cell, float):
        return str(cell)
    # The exponent keeps 1.234 from looking like a thousand in a column whose text cells use decimal commas.
    return str(int(cell)) if cell.is_integer() else f"{cell:.16e}"


def _as_percent(value: float) -> str:
    """As the cell shows it, with every digit, and with no mark that could be taken for thousands."""
    text = f"{Decimal(repr(value)).scaleb(2):f}"
    return f"{text}0%" if text[-4:-3] == "." else f"{text}%"


def open_sheet(stream: BinaryIO, hints: Hints) -> Sheet:
    try:
        name, others, rows = _load(stream, hints)
    except (CalamineError, zipfile.BadZipFile, zlib.error, ParseError, LookupError, RuntimeError):
        raise Problem("This is not a workbook that can be read. It may be damaged, or have a password.") from None
    # An error's text is no number, and would make a first row of data look like a header.
    head = [
        ["0" if isinstance(cell, CellError | _Unsolved) else _spelled(cell) for cell in row]
        for row in rows[: layout.HEAD_ROWS]
    ]
    return Sheet(name, others, layout.of_rows(head, hints), rows)


def _load(stream: BinaryIO, hints: Hints) -> tuple[str, tuple[str, ...], list[list[Any]]]:
    surveys = xlsx.survey(stream) if kind_of(stream) == "excel" else {}
    book = CalamineWorkbook.from_filelike(stream)
    names = book.sheet_names
    if hints.sheet is None:
        wanted = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible] or names
    elif not (wanted := [name for name in names if name.casefold() == hints.sheet.casefold()]):
        raise Problem(f"There is no sheet {quoted(hints.sheet)}. The sheets are {listing(map(quoted, names))}.")

    def cells(name: str) -> int:
        if surveys:
            return surveys[name].cells
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        return sheet.height * sheet.width

    name = max(wanted, key=cells)
    survey = surveys.get(name, xlsx.Survey())
    # Before loading, which allocates the whole rectangle and a copy of a shared text for each cell that uses it.
    require_size(survey.rows, survey.columns)
    require_texts(survey.texts)
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    require_size(sheet.height, sheet.width)
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    if survey.unsolved:
        rows += [[] for _ in range(survey.rows - len(rows))]
        for row in rows:
            row += [""] * (survey.columns - len(row))
    for at, place in survey.unsolved:
        rows[at][place] = _Unsolved()
    for at, place in survey.percent:
        if type(value := rows[at][place]) in (int, float):
            rows[at][place] = _as_percent(value)
    return name, tuple(names), rows
