"""Text cells to typed columns. The work is done once for each distinct spelling, in Arrow."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ndsviz.engine.blocks import rowwise, totals
from ndsviz.files.frame import MAX_EXACT_INTEGER, Column, Doubt
from ndsviz.files.hints import Hints
from ndsviz.files.timestamps import convert_timestamps, parse_timestamps
from ndsviz.words import quoted

GAPS = ("", "na", "n/a", "n.a.", "nan", "null", "#n/a", "?", "<na>", "\\n")
BLANKS = ("", "NA", "N/A", "NULL")  # the commonest among numbers, which Arrow reads at once
NUMBER_GAPS = (*GAPS, "none", "-", "--", "–", "—", ".", "missing")  # in a text column these are ordinary values
PADDING = ' "\t\r\n\u00a0\u3000'  # taken off both ends of a cell

_DRESSING = "[$€£¥%'’ \u00a0\u202f]"
_PATTERN = r"^[+-]?(([1-9][0-9]{0,2}(T[0-9]{2,3})*T[0-9]{3}|[0-9]+)(D[0-9]*)?|D[0-9]+)([eE][+-]?[0-9]+)?$"
_POINT = _PATTERN.replace("T", ",").replace("D", r"\.")
_COMMA = _PATTERN.replace("T", r"\.").replace("D", ",")
_BLANK = "|".join(BLANKS)
_PLAIN = rf"^([+-]?[0-9]*\.?[0-9]+([eE][+-]?[0-9]+)?|{_BLANK})$"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = rf"^([a-z]+,? )?(\d{{1,4}}[-/. ]+(\d{{1,2}}|{_MONTH})|{_MONTH} \d{{1,2}}(st|nd|rd|th)?)[-/., ]+\d{{1,4}}"
_CODE = r"^(0\d+|\d{16,})$"  # a leading zero, or more digits than a float holds
_TRAILING_MINUS = r"^([0-9.,]*[.,][0-9]+)-$"  # as SAP writes amounts; without a mark, 2- may be a grade
_INTEGER = r"^[+-]?\d+(\.0*)?$"


class Numbers(NamedTuple):
    values: np.ndarray
    unreadable: np.ndarray  # which cells are neither a number nor a gap
    doubt: Doubt | None = None
    percent: np.ndarray | None = None  # which cells have a percent sign, if any has
    convention: str = ""  # as in `Column`
    timestamps: pa.Array | None = None  # as in `Column`


def _undressed(cell: str) -> str:
    bare = re.sub(_DRESSING, "", cell.strip().strip('"()')).replace("−", "-")
    return re.sub(_TRAILING_MINUS, r"-\1", bare) if bare.endswith("-") else bare


def is_number(cell: str) -> bool:
    return bool(re.match(_POINT, _undressed(cell)) or re.match(_COMMA, _undressed(cell)))


def readings(text: str) -> list[float]:
    """What one text may stand for, smallest first, with nothing else to say which mark is the decimal one.

    >>> readings("0,1"), readings("1e6"), readings("1.250"), readings("1,250.5"), readings("5 %"), readings("five")
    ([0.1], [1000000.0], [1.25, 1250.0], [1250.5], [0.05], [])
    """
    bare = re.sub(_DRESSING, "", unicodedata.normalize("NFKC", text).strip()).replace("−", "-")
    spellings = {_POINT: bare.replace(",", ""), _COMMA: bare.replace(".", "").replace(",", ".")}
    found = {float(spelled) for pattern, spelled in spellings.items() if re.match(pattern, bare)}
    return sorted((each / 100 if "%" in text else each for each in found), key=abs)


def is_value(cell: str) -> bool:
    """A number or a date, and so not a column's name."""
    return is_number(cell) or bool(re.match(_DATE, cell.strip().lower()))


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that a file's unambiguous numbers use, which settles ones such as 1,234."""
    cells = [_undressed(cell) for cell in set(cells)]
    votes = sum(bool(re.match(_COMMA, cell)) - bool(re.match(_POINT, cell)) for cell in cells)
    return None if not votes else "comma" if votes > 0 else "point"


