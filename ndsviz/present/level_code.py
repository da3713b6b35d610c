"""Python and SQL that map a file's cells to the same levels as `files.cells.fold`.

Python applies the same steps. SQL has no Unicode normalization, so a query maps the known spellings explicitly, and
can detect any other cell that normalization might turn into one of its levels.
"""

import hashlib
import re
import sys
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property

import pyarrow as pa
import pyarrow.compute as pc

from ndsviz.files.cells import PADDING, fold
from ndsviz.files.frame import Column
from ndsviz.present.sql import literal

# Python and Spark lower İ and a final Σ differently from Arrow and DuckDB.
_TRANSLATION = str.maketrans("İΣ\N{NO-BREAK SPACE}", "iσ ")
_SQL_PADDING = """' "\u3000' || CHR(9) || CHR(10) || CHR(13) || CHR(160)"""


def format_python_fold(series: str) -> str:
    """Return a pandas expression that applies `fold` to the strings of the expression `series`."""
    return (
        f"{series}.str.strip({PADDING!r}).str.normalize('NFKC').str.replace('İ', 'i').str.replace('Σ', 'σ').str.lower()"
    )


def list_non_ascii_spellings(column: Column) -> tuple[str, ...]:
    """Return the spellings in a text column that Unicode normalization could change."""
    arrays = [array for array in (column.levels, column.variants) if array is not None]
    return tuple(text for array in arrays for text in array.filter(pc.invert(pc.string_is_ascii(array))).to_pylist())


@dataclass(frozen=True)
class SqlLevelMatcher:
    """Matches cells against `levels` in SQL."""

    levels: tuple[str, ...]  # results of `fold`
    spellings: tuple[str, ...]  # of these and other levels, as the file has them

    def format_level(self, text: str, mark: str) -> str:
        """Return SQL that equals one of `levels` where the SQL expression `text` is a known spelling of it."""
        lowered = f"LOWER(TRANSLATE(TRIM(BOTH {_SQL_PADDING} FROM {text}), 'İΣ' || CHR(160), 'iσ '))"
        cases = [
            f"WHEN {literal(spelling, mark)} THEN {literal(level, mark)}"
            for spelling, level in self._level_by_spelling.items()
            if spelling != level and level in self._level_set
        ]
        return f"CASE {lowered} {' '.join(cases)} ELSE {lowered} END" if cases else lowered

    def format_undecidable_condition(self, text: str, mark: str) -> str:
        """Return SQL that is true where `text` is an unknown spelling that may normalize to one of `levels`."""
        level_sql = self.format_level(text, mark)
        code_point_ranges = _find_unstable_ranges(self.levels)
        sql_class = "".join(_format_range(first, last, "\\x{{{:X}}}") for first, last in code_point_ranges)
        python_class = "".join(_format_range(first, last, "\\U{:08X}") for first, last in code_point_ranges)
        condition = f"REGEXP_EXTRACT({level_sql}, {literal(f'[{sql_class}]', mark)}, 0) <> ''"
        # Known spellings are exempt by their hashes, so that the query names no level without a shift.
        unstable_pattern = re.compile(f"[{python_class}]")
        known_results = {
            level if level in self._level_set else spelling for spelling, level in self._level_by_spelling.items()
        }
        hashes = [
            literal(hashlib.md5(result.encode(), usedforsecurity=False).hexdigest(), mark)
            for result in sorted(known_results)
            if unstable_pattern.search(result)
        ]
        return f"{condition}\n    AND MD5({level_sql}) NOT IN ({', '.join(hashes)})" if hashes else condition

    @cached_property
    def _level_set(self) -> frozenset[str]:
        return frozenset(self.levels)

    @cached_property
    def _level_by_spelling(self) -> dict[str, str]:
        """Map each known spelling, trimmed and lowered as the query does it, to its level."""
        decomposed_levels = [unicodedata.normalize("NFD", level) for level in self.levels]
        spellings = [*self.levels, *decomposed_levels, *self.spellings]
        translated = pa.array([spelling.strip(PADDING).translate(_TRANSLATION) for spelling in spellings], pa.string())
        levels = fold(pa.array(spellings, pa.string()))
        return dict(zip(pc.utf8_lower(translated).to_pylist(), levels.to_pylist(), strict=True))


def _find_unstable_ranges(levels: Iterable[str]) -> list[tuple[int, int]]:
    """Return ranges of code points, one of which occurs in every non-normalized spelling of `levels`."""
    decompositions = [unicodedata.normalize("NFD", character) for character in set("".join(levels))]
    combining_characters = {character for decomposition in decompositions for character in decomposition[1:]}
    combining_characters.add("\N{COMBINING DOT ABOVE}")  # after I, it makes İ, which is lowered to i
    alphabet = set("".join(decompositions)) | combining_characters
    code_points = {ord(character) for character in alphabet if unicodedata.combining(character)}
    code_points |= set(map(ord, combining_characters))
    replacements = _compute_compatibility_replacements()
    code_points |= {code_point for code_point, replacement in replacements.items() if alphabet.issuperset(replacement)}

    ranges: list[tuple[int, int]] = []
    for code_point in sorted(code_points):
        # To shorten the pattern, a range also spans other compatibility characters and unassigned code points.
        if ranges and all(
            skipped in replacements or unicodedata.category(chr(skipped)) == "Cn"
            for skipped in range(ranges[-1][1] + 1, code_point)
        ):
            ranges[-1] = (ranges[-1][0], code_point)
        else:
            ranges.append((code_point, code_point))
    return ranges


@cache
def _compute_compatibility_replacements() -> dict[int, str]:
    """Map each code point that NFKC replaces to its replacement, in lower case and decomposed."""
    characters = filter(unicodedata.decomposition, map(chr, range(sys.maxunicode + 1)))
    return {
        ord(character): unicodedata.normalize("NFKD", character).translate(_TRANSLATION).lower()
        for character in characters
        if not unicodedata.is_normalized("NFKC", character)
    }


def _format_range(first: int, last: int, escape: str) -> str:
    return escape.format(first) if first == last else f"{escape.format(first)}-{escape.format(last)}"
