"""What kind of file this is, and whether it is within the limits."""

import gzip
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import BinaryIO, Literal, cast

from ndsviz.errors import Problem
from ndsviz.words import listing, quoted

MAX_BYTES = 200 * 2**20
MAX_UNPACKED = 1_000 * 2**20
MAX_TEXTS = 200 * 2**20
MAX_ROWS = 10_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 100_000_000

Kind = Literal["text", "gzip", "zip", "excel", "old excel", "parquet"]
_MAGIC: dict[bytes, Kind] = {
    b"\x1f\x8b": "gzip",
    b"PK\x03\x04": "zip",
    b"\xd0\xcf\x11\xe0": "old excel",
    b"PAR1": "parquet",
}
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


def kind_of(stream: BinaryIO) -> Kind:
    start = stream.read(4)
    if not start:
        raise Problem("The file is empty.")
    kind: Kind = next((kind for magic, kind in _MAGIC.items() if start.startswith(magic)), "text")
    if kind == "zip":
        try:
            with zipfile.ZipFile(stream) as archive:
                kind = "excel" if _WORKBOOK_PARTS.intersection(archive.namelist()) else kind
        except zipfile.BadZipFile:
            raise Problem("This is not a workbook or a zip archive that can be read: it is damaged.") from None
    stream.seek(0)
    return kind


def only_member(archive: zipfile.ZipFile) -> str:
    """The one file in an archive, apart from the hidden ones that macOS adds."""
    names = [name for name in archive.namelist() if name[-1:] != "/" and PurePosixPath(name).name[:1] != "."]
    if len(names) != 1:
        inside = listing(map(quoted, names)) or "no file"
        raise Problem(f"This zip archive holds {inside}, and it needs exactly one table. Unpack it first.")
    return names[0]


@contextmanager
def unpacked(stream: BinaryIO, kind: Kind) -> Iterator[BinaryIO]:
    try:
        if kind == "zip":
            with zipfile.ZipFile(stream) as archive, _member(archive) as member:
                yield member
        else:
            yield cast(BinaryIO, gzip.GzipFile(fileobj=stream, mode="rb")) if kind == "gzip" else stream
    except (gzip.BadGzipFile, zipfile.BadZipFile, EOFError, zlib.error) as error:
        raise Problem(f"The {kind} file is damaged or cut short: {error}.") from None


def _member(archive: zipfile.ZipFile) -> BinaryIO:
    try:
        return cast(BinaryIO, archive.open(only_member(archive)))
    except RuntimeError:
        raise Problem("This zip archive has a password or an unusual compression. Unpack it first.") from None


def require_size(rows: int, columns: int) -> None:
    limits = (rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns"), (rows * columns, MAX_CELLS, "cells")
    for found, limit, things in limits:
        if found > limit:
            raise Problem(
                f"The table has {found:,} {things}, and the limit is {limit:,}. Bring fewer columns, or keep every "
                "positive and a share of the negatives and say that the table is already downsampled."
            )


def require_unpacked(size: int) -> None:
    if size > MAX_UNPACKED:
        raise Problem(f"The file unpacks to more than the limit of {MAX_UNPACKED // 2**20:,} MB.")


def require_texts(size: int, packed: int = 0) -> None:
    """Texts take memory several times over. A file of `packed` bytes may hold more, by ordinary compression."""
    if size > (limit := max(MAX_TEXTS, 10 * packed)):
        raise Problem(
            f"The file's texts unpack to more than {limit // 2**20:,} MB. Leave out the columns with long texts."
        )
