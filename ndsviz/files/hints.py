"""Overrides for the guesses that reading a file takes."""

from dataclasses import dataclass

from ndsviz.options import option, options_of
from ndsviz.words import control

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}
ENCODINGS = {
    "ascii": "ASCII",
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Windows-1252",
    "cp1250": "Windows-1250",
    "cp1251": "Windows-1251",
    "cp1253": "Windows-1253",
    "cp1254": "Windows-1254",
    "cp1255": "Windows-1255",
    "cp1256": "Windows-1256",
    "cp1257": "Windows-1257",
    "cp874": "Windows-874",
    "cp932": "Shift-JIS",
    "gb18030": "GB18030",
    "big5hkscs": "Big5",
    "cp949": "Windows-949",
}
AUTO = {"auto": "Detect"}


def is_codec(name: str) -> bool:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        return False
    return True


# fmt: off
@dataclass(frozen=True)
class Hints:
    separator: str = option(
        "auto", "Separator", "What stands between cells.",
        choices=lambda: AUTO | {name: name.capitalize() for name in SEPARATORS})
    encoding: str = option(
        "auto", "Encoding", "The text encoding.",
        choices=lambda: AUTO | ENCODINGS, also=("any other codec that Python knows", is_codec))
    decimal: str = option(
        "auto", "Decimal mark", "The decimal mark; the other one is then a thousands mark.",
        choices=lambda: AUTO | {"point": "Point: 1,234.5", "comma": "Comma: 1.234,5"})
    dates: str = option(
        "auto", "Date order", "How to read a date such as 01/02/2024.",
        choices=lambda: AUTO | {"day-first": "Day first", "month-first": "Month first"})
    header: int | str = option(
        "auto", "Header row", "The row that holds the column names, counted from 1; 0 if there is none.",
        whole=True, word="auto", within=(0, 50))
    sheet: str | None = None  # by default, the visible one with the most cells
    text: tuple[str, ...] = ()  # columns that are categories even if they look like numbers

    def mark(self, found: str | None) -> str | None:
        """The decimal mark that was given, or else the one that was found."""
        return found if self.decimal == "auto" else self.decimal
# fmt: on


def override(name: str) -> str:
    """The control that sets one of the hints, for a message."""
    label = options_of(Hints)[name].label
    return control(page=f"“{label}” under “Read it differently”", command=f"--{name}", python=f"{name}=")
