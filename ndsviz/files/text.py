"""A text file as its layout and blocks of whole rows, decoded alike for reading and for copying."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import BinaryIO

import chardet

from ndsviz.errors import Problem
from ndsviz.files import delimited, foreign, layout, opening
from ndsviz.files.hints import ENCODINGS, Hints, override
from ndsviz.options import options_of
from ndsviz.pacing import watcher
from ndsviz.words import quoted

MAX_LINE = 2**25
_STRETCH = 2**20  # bytes
_TELLING_LINES = 100_000
_BETWEEN = re.compile(rb'[,;\t"]')  # no code page uses these bytes inside a character
# With the byte order in the name, a byte order mark stays a character, and so is copied as it was.
_DETECTED = [*(name for name in ENCODINGS if name != "utf-16"), "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]


@dataclass(frozen=True)
class Text:
    encoding: str
    note: str  # the encoding's name, with a word of the file if it is a guess
    mark: str  # the byte order mark, if there is one
    layout: layout.Layout
    above: list[str]  # the title and header rows
    blocks: Iterator[tuple[int, str]]  # each with the number of lines before it


@contextmanager
def opened(stream: BinaryIO, kind: opening.Kind, hints: Hints, size: int, copying: bool = False) -> Iterator[Text]:
    """`size` is that of a block. When copying, bytes that do not decode are passed through."""
    with opening.unpacked(stream, kind) as inside:
        foreign.refuse(inside.read(512))
        inside.seek(0)
        encoding = options_of(Hints)["encoding"].parse("encoding", hints.encoding)
        note = _named(encoding)
        if encoding == "auto":
            encoding, note = _detect(_telling(inside))
            inside.seek(0)
        decoded = io.TextIOWrapper(inside, encoding, "surrogateescape" if copying else "strict", newline="")
        try:
            yield _laid_out(encoding, note, _blocks(decoded, size), hints)
        except UnicodeError as error:
            bad = error.object[error.start : error.end] if isinstance(error, UnicodeDecodeError) else b""
            fault = f": it holds the bytes {bad.hex(' ')}" if bad else ""
            raise Problem(
                f"The file is not {ENCODINGS.get(encoding, encoding)} text{fault}. Set {override('encoding')}."
            ) from None
        finally:
            decoded.detach()


def _named(encoding: str) -> str:
    return f"{ENCODINGS.get(encoding, encoding.upper())} text"


def _telling(stream: BinaryIO) -> bytes:
    """The distinct cells that are not plain ASCII. Among all the others they would count for little."""
    cells: dict[bytes, None] = {}
    lines = 0
    for _ in range(opening.MAX_BYTES // _STRETCH):
        stretch = stream.read(_STRETCH) + stream.readline(_STRETCH)
        if b"\0" in stretch or (not cells and stretch.startswith((b"\xff\xfe", b"\xfe\xff"))):
            return stretch  # wide characters, or no text at all
        if not stretch.isascii():
            telling = [line for line in stretch.splitlines() if not line.isascii()]
            cells |= dict.fromkeys(cell for cell in _BETWEEN.split(b",".join(telling)) if not cell.isascii())
            if (lines := lines + len(telling)) > _TELLING_LINES:
                break
    return b"\n".join(cells) or b"ASCII"


def _detect(data: bytes) -> tuple[str, str]:
    """Of code pages that fit equally well, as two do “España”, the first in `ENCODINGS` is the commoner."""
    found = chardet.detect_all(data, max_bytes=len(data), include_encodings=_DETECTED, compat_names=False)
    best = {each["encoding"] for each in found if each["confidence"] == found[0]["confidence"]}
    encoding = next((each for each in _DETECTED if each in best), None)
    if encoding is None:
        raise Problem(
            f"This holds binary data, not a table. {foreign.FORMATS} If it is text, set {override('encoding')}."
        )
    note = _named(encoding)
    if encoding.startswith(("ascii", "utf")):
        return encoding, note
    word = data.partition(b"\n")[0].decode(encoding, "replace")
    watcher().guessed(
        f"The file was read as {note}, as in {quoted(word)}. If that is wrong, set {override('encoding')}."
    )
    return encoding, f"{note} (a guess, as in {quoted(word)})"


def _laid_out(encoding: str, note: str, blocks: Iterator[str], hints: Hints) -> Text:
    first = next(blocks, "")
    mark, first = ("\ufeff", first[1:]) if first.startswith("\ufeff") else ("", first)
    head = first[: layout.HEAD_BYTES]
    if "\0" in head:
        raise Problem(f"This is binary data, or not {encoding} text. {foreign.FORMATS} Or set {override('encoding')}.")
    foreign.refuse(head)
    found = layout.of_text(head, hints)
    above = delimited.rows_above(head, found)
    body = chain([first[sum(map(len, above)) :]], blocks)
    return Text(encoding, note, mark, found, above, _numbered(body, delimited.count_lines("".join(above))))


def _numbered(blocks: Iterator[str], line: int) -> Iterator[tuple[int, str]]:
    for block in blocks:
        yield line, block
        line += delimited.count_lines(block)


def _blocks(stream: io.TextIOWrapper, size: int) -> Iterator[str]:
    """Whole lines, and whole quoted cells as long as the quotes pair up."""

    def line() -> str:
        if len(text := stream.readline(MAX_LINE)) == MAX_LINE:
            raise Problem(f"The file has a line of more than {MAX_LINE // 2**20} MB, so it is not a table.")
        return text

    while block := stream.read(size):
        parts = [block, line()]
        quotes, extra = sum(part.count('"') for part in parts if '"' in part), 0
        while quotes % 2 and extra < 2**20 and (more := line()):
            parts.append(more)
            quotes, extra = quotes + more.count('"'), extra + len(more)
        yield "".join(parts)
