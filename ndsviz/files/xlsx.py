"""The XML inside an .xlsx workbook: what the reading library does not tell, and adding a column."""

import re
import shutil
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import BinaryIO
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from ndsviz.errors import Problem
from ndsviz.files.opening import require_texts, require_unpacked

_CELL = re.compile(
    rb'<(?:\w+:)?c(?=(?:[^>]*? r="([A-Z]+)(\d+)")?)(?=(?:[^>]*? s="(\d+)")?)(?=(?:[^>]*? t="(\w+)")?)'
    rb"(?: [^>]*)?(?<!/)>\s*(<(?:\w+:)?f\b(?:[^>]*/>|[^<]*</[^>]*>))?\s*(?:<(?:\w+:)?(?:v|(is))\b[^>]*>([^<]*))?"
)
_INLINE = re.compile(rb"<(?:\w+:)?t\b[^>]*>([^<]*)")
_ROW = re.compile(rb'(<((?:\w+:)?)row\b[^>]*? r="(\d+)"[^>]*(?<!/)>)(.*?)</\2row>', re.DOTALL)
_PLACED = re.compile(rb'<(?:\w+:)?c\b[^>]*? r="([A-Z]+)\d+"(?:[^>]*/>|.*?</(?:\w+:)?c>)', re.DOTALL)
_UNNUMBERED = "This workbook does not number its cells, so none can be added. Save it again from Excel."


@dataclass
class Survey:
    """A sheet's cells that hold something. Places are (row, column), from 0."""

    rows: int = 0
    columns: int = 0
    cells: int = 0
    texts: int = 0  # their length, with a shared one counted at each use
    unsolved: list[tuple[int, int]] = field(default_factory=list)  # formulas with no stored value
    percent: list[tuple[int, int]] = field(default_factory=list)


def survey(stream: BinaryIO) -> dict[str, Survey]:
    """By sheet. Empty for other workbooks that are zip archives."""
    with zipfile.ZipFile(stream) as archive:
        require_unpacked(sum(member.file_size for member in archive.infolist()))
        lengths, styles = _shared_lengths(archive), _percent_styles(archive)
        surveys = {name: _survey(archive, path, lengths, styles) for name, path in _sheet_paths(archive).items()}
    stream.seek(0)
    return surveys


def _survey(archive: zipfile.ZipFile, path: str, lengths: list[int], percent_styles: set[bytes]) -> Survey:
    found = Survey()
    for xml in _whole_rows(archive, path):
        found.texts += sum(map(len, _INLINE.findall(xml)))
        for letters, number, style, kind, formula, inline, value in _CELL.findall(xml):
            value = value.strip()
            if not (value or formula or inline):
                continue
            found.cells += 1
            if kind == b"s" and value.isdigit():
                found.texts += lengths[int(value)]
            if number:
                row, column = int(number), _column_number(letters)
                if row > found.rows:
                    found.rows = row
                if column > found.columns:
                    found.columns = column
                if formula and not value and kind != b"str":
                    found.unsolved.append((row - 1, column - 1))
                elif value and style in percent_styles and kind in (b"", b"n"):
                    found.percent.append((row - 1, column - 1))
    return found


@cache
def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))


def _column_letters(number: int) -> bytes:
    """
    >>> [_column_letters(each) for each in (1, 26, 27, 702, 703, 16_384)]
    [b'A', b'Z', b'AA', b'ZZ', b'AAA', b'XFD']
    """
    before, last = divmod(number - 1, 26)
    return (_column_letters(before) if before else b"") + bytes([65 + last])


def _whole_rows(archive: zipfile.ZipFile, path: str) -> Iterator[bytes]:
    with archive.open(path) as member:
        rest = b""
        while block := member.read(2**23):
            rows, end, rest = (rest + block).rpartition(b"row>")
            require_texts(len(rest))
            yield rows + end
        yield rest


def _shared_lengths(archive: zipfile.ZipFile) -> list[int]:
    lengths = []
    if "xl/sharedStrings.xml" in archive.namelist():
        require_texts(archive.getinfo("xl/sharedStrings.xml").file_size)
        with archive.open("xl/sharedStrings.xml") as member:
            for _, element in ElementTree.iterparse(member):
                if element.tag.endswith("}si"):
                    lengths.append(len("".join(element.itertext()).encode()))
                    element.clear()
    return lengths


def _percent_styles(archive: zipfile.ZipFile) -> set[bytes]:
    if "xl/styles.xml" not in archive.namelist():
        return set()
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    formats = {"9", "10"} | {
        each.get("numFmtId")
        for each in styles.iterfind("{*}numFmts/{*}numFmt")
        if "%" in re.sub(r'"[^"]*"|\\.', "", each.get("formatCode", ""))  # a quoted sign is only a label
    }
    return {
        b"%d" % at for at, each in enumerate(styles.iterfind("{*}cellXfs/{*}xf")) if each.get("numFmtId") in formats
    }


def _sheet_paths(archive: zipfile.ZipFile) -> dict[str, str]:
    if "xl/workbook.xml" not in archive.namelist():
        return {}
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {each.get("Id"): each.attrib["Target"] for each in links}
    paths = {}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        for name, link in sheet.items():
            if name.endswith("}id"):
                paths[sheet.attrib["name"]] = targets[link][1:] if targets[link][0] == "/" else f"xl/{targets[link]}"
    return paths


def copy_with_column(source: BinaryIO, target: BinaryIO, sheet: str, place: int, cells: dict[int, float | str]) -> None:
    """Copy a workbook, with `cells` (by row) in one empty column of one sheet. Both are counted from 0.

    Only that sheet's XML is touched. A library that loads and saves a workbook loses its charts and the
    computed values of its formulas, and writes temporary files.
    """
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as new:
        path, waiting = _sheet_paths(old).get(sheet), dict(cells)
        if path is None:
            raise Problem("A column can be added only to an .xlsx workbook. Save this one as .xlsx or CSV first.")
        for name in old.namelist():
            with old.open(name) as member, new.open(name, "w") as copy:
                if name == path:
                    copy.writelines(_with_cells(xml, place + 1, waiting) for xml in _whole_rows(old, path))
                else:
                    shutil.copyfileobj(member, copy)
    if waiting:
        raise Problem(_UNNUMBERED)


def _with_cells(xml: bytes, column: int, waiting: dict[int, float | str]) -> bytes:
    """Takes the cells that it writes out of `waiting`. Empty cells that only have a style make way."""
    letters = _column_letters(column)

    def extend(row: re.Match[bytes]) -> bytes:
        opening, prefix, number, inside = row.groups()
        value = waiting.pop(int(number) - 1, None)
        if value is None:
            return row[0]
        cells = [(_column_number(cell[1]), cell[0]) for cell in _PLACED.finditer(inside)]
        if not cells:
            raise Problem(_UNNUMBERED)
        p = prefix.decode()
        if isinstance(value, str):
            rest = f' t="inlineStr"><{p}is><{p}t>{escape(value)}</{p}t></{p}is>'
        else:
            rest = f"><{p}v>{value!r}</{p}v>"
        added = f'<{p}c r="{letters.decode()}{int(number)}"{rest}</{p}c>'.encode()
        inside = b"".join(cell for _, cell in sorted((dict(cells) | {column: added}).items()))
        return re.sub(rb' spans="[^"]*"', b"", opening) + inside + b"</%srow>" % prefix

    def widen(size: re.Match[bytes]) -> bytes:
        return size[1] + max(size[2], letters, key=_column_number)

    return re.sub(rb'(dimension ref="\w+:)([A-Z]+)', widen, _ROW.sub(extend, xml), count=1)