def _where(mask: pa.Array) -> np.ndarray:
    return mask.fill_null(False).to_numpy(zero_copy_only=False)


def _trimmed(cells: pa.Array) -> pa.Array:
    return pc.utf8_trim(cells.fill_null(""), PADDING)


def _normalize_unicode(texts: pa.Array) -> pa.Array:
    """Return `texts` in NFKC. ASCII is already normalized, and much faster to detect."""
    return texts if pc.all(pc.string_is_ascii(texts)).as_py() else pc.utf8_normalize(texts, "NFKC")


def _plain_numbers(cells: pa.Array) -> np.ndarray | None:
    def cast(some: pa.Array) -> pa.Array:
        blank = pc.is_in(some, pa.array(BLANKS))
        return pc.cast(pc.if_else(blank, None, some) if pc.any(blank).as_py() else some, pa.float64())

    try:
        cast(cells[:100])  # a cast reads every cell before it fails
        return cast(cells).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def plain_numbers(cells: pa.Array, first: bool) -> pa.Array | None:
    """Texts as numbers, if `interpret` would make nothing else of them. `first` says that they start their column."""
    if cells.type == pa.float64():
        return None if _may_be_long_integers(cells.to_numpy(zero_copy_only=False)) else cells
    values = None if first and _codes(cells) else _plain_numbers(cells)
    return None if values is None or _has_long_integers(cells, values) else pa.array(values)


def _may_be_long_integers(values: np.ndarray) -> bool:
    """Return whether all `values` are whole numbers, and one is so large that float64 may have rounded it."""
    maximum = np.fmax.reduce(values, initial=0)
    minimum = np.fmin.reduce(values, initial=0)
    return bool(max(maximum, -minimum) >= MAX_EXACT_INTEGER and not np.any(np.floor(values) < values))


def _has_long_integers(texts: pa.Array, values: np.ndarray) -> bool:
    """Return whether `texts`, parsed as `values`, are integers such as ids that float64 cannot keep distinct."""
    if not _may_be_long_integers(values):
        return False
    long_texts = _trimmed(texts.filter(np.abs(values) >= MAX_EXACT_INTEGER))
    return bool(pc.any(pc.match_substring_regex(long_texts, _INTEGER)).as_py())


def _exceeds_float_precision(cells: pa.Array) -> bool:
    """Return whether an integer or decimal array has a value whose magnitude is above `MAX_EXACT_INTEGER`."""
    if not (pa.types.is_integer(cells.type) or pa.types.is_decimal(cells.type)):
        return False
    extremes = pc.min_max(cells).as_py().values()
    return any(abs(extreme or 0) > MAX_EXACT_INTEGER for extreme in extremes)


def _codes(texts: pa.Array) -> bool:
    start = texts[:5000]
    digits = pc.all(pc.match_substring_regex(start, rf"^(\d*|{_BLANK})$")).as_py()
    return bool(digits and pc.any(pc.match_substring_regex(start, _CODE)).as_py())


def _finite(values: np.ndarray, unreadable: np.ndarray | bool = False) -> Numbers:
    huge = (values > 1e100) | (values < -1e100)
    return Numbers(np.where(huge, np.nan, values) if huge.any() else values, huge | unreadable)


