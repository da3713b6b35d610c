"""Deal rows into equal parts, for the test split, calibration rows and cross-validation alike."""

from numbers import Integral
from typing import Any

import numpy as np

from ndsviz.errors import Problem


def assign_folds(y: np.ndarray, group: np.ndarray | None, parts: int, seed: int) -> np.ndarray:
    """Each row's part, from 0 to `parts` − 1. Positives are spread evenly, and a group stays together."""
    positives: np.ndarray
    if group is None:
        member, positives = np.arange(len(y)), y.astype(np.uint8)
    else:
        member = np.unique(group, return_inverse=True)[1]
        positives = np.bincount(member, weights=y)
    order = np.random.default_rng([seed, parts]).permutation(len(positives))
    order = order[np.argsort(positives[order], kind="stable")[::-1]]
    part = np.empty(len(order), dtype=np.int8)
    part[order] = np.arange(len(order)) % parts
    return part[member]


def latest(time: np.ndarray, share: float) -> np.ndarray:
    """Which rows are about this share of the latest. Rows of the same time stay together."""
    cut = np.quantile(time, 1 - share, method="lower")
    late = time > cut if cut < time.max() else time == cut
    if late.all():
        raise Problem("All rows have the same time, so the latest cannot be set aside.")
    return late


def backwards(time: np.ndarray, parts: int) -> np.ndarray:
    """The later half of the rows in equal stretches, numbered from the latest. The earlier half is number `parts`."""
    age = np.argsort(np.argsort(time, kind="stable")[::-1])
    return np.minimum(age * 2 * parts // len(time), parts).astype(np.int8)


def seed_of(random_state: Any) -> int:
    from sklearn.utils import check_random_state

    if isinstance(random_state, Integral) and 0 <= int(random_state) < 2**32:
        return int(random_state)
    if isinstance(random_state, np.random.RandomState | None):
        return int(check_random_state(random_state).randint(2**31))
    raise Problem(f"random_state must be from 0 to 2**32 - 1, a RandomState or None, not {random_state!r:.60}.")
