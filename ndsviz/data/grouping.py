"""A column as segments: its levels, the periods of a date, or the bands of a number."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pyarrow.compute as pc

from ndsviz.data.privacy import LevelPrivacy
from ndsviz.data.screening import PERIOD_PATTERN
from ndsviz.engine.blocks import rowwise
from ndsviz.engine.cuts import MISSING, Cut, Grouping
from ndsviz.files.frame import Column, Frame

BANDS = 5
MOST_CODES = 500
_MOST_PERIODS = 36
_MOST_VALUES = 31  # a number with no more values than this, such as an hour, has a segment for each


def cuts(
    frame: Frame,
    names: Iterable[str],
    index: np.ndarray | slice,
    units: Mapping[str, str],
    named_columns: Collection[str] = (),
) -> tuple[Cut, ...]:
    """Return a cut for each of `names`. The user selected `named_columns` by name, so their levels may be listed.

    No other level is named for failing a check. These cuts judge many fits, and in those to small samples levels
    fail by sampling noise, so that the slider values of one site would together list most of them.
    """
    privacy = LevelPrivacy(frame, named_columns, names_failing_levels=False)

    def with_unit(each: Grouping) -> Grouping:
        unit = units.get(each.column)
        return replace(each, levels=[*(f"{level} {unit}" for level in each.levels[:-1]), MISSING]) if unit else each

    groupings = (with_unit(grouping(name, frame.columns[name], index)) for name in names)
    return tuple(Cut((privacy.protect_grouping(column_grouping),)) for column_grouping in groupings)


def every_cut(name: str, column: Column, index: np.ndarray | slice, privacy: LevelPrivacy) -> list[Cut]:
    """Whole numbers may be ages or the codes of shops, so a few hundred are cut into bands, and refined one by one."""
    first, some = privacy.protect_grouping(grouping(name, column, index)), column.values[:20_000]
    if first.kind != "bands" or np.any(some % 1 > 0) or len(np.unique(some)) > MOST_CODES:
        return [Cut((first,))]
    second = privacy.protect_grouping(grouping(name, column, index, MOST_CODES))
    return [Cut((first,)), *([Cut((second,), (name,))] if second.kind == "levels" else [])]


def grouping(name: str, column: Column, index: np.ndarray | slice = slice(None), most: int = _MOST_VALUES) -> Grouping:
    values = column.values[index]
    gaps = np.isnan(values)
    known = values[~gaps] if column.gaps else values
    if not len(known):
        return Grouping(name, np.zeros(len(values), np.uint8), [MISSING])
    if column.levels is not None:
        found = Grouping(name, known, column.levels.to_pylist(), verbatim=column.verbatim)
    else:
        found = _periods(name, known) if column.kind == "date" else _numbers(name, known, column, most)
    codes = np.full(len(values), len(found.levels), np.min_scalar_type(len(found.levels)))
    codes[~gaps if column.gaps else slice(None)] = found.codes
    kind = "periods" if _names_periods(column, known) else found.kind
    return replace(found, codes=codes, levels=[*found.levels, MISSING], kind=kind)


def _names_periods(column: Column, values: np.ndarray) -> bool:
    """Whether its cells are like 2025-12, 202512 or 2025Q4, which sort in the order of time."""
    if column.kind == "date":
        return False
    some = np.unique(values[:: len(values) // 2_000 + 1])
    return len(some) > 1 and all(PERIOD_PATTERN.fullmatch(column.spell(each)) for each in some)


def _periods(name: str, days: np.ndarray) -> Grouping:
    """The shortest of days, weeks from Monday, months and years that makes no more than three dozen."""
    first = int(np.floor(days.min()))
    calendar = np.arange(first, int(np.floor(days.max())) + 1).astype("datetime64[D]")
    mondays = calendar - (calendar.astype(int) + 3) % 7
    for starts in calendar, mondays, calendar.astype("datetime64[M]"), calendar.astype("datetime64[Y]"):
        periods, codes = np.unique(starts, return_inverse=True)
        if len(periods) <= _MOST_PERIODS:
            break
    levels = [f"week of {each}" if starts is mondays else str(each) for each in periods]
    codes = codes.astype(np.min_scalar_type(len(levels)))
    return Grouping(name, rowwise(lambda some: codes[(some - first).astype(np.intp)], days), levels, "periods")


def _numbers(name: str, values: np.ndarray, column: Column, most: int) -> Grouping:
    distinct = np.unique(values[:: len(values) // 20_000 + 1])
    if len(distinct) <= most:
        coded = pc.dictionary_encode(values + 0.0)
        distinct, codes = np.unique(coded.dictionary, return_inverse=True)
        if len(distinct) <= most:
            return Grouping(name, codes[coded.indices], [column.spell(each) for each in distinct], values=distinct)
    # Any edges give exact figures, so some of the rows serve to place them. Rounded, they are nobody's own value.
    some = values[:: len(values) // 100_000 + 1]
    width = np.subtract(*np.quantile(some, [0.9, 0.1])) or some.std() or 1
    edges = np.quantile(some, np.arange(1, BANDS) / BANDS).round(1 - int(np.floor(np.log10(width))))
    edges = np.unique(edges + 0.0)
    spelled = [column.spell(each) for each in edges]
    between = [f"over {low} to {high}" for low, high in pairwise(spelled)]
    bands = sum((values > edge).view(np.uint8) for edge in edges)
    return Grouping(name, np.asarray(bands), [f"up to {spelled[0]}", *between, f"over {spelled[-1]}"], "bands", edges)
