"""Conversions between date texts, Arrow timestamps and days since 1970."""

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

SECONDS_PER_DAY = 86_400
_TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_MAX_FORMAT_COUNT = 8  # in one column
_LEADING_NUMBERS = re.compile(r"(\d+)\D+(\d+)")


def convert_timestamps(cells: pa.Array) -> tuple[np.ndarray, pa.Array | None]:
    """Return the days since 1970 in UTC, and the exact timestamps if any has a fraction of a second.

    Distinct timestamps get distinct days in the same order, so that splits and groups are exact.
    """
    timestamps = _cast_to_coarsest_unit(cells)
    unit = timestamps.type.unit
    ticks = timestamps.cast(pa.int64())
    ticks_per_day = SECONDS_PER_DAY * _TICKS_PER_SECOND[unit]
    days = ticks.to_numpy(zero_copy_only=False) / ticks_per_day
    if unit == "s":
        return days, None
    if unit == "ns" or np.spacing(np.nanmax(np.abs(days))) * ticks_per_day >= 1:
        is_valid = ~np.isnan(days)
        distinct_ticks, indices = np.unique(ticks.drop_null().to_numpy(), return_inverse=True)
        days[is_valid] = _break_ties(distinct_ticks / ticks_per_day)[indices]
    return days, timestamps


def _cast_to_coarsest_unit(cells: pa.Array) -> pa.Array:
    """Return `cells` as timestamps without a time zone, in the coarsest unit that loses nothing."""
    for unit in ("s", "ms", "us"):
        with suppress(pa.ArrowInvalid):
            return cells.cast(pa.timestamp(unit))
    return cells.cast(pa.timestamp("ns"))


def _break_ties(sorted_values: np.ndarray) -> np.ndarray:
    """Return strictly increasing floats, by raising each tied value to the next float64 above its predecessor.

    >>> _break_ties(np.array([-1.0, -1.0, 1.0, 1.0, 2.0])).tolist()
    [-1.0, -0.9999999999999999, 1.0, 1.0000000000000002, 2.0]
    """
    # Consecutive floats of one sign have consecutive bit patterns.
    ordinals = np.abs(sorted_values).view(np.int64) * np.sign(sorted_values).astype(np.int64)
    offsets = np.arange(len(ordinals))
    ordinals = np.maximum.accumulate(ordinals - offsets) + offsets
    return np.abs(ordinals).view(np.float64) * np.sign(ordinals)


def parse_timestamps(spellings: pa.Array, is_candidate: np.ndarray, day_first: bool) -> pa.Array:
    """Parse the `spellings` in the mask `is_candidate` as UTC timestamps. All others, and invalid ones, are null."""
    import pandas as pd
    from pandas.tseries.api import guess_datetime_format

    texts = spellings.to_pandas()
    microseconds = np.full(len(texts), np.datetime64("NaT", "us"))
    extra_nanoseconds = np.zeros(len(texts), dtype="timedelta64[ns]")
    is_pending = is_candidate.copy()
    is_year_first = pc.match_substring_regex(spellings, r"^\d{4}").to_numpy(zero_copy_only=False)
    for _ in range(_MAX_FORMAT_COUNT):  # each pass parses every cell in the format of the first pending one
        if not is_pending.any():
            break
        index = int(is_pending.argmax())
        date_format = guess_datetime_format(texts[index], dayfirst=_is_day_first(texts[index], day_first))
        is_selected = is_pending & (is_year_first == is_year_first[index])
        parsed = pd.to_datetime(
            texts[is_selected],
            format=date_format or "mixed",
            dayfirst=day_first and not is_year_first[index],
            errors="coerce",
            utc=True,
        )
        timestamps = parsed.dt.tz_localize(None).to_numpy()
        microseconds[is_selected] = timestamps
        extra_nanoseconds[is_selected] = timestamps - microseconds[is_selected]
        is_pending &= np.isnat(microseconds)
        is_pending[index] = False
    # Nanosecond timestamps cover only the years 1678 to 2261.
    is_out_of_range = (microseconds < np.datetime64("1678")) | (microseconds >= np.datetime64("2262"))
    return pa.array(microseconds if is_out_of_range.any() else microseconds + extra_nanoseconds)


def _is_day_first(text: str, default: bool) -> bool:
    """Return the order that the numbers in `text` require, or else `default`. pandas warns if given the other."""
    match = _LEADING_NUMBERS.search(text)
    if match is None:
        return default
    if len(match[1]) > 2 or int(match[1]) > 31:
        return False
    if int(match[1]) > 12:
        return True
    return default and not 12 < int(match[2]) <= 31


def format_days(days: float, with_fraction: bool) -> str:
    """Format days since 1970 as ISO 8601, to the microsecond if `with_fraction`, and without trailing zeros.

    >>> format_days(1, False), format_days(1.5, True), format_days(1.25 / SECONDS_PER_DAY, True)
    ('1970-01-02', '1970-01-02T12:00:00', '1970-01-01T00:00:01.25')
    """
    if with_fraction:
        whole_days, fraction = divmod(days, 1)
        time_of_day = np.timedelta64(round(fraction * SECONDS_PER_DAY * 10**6), "us")
        text = str(np.datetime64(int(whole_days), "D") + time_of_day).rstrip("0").rstrip(".")
    else:
        text = str(np.datetime64(round(days * SECONDS_PER_DAY), "s"))
    return text.removesuffix("T00:00:00")
