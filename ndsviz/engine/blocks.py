"""Arithmetic on millions of rows. On whole columns, most of its time would go to fetching fresh memory."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

MANY = 200_000  # rows, up to which nothing here is worth doing
_BLOCK = 2**14  # rows, which stay in the processor's cache


def rowwise(formula: Callable[..., np.ndarray], *columns: np.ndarray) -> np.ndarray:
    if len(columns[0]) <= MANY:
        return formula(*columns)
    result = np.empty(len(columns[0]), formula(*(each[:1] for each in columns)).dtype)
    for start in range(0, len(result), _BLOCK):
        result[start : start + _BLOCK] = formula(*(each[start : start + _BLOCK] for each in columns))
    return result


def summed(formula: Callable[..., Any], *columns: np.ndarray) -> Any:
    """`formula` gives a sum over the rows that it gets."""
    return sum(formula(*(each[block] for each in columns)) for block in slices(len(columns[0])))


def slices(rows: int) -> Iterator[slice]:
    size = MANY if rows <= MANY else _BLOCK
    return (slice(start, start + size) for start in range(0, rows, size))


def totals(codes: np.ndarray, levels: int, values: np.ndarray) -> np.ndarray:
    """The sum of the values for each code."""
    sums = np.zeros(levels)
    for block in slices(len(codes)):
        np.add.at(sums, codes[block].astype(np.intp), values[block])
    return sums
