"""Where the table is in a file: its separator, its header, and the row where the data starts."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from ndsviz.errors import Problem
from ndsviz.files.cells import GAPS, NUMBER_GAPS, decimal_mark, is_value
from ndsviz.files.csv_records import read_records
from ndsviz.files.hints import SEPARATORS, Hints, override
from ndsviz.files.opening import require_size

HEAD_ROWS = 200
HEAD_BYTES = 2**21

_TWO = re.compile(r"\d \d{1,2}(?!\d)")  # numbers, as a space between thousands has three digits after it

Row = Sequence[str]


@dataclass(frozen=True)
class Layout:
    names: tuple[str, ...]
    header: int | None  # rows are counted from 0, empty ones included
    start: int
    mark: str | None  # the decimal mark, if the first rows show it
    separator: str = ""
    unnamed: tuple[str, ...] = ()  # columns for which the header has no name
    row_names: bool = False  # the header starts at the second column, as R writes it

    @property
    def notes(self) -> list[str]:
        notes = [f"{name}-separated" for name, sign in SEPARATORS.items() if sign == self.separator]
        notes.append("no header" if self.header is None else f"header in row {self.header + 1}")
        if self.row_names:
            notes.append("row names in the first column")
        if self.mark == "comma":
            notes.append("decimal commas")
        return notes


def of_text(head: str, hints: Hints) -> Layout:
    def rows(separator: str) -> list[Row]:
        lines: Iterator[str] = io.StringIO(head, newline="")
        if separator == " ":
            lines = (line.strip() + "\n" for line in lines)
        return list(islice(read_records(lines, separator), HEAD_ROWS))

    def merit(separator: str) -> tuple[float, float]:
        """First, the same number of cells in each row. Then, cells that are clean of the other separators."""
        filled = [row for row in rows(separator) if _filled(row)]
        width = _width(filled)
        if width < 2:
            return 0, 0
        body = [row for row in filled if len(row) > 1]
        even = [row for row in filled if len(row) == width]
        clean = sum(is_value(cell) or not set(cell) & set(";\t|,") for row in even[:20] for cell in row)
        # A single column of decimal commas, or of 1 000s, splits evenly too, but under a header of one cell.
        joined = [separator.join(row) for row in even]
        if width == 2 and len(filled[0]) == 1 and all(is_value(each) and not _TWO.search(each) for each in joined):
            return 0, 0
        return round(len(even) / len(body), 1) - (separator == " ") / 2, clean / (width * len(even[:20]))

    separator = SEPARATORS.get(hints.separator) or max(";\t|, ", key=merit)
    if hints.separator == "auto" and "," not in head and not any(merit(separator)):
        separator = ","  # one column, so this only matters to a column that is added
    return of_rows(rows(separator), hints, separator)


def of_rows(rows: Sequence[Row], hints: Hints, separator: str = "") -> Layout:
    filled = [at for at, row in enumerate(rows) if _filled(row)]
    if not filled:
        raise Problem("The file is empty.")
    width = _width([rows[at] for at in filled])
    if isinstance(hints.header, int):
        if hints.header > len(rows):
            raise Problem(f"The header cannot be in row {hints.header}: the file has {len(rows)} rows.")
        headers, start = [hints.header - 1] if hints.header else [], hints.header
    else:
        headers, start = _find_header(rows, filled, width)
    # The lowest header row names the columns, unless it only adds units to some of them.
    headers.sort(key=lambda at: (_names_all(rows[at], width) or len(_filled(rows[at])) / (width + 1), at), reverse=True)
    row_names = bool(headers) and _has_row_names(rows[headers[0]], rows[start:], width)
    titles = [["", *rows[at]] if row_names else rows[at] for at in headers]
    width = max([width, *map(len, titles)])
    require_size(0, width)
    names: list[str] = []
    unnamed = []
    for place in range(width):
        given = next(filter(None, (" ".join(cell.split()) for row in titles for cell in row[place : place + 1])), "")
        name = base = given or f"column_{place + 1}"
        copies = 1
        while name in names:
            copies += 1
            name = f"{base} ({copies})"
        names.append(name)
        if headers and not given:
            unnamed.append(name)
    mark = hints.mark(decimal_mark(cell for row in rows[start:] for cell in row))
    mark = mark or ("point" if separator == "," else None)
    return Layout(tuple(names), headers[0] if headers else None, start, mark, separator, tuple(unnamed), row_names)


def _has_row_names(header: Row, body: Sequence[Row], width: int) -> bool:
    full = [row for row in body if len(row) == width and _filled(row)]
    if len(header) != width - 1 or not any(row[-1].strip() for row in full):
        return False
    if len({row[0] for row in full}) < len(full):
        raise Problem(
            f"The header is one name short of the rows' {width} cells, and the first column repeats, so it does not "
            f"hold row names. Add the missing name, or set {override('separator')}."
        )
    return True


def _find_header(rows: Sequence[Row], filled: list[int], width: int) -> tuple[list[int], int]:
    usual = sorted(len(_filled(rows[at])) for at in filled)[len(filled) // 2]

    def title(at: int) -> bool:
        return len(_filled(rows[at])) < min(2, usual) or (len(rows[at]) < width - 1 and len(rows[at]) * 2 <= width)

    table = [at for at in filled if not title(at)] or filled
    body = [rows[at] for at in table[len(table) // 2 :]]
    numeric = [place for place in range(width) if _mostly_values(_cells(body, place))]

    def worded(at: int) -> int:
        return sum(not is_value(cell) for place in numeric for cell in _cells([rows[at]], place))

    def data(at: int) -> bool:
        values = sum(is_value(cell) for place in numeric for cell in _cells([rows[at]], place))
        if values and at != table[0] and _recurs(rows, at):  # a stray word among its numbers makes it no header
            return True
        # Lines such as "Year,2024" above a wide table are part of its title.
        return values > worded(at) and len(_filled(rows[at])) * 2 > usual

    first = table[0]
    start = next((at for at in table[:50] if data(at)), first) if numeric else first
    # A row with every number missing is still data if its other cells are values that recur below.
    above = [at for at in table if at < start and (worded(at) or not _recurs(rows, at))]
    while len(above) > 1 and _is_all_missing(rows[above[-1]]):
        above.pop()
    if above:
        return above[-2:], above[-1] + 1
    if (not _recurs(rows, first) and (worded(first) or not numeric)) or _counted(rows[first], rows[first + 1 :]):
        return [first], first + 1
    # R's header for a single column, after its row names, looks like a title.
    if width == 2 and first == 1 and len(rows[0]) == 1 and len({rows[at][0] for at in table}) == len(table):
        return [0], 1
    return [], first


def _is_all_missing(row: Row) -> bool:
    """Return whether every cell is empty or a missing-value marker such as NA."""
    return all(cell.strip().lower() in GAPS for cell in row)


def _counted(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row is the 0, 1, … with which pandas names columns. A 0 and a 1 are data if such cells follow."""
    cells = _filled(row)
    if cells != [str(place) for place in range(len(cells))]:
        return False
    whole = any(cell.lstrip("-").isdecimal() for place in range(2) for cell in _cells(below, place))
    return len(row) > 2 or (len(cells) == 2 and bool(below) and not whole)


def _recurs(rows: Sequence[Row], at: int) -> bool:
    """Whether a word of this row stands in the same column further down."""
    return any(
        not is_value(cell) and cell in _cells(rows[at + 1 :], place)
        for place in range(len(rows[at]))
        for cell in _cells([rows[at]], place)
    )


def _cells(rows: Iterable[Row], place: int) -> list[str]:
    cells = (row[place].strip().lower() for row in rows if place < len(row))
    return [cell for cell in cells if cell not in NUMBER_GAPS]


def _mostly_values(cells: list[str]) -> bool:
    return sum(map(is_value, cells[:30])) * 2 > len(cells[:30])


def _filled(row: Row) -> list[str]:
    return [cell for cell in row if cell.strip()]


def _names_all(row: Row, width: int) -> bool:
    cells = _filled(row)
    units = all(cell.strip()[0] in "([" for cell in cells)
    return len(set(cells)) == width and not units


def _width(rows: Sequence[Row]) -> int:
    counts = Counter(map(len, rows))
    return max(counts, key=lambda width: (counts[width], width), default=0)
