"""Columns that a model should not see: ids, people, constants, and those that give the outcome away."""

import re

import numpy as np

from ndsviz.data.people import is_person_column, is_person_header, split_words
from ndsviz.files.frame import Column
from ndsviz.words import quoted

_ID_NAME = re.compile(r"(?i:(^|[ _.-])(id|uuid|guid|index)$)|[a-z]I[dD]$|^Unnamed: \d+(\.\d+)?$")
_INDEX_NAME = re.compile(r"index|level_\d|__index_level_\d__|\.\.\.1")  # as pandas and R name their row numbers
_KEY_WORD = re.compile(r"no|nr|number|code|ref|reference|serial|\w*key")
PERIOD_PATTERN = re.compile(
    r"(19|20)\d\d[-/ ]?(Q[1-4]|W[0-5]\d|(0[1-9]|1[0-2])([-/]?[0-3]\d([ T][\d:.]+)?)?)", re.IGNORECASE
)
_PRECHECK_ROW_COUNT = 2_000
_MIN_UNIFORMITY_ROW_COUNT = 200
_MAX_UNIFORMITY_DISTANCE = 0.1  # Kolmogorov-Smirnov; a normal sample has about 0.2
LEAST_IDS = 20
_BANDS = 50
_CHUNK = 20_000  # rows


def objection(name: str, column: Column) -> str | None:
    """Why a column is no feature unless it is asked for."""
    if (reason := useless(name, column)) or column.levels is None or len(column.levels) < LEAST_IDS:
        return reason
    if is_person_column(name, column):
        return "it names people or accounts. Split by it as a group, to keep each one's rows together"
    return None


def useless(name: str, column: Column) -> str | None:
    """Why a column cannot help, if it cannot."""
    if column.doubt and not column.doubt.hint:
        return None  # its cells are at fault, which is said when it is used
    if column.few is not None:
        if len(column.few) + (0 < column.gaps < len(column.values)) > 1:
            return None
        return "it has one value only" if len(column.few) else "it is empty"
    return detect_id(name, column)


def detect_id(name: str, column: Column) -> str | None:
    """Return why `column` is an id, or None. The result does not depend on the order of the rows."""
    if column.levels is not None:
        if len(column.levels) > 0.9 * (len(column.values) - column.gaps) and column.few is None:
            return "nearly every row has its own value, as in an id"
        return None
    if column.kind != "number" or np.any(column.values[:_PRECHECK_ROW_COUNT] % 1 > 0) or column.few is not None:
        return None
    values = column.values[~np.isnan(column.values)] if column.gaps else column.values
    if column.unnamed or (_INDEX_NAME.fullmatch(name) and len(np.unique(values)) > 0.9 * len(values)):
        reason = "it looks like the index of a data frame"
    elif named_as_id(name):
        reason = "it looks like an id"
    elif _is_unique_key(name, values):
        reason = "it numbers the rows, as an id does"
    else:
        return None
    return reason if np.array_equal(values, np.floor(values)) else None


def _is_unique_key(name: str, values: np.ndarray) -> bool:
    """Return whether `values` are all distinct, and are named or distributed as keys are and measurements are not."""
    first_values = values[:_PRECHECK_ROW_COUNT]
    if len(np.unique(first_values)) < len(first_values):
        return False
    sorted_values = np.sort(values)
    steps = np.diff(sorted_values)
    if not steps.all():
        return False
    words = split_words(name)
    if is_person_header(name) or (words and _KEY_WORD.fullmatch(words[-1])):
        return True
    return _is_too_dense_for_measurements(steps) or _is_uniform_with_fixed_width(sorted_values)


def _is_too_dense_for_measurements(steps: np.ndarray) -> bool:
    """Return whether measurements with these `steps` between neighbours would have repeated (the birthday bound)."""
    row_count = len(steps) + 1
    mostly_consecutive = np.mean(steps == steps.min()) > 0.75
    return bool(mostly_consecutive or steps.sum() < max(1.1 * row_count, row_count**2 / 50))


def _is_uniform_with_fixed_width(sorted_values: np.ndarray) -> bool:
    """Return whether the values have one number of digits and fill their range evenly, as sampled serials do."""
    lowest = sorted_values[0]
    highest = sorted_values[-1]
    if len(sorted_values) < _MIN_UNIFORMITY_ROW_COUNT or len(f"{lowest:.0f}") != len(f"{highest:.0f}"):
        return False
    distances = (sorted_values - lowest) / (highest - lowest) - np.linspace(0, 1, len(sorted_values))
    return bool(np.abs(distances).max() < _MAX_UNIFORMITY_DISTANCE)


def named_as_id(name: str) -> bool:
    """Not by "index", which also names real measurements."""
    return bool(_ID_NAME.search(name)) and not name.lower().endswith("index")


def giveaways(columns: dict[str, Column], index: np.ndarray, y: np.ndarray) -> list[str]:
    """Warnings about columns that predict too well. Only their owner can know when they were recorded."""
    certain, aucs = [], {}
    for name, column in columns.items():
        band = _bands(column, column.values[index])
        rows, positives = np.bincount(band), np.bincount(band[y], minlength=band.max() + 1)
        sure = (rows >= 10) & (positives >= 0.99 * rows)
        discrete = column.levels is not None or column.few is not None
        if discrete and y.mean() < 0.6 and positives[sure].sum() >= 0.05 * y.sum():
            certain.append(
                f"{quoted(name)} may give the outcome away: it marks {rows[sure].sum():,} rows, "
                f"of which {positives[sure].sum():,.0f} are positive."
            )
        elif rows[rows > 0].mean() >= 20 or column.levels is None:
            if column.levels is not None:
                order = np.argsort(positives / np.maximum(rows, 1))
                rows, positives = rows[order], positives[order]
            auc = (rows - positives) @ (np.cumsum(positives) - positives / 2) / (y.sum() * (~y).sum())
            aucs[name] = max(auc, 1 - auc)
    best = max(aucs.values(), default=0)
    return certain + [
        f"{quoted(name)} alone ranks the outcome with AUC {auc:.2f}. Check that it is known before the outcome is."
        for name, auc in aucs.items()
        if auc >= 0.98 or auc == best >= 0.8
    ]


def _bands(column: Column, values: np.ndarray) -> np.ndarray:
    """Small whole numbers in the order of the values, with gaps as 0."""
    if column.levels is not None:
        return np.fmax(values + 1, 0).astype(np.intp)
    edges = column.few
    if edges is None:
        some = column.values[~np.isnan(column.values)]
        edges = np.unique(np.quantile(some[:: len(some) // 20_000 + 1], np.arange(_BANDS) / _BANDS))
    bands = (~np.isnan(values)).astype(np.uint8)
    for start in range(0, len(values), _CHUNK):  # a search for each value takes three times as long
        bands[start : start + _CHUNK] += (values[start : start + _CHUNK] >= edges[:, None]).sum(axis=0, dtype=np.uint8)
    return bands.astype(np.intp)
