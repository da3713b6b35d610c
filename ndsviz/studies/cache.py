"""The results of a study's steps, bounded in bytes.

They are pure functions of their keys, so sharing them changes no number. Those computed from a user's own data are
filed under its random token, which no other visitor has, and go when it goes.
"""

import sys
import threading
import weakref
from collections import deque
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache

from ndsviz.errors import Problem, attempt
from ndsviz.pacing import watcher
from ndsviz.studies import failures

CAPACITY = 850 * 2**20  # of a shelf; it holds the data and fits of thirty visitors who share none
HEAVY = 10_000_000  # values. Such data has a shelf of its own, or one visitor's sweep would push out everyone's results
_ENTRY = 2_000  # bytes for the key and the bookkeeping, so that many tiny results are bounded too


class _Entry(NamedTuple):
    result: Any
    size: int
    failed: failures.Failures  # on the way to it


class Store:
    def __init__(self) -> None:
        self._shelves: list[LRUCache[tuple[Any, ...], _Entry]] = [
            LRUCache(CAPACITY, getsizeof=lambda entry: entry.size) for _ in ("light", "heavy")
        ]
        self._computing: weakref.WeakValueDictionary[Hashable, Any] = weakref.WeakValueDictionary()
        self._tables: weakref.WeakSet[Any] = weakref.WeakSet()
        self._forgotten: deque[str] = deque()  # filled by the garbage collector, which must not wait for the lock
        self._lock = threading.Lock()

    def get(self, table: Any, name: Hashable, compute: Callable[[], Any], values: int) -> Any:
        """`table` is the user's own data that the result comes from, if any, and `values` the size of the data."""
        key, shelf = (table and table.token, name), self._shelves[values >= HEAVY]
        with self._lock:
            self._drop_forgotten()
            entry = shelf.get(key)
            if entry is None:
                alone = self._computing.setdefault(key, threading.RLock())
                if table and table not in self._tables:
                    self._tables.add(table)
                    weakref.finalize(table, self._forgotten.append, table.token)
        if entry is None:
            with watcher().turn(values), alone:  # thirty visitors who ask at once cause one computation
                with self._lock:
                    entry = shelf.get(key)
                if entry is None:
                    watcher().checkpoint()
                    with failures.collected() as failed:
                        result = attempt(compute)
                    entry = _Entry(result, _ENTRY + _size(result, set()), failed)
                    with self._lock, suppress(ValueError):  # larger than the whole shelf
                        shelf[key] = entry
        failures.report(entry.failed)
        if isinstance(entry.result, Problem):
            raise entry.result.copy()
        return entry.result

    def purge(self) -> None:
        """Drop what came from data that is gone now, instead of at the next use."""
        with self._lock:
            self._drop_forgotten()

    def clear(self) -> None:
        with self._lock:
            for shelf in self._shelves:
                shelf.clear()

    def _drop_forgotten(self) -> None:
        while self._forgotten:
            token = self._forgotten.popleft()
            for shelf in self._shelves:
                for key in [key for key in shelf if key[0] == token]:
                    del shelf[key]

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker is sent no results. It keeps its own, from one task to the next."""
        return _in_worker, ()


def _in_worker() -> Store:
    return shared


shared = Store()  # of this process: the dashboard's, for all its visitors, or a worker's


def _size(value: Any, seen: set[int]) -> int:
    if value is None or isinstance(value, str | bytes | bytearray | int | float | type) or callable(value):
        return sys.getsizeof(value)
    if isinstance(value, list | tuple):
        return sys.getsizeof(value) + sum(_size(each, seen) for each in value)
    if isinstance(value, dict):
        return _size(list(value.values()), seen)
    if isinstance(value, np.ndarray):
        return value.nbytes + 128
    if hasattr(value, "memory_usage") or hasattr(value, "estimated_size"):  # pandas and polars
        return int(np.sum(value.memory_usage()) if hasattr(value, "memory_usage") else value.estimated_size())
    if id(value) in seen:
        return 0
    seen.add(id(value))
    try:
        return 128 + _size(value.__getstate__(), seen)  # also reaches the node arrays of scikit-learn's trees
    except Exception:  # a user's model may hold what cannot be pickled, such as an open file
        return sys.getsizeof(value)