def _numeric(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def numbers(cells: pa.Array, mark: str | None, hints: Hints) -> Numbers:
    """`mark` is the file's usual decimal mark, if that is known."""
    if _numeric(cells.type):
        return _finite(pc.cast(cells, pa.float64(), safe=False).to_numpy(zero_copy_only=False))
    cells, mark = pc.cast(cells, pa.string()), hints.mark(mark)
    if mark != "comma" and (plain := _plain_numbers(cells)) is not None:
        return _finite(plain)._replace(convention="point")
    cells = _trimmed(_normalize_unicode(cells))  # full-width digits, unbreakable spaces
    bare = pc.replace_substring(pc.replace_substring_regex(cells, _DRESSING, ""), "−", "-")
    bare = pc.replace_substring_regex(bare, r"^\((.*)\)$", r"-\1")
    if pc.any(pc.match_substring_regex(bare.filter(pc.ends_with(bare, "-")), _TRAILING_MINUS)).as_py():
        bare = pc.replace_substring_regex(bare, r"^([0-9.,]*[0-9])-$", r"-\1")
    point, comma = (_where(pc.match_substring_regex(bare, pattern)) for pattern in (_POINT, _COMMA))
    doubt = None
    if hints.decimal != "auto":
        point, comma = point & (mark == "point"), comma & (mark == "comma")
    else:
        votes = int(comma.sum() - point.sum())
        mark = mark if not votes else "comma" if votes > 0 else "point"
        either = point & comma & _where(pc.match_substring(bare, ","))
        if mark is None and either.any():
            example = quoted(cells[int(either.argmax())].as_py())
            doubt = Doubt(f"the comma in {example} could mark decimals or thousands.", "decimal")
        comma &= ~point | (mark == "comma")
    swapped = pc.replace_substring(pc.replace_substring(bare, ".", ""), ",", ".")
    spelled = pc.if_else(point | comma, pc.if_else(comma, swapped, pc.replace_substring(bare, ",", "")), None)
    values = pc.cast(spelled, pa.float64()).to_numpy(zero_copy_only=False)
    percent = _where(pc.match_substring(cells, "%"))
    gap = _where(pc.is_in(pc.utf8_lower(cells), pa.array(NUMBER_GAPS)))
    found = _finite(np.where(percent, values / 100, values), ~(point | comma | gap))
    convention = "comma" if mark == "comma" and not (point & ~comma).any() else "point"
    return found._replace(doubt=doubt, percent=percent if percent.any() else None, convention=convention)


def interpret(cells: pa.Array, mark: str | None, hints: Hints, *, as_text: bool = False) -> Column:
    if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        day_values, timestamps = convert_timestamps(cells)
        return Column("date", day_values, timestamps=timestamps)
    if _exceeds_float_precision(cells):
        as_text = True
    if _numeric(cells.type) and not as_text:
        return _plain(numbers(cells, mark, hints), cells)
    coded = pa.types.is_dictionary(cells.type)  # and it stays so: its texts may be long, and repeat millions of times
    texts = pc.cast(cells.dictionary if coded else cells, pa.string())
    as_text = as_text or _codes(texts)
    if not coded:
        if not as_text and hints.mark(mark) != "comma" and (plain := _plain_numbers(texts)) is not None:
            as_text = _has_long_integers(texts, plain)
            if not as_text:
                return _plain(_finite(plain), texts)
        cells = pc.dictionary_encode(texts)
        texts = cells.dictionary

    spellings = _trimmed(pa.concat_arrays([texts, pa.array([""] * bool(cells.null_count), pa.string())]))
    codes = pc.cast(cells.indices, pa.int32()).fill_null(len(texts)).to_numpy()
    counts = totals(codes, len(spellings), np.broadcast_to(1.0, len(codes))).astype(np.intp)
    if as_text or not len(spellings):
        return _categories(spellings, codes, counts)

    def mostly(found: Numbers) -> bool:
        """A few stray words do not make a column text, but "0" and "fraud" are two labels."""
        read, unread = ~np.isnan(found.values), counts[found.unreadable].sum()
        return not unread or (counts[read].sum() >= 4 * unread and read.sum() > 1)

    found = numbers(spellings, mark, hints)
    if _has_long_integers(spellings, found.values):
        return _categories(spellings, codes, counts)
    unread = int(counts[found.unreadable].sum())
    first = 0 if not unread or found.unreadable[codes[0]] else int(found.unreadable[codes].argmax())
    stray = (first, spellings[int(codes[first])].as_py()) if unread else None
    if mostly(found):
        dressed = spellings.filter(pc.invert(pc.match_substring_regex(spellings, _PLAIN)))
        percent = None if found.percent is None else found.percent[codes]
        example = dressed[0].as_py() if len(dressed) else ""
        return Column(
            "number", found.values[codes], None, unread, found.doubt, stray, percent, example, found.convention
        )
    if mostly(days := _dates(spellings, hints)):
        unread = int(counts[days.unreadable].sum())
        timestamps = None if days.timestamps is None else days.timestamps.take(codes)
        day_values = rowwise(days.values.take, codes)
        return Column(
            "date", day_values, None, unread, days.doubt, stray, convention=days.convention, timestamps=timestamps
        )
    return replace(_categories(spellings, codes, counts), stray=stray)


def _plain(found: Numbers, cells: pa.Array) -> Column:
    unread = np.flatnonzero(found.unreadable)
    stray = (int(unread[0]), str(cells[int(unread[0])])) if len(unread) else None
    convention = "" if _numeric(cells.type) else "point"
    return Column("number", found.values, unreadable=len(unread), stray=stray, convention=convention)


def fold(texts: pa.Array) -> pa.Array:
    """Return the level of each text. Two spellings in a file are one level if and only if their results are equal.

    >>> fold(pa.array([" Zürich", "ZU\u0308RICH"])).to_pylist()
    ['zürich', 'zürich']
    """
    return pc.utf8_lower(_normalize_unicode(_trimmed(texts)))


def _categories(spellings: pa.Array, codes: np.ndarray, counts: np.ndarray) -> Column:
    """Spellings that differ only in case are one level, named by the commonest. Levels are in sorted order."""
    folded = fold(spellings)
    level = pc.rank(folded, tiebreaker="dense").to_numpy().astype(np.intp) - 1
    missing = _where(pc.is_in(folded, pa.array(GAPS)))
    is_region = _where(pc.equal(spellings, "NA"))
    if not (is_region.any() and _region_codes(spellings.filter(~missing & (counts > 0)))):
        is_region[:] = False
    order = np.lexsort((-counts, missing & ~is_region, level))
    if is_region.any():
        missing &= level != level[is_region.argmax()]
    is_level_name = np.r_[True, np.diff(level[order]) > 0]
    return Column(
        "text",
        rowwise(np.where(missing, np.nan, level).take, codes),
        spellings.take(order[is_level_name]),
        variants=spellings.take(order[~is_level_name]),
    )


def _region_codes(texts: pa.Array) -> bool:
    """Beside codes such as EU and APAC, NA is North America or Namibia. Among other words it is a missing value."""
    answers = _where(pc.is_in(texts, pa.array(["YES", "NO", "TRUE", "FALSE"])))
    return bool((_where(pc.match_substring_regex(texts, "^[A-Z]{2,5}$")) & ~answers).any())


def _dates(spellings: pa.Array, hints: Hints) -> Numbers:
    folded = pc.utf8_lower(spellings)
    filled = ~_where(pc.is_in(folded, pa.array(NUMBER_GAPS)))
    likely = _where(pc.match_substring_regex(folded, _DATE))
    if likely.sum() * 2 < filled.sum():
        return Numbers(np.full(len(spellings), np.nan), filled)

    parts = pc.extract_regex(spellings, r"^(?P<a>\d{1,2})(?P<mark>[-/.]) ?(?P<b>\d{1,2})[-/.]").drop_null()
    first, second = (pc.cast(parts.field(name), pa.int64()).to_numpy() for name in "ab")
    day_first, doubt = hints.dates == "day-first", None
    if hints.dates == "auto" and (first != second).any():
        by_day, by_month = (first > 12).any(), (second > 12).any()
        day_first = bool(by_day or (not by_month and parts.field("mark")[0].as_py() == "."))
        if day_first == by_month:
            example = f"{first[(first != second).argmax()]}/{second[(first != second).argmax()]}"
            doubt = Doubt(f"dates such as {example} could be day first or month first.", "dates")

    days, timestamps = convert_timestamps(parse_timestamps(spellings, likely, day_first))
    convention = ("day-first" if day_first else "month-first") if (first != second).any() else ""
    return Numbers(days, filled & np.isnan(days), doubt, convention=convention, timestamps=timestamps)
