"""How often the audit fails a sound model, and how often it names a planted cause: `python -m benchmarks.audits`."""

import sys
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

import ndsviz

Call = dict[str, Any]  # the arguments of `ndsviz.audit`


def _table(random: np.random.Generator, rows: int) -> pd.DataFrame:
    """`z` holds the true log-odds, for about 5% positives."""
    return pd.DataFrame(
        {
            "country": random.choice(list("ABCDE"), rows),
            "device": random.choice(["phone", "desktop"], rows),
            "day": pd.Timestamp("2024-06-01") + pd.to_timedelta(random.integers(20, size=rows), "D"),
            "age": random.integers(18, 80, rows),
            "z": random.normal(-3.3, 1, rows),
            "luck": random.random(rows),
        }
    )


def _call(table: pd.DataFrame, scores: Any = None, times: Any = 1, **more: Any) -> Call:
    """The true rate is `times` what `z` says, and the scores are `z` unless they are given."""
    y, by = table.luck < expit(table.z) * times, table.drop(columns=["z", "luck"])
    return {"y": y, "scores": expit(table.z if scores is None else scores), "by": by} | more


def _accounts(random: np.random.Generator, sizes: np.ndarray, shared: float = 1.0, **more: Any) -> Call:
    """Each row takes its account's luck with the chance `shared`."""
    table = _table(random, len(sizes)).assign(account=[f"A{at}" for at in range(len(sizes))])
    table = table.loc[table.index.repeat(sizes)].reset_index(drop=True)
    own = _table(random, len(table))
    luck = table.luck.where(random.random(len(table)) < shared, own.luck)
    return _call(table.assign(day=own.day, device=own.device, luck=luck), **more)


def _hospitals(random: np.random.Generator, rows: int) -> Call:
    """Each has a rate of its own, and the scores are right on average."""
    hospital = random.choice(20, rows, p=random.dirichlet([2] * 20))
    return _call(_table(random, rows), times=random.gamma(6, 1 / 6, 20)[hospital], groups=hospital)


def _by_outcome(random: np.random.Generator, rows: int) -> Call:
    table = _table(random, 5 * rows)
    kept = (table.luck < expit(table.z)) | (random.random(len(table)) < 0.1)
    return _call(table[kept], true_rate=expit(table.z).mean())


def _counted(random: np.random.Generator, rows: int) -> Call:
    table = _table(random, rows // 20)
    seen = random.integers(1, 400, len(table))
    events = random.binomial(seen, expit(table.z))
    lines = pd.concat([table.assign(luck=0.0), table.assign(luck=1.0)])
    return _call(lines, counts=np.r_[events, seen - events])


SOUND: dict[str, Callable[[np.random.Generator, int], Call]] = {
    "Independent": lambda random, rows: _call(_table(random, rows)),
    "Weighted": lambda random, rows: _call(_table(random, rows), sample_weight=random.lognormal(0, 1, rows)),
    "Drawn by outcome": _by_outcome,
    "Counted": _counted,
    "Five for each account": lambda random, rows: _accounts(random, np.full(rows // 5, 5), groups="account"),
    "The same, with no group named": lambda random, rows: _accounts(random, np.full(rows // 5, 5)),
    "Accounts of 1 to 300 rows, with no group named": lambda random, rows: _accounts(
        random, random.zipf(2, rows // 4).clip(1, 300), 0.7
    ),
    "Twenty hospitals": _hospitals,
}


def _either(random: np.random.Generator) -> float:
    return float(random.choice([0.5, 2]))


# Each is an error of 2×. A segment or the late period holds half the rows.
PLANTED: dict[str, Callable[[np.random.Generator, pd.DataFrame], Call]] = {
    "beta": lambda random, table: _call(table, table.z + np.log(10 * _either(random)), kept=0.1),
    "raw-match": lambda random, table: _call(table, kept=random.choice([0.5, 0.1])),
    "other-class": lambda random, table: _call(table, -table.z),
    "slope": lambda random, table: _call(table, (table.z + 2.5) * _either(random) - 2.5),
    "segment": lambda random, table: _call(table, table.z + np.log(_either(random)) * (table.device == "phone")),
    "late-labels": lambda random, table: _call(table, times=np.where(table.day.dt.day > 10, 0.5, 1)),
}


def false_alarms(kind: str, rows: int, seeds: range) -> int:
    return sum(bool(ndsviz.audit(**SOUND[kind](np.random.default_rng(seed), rows)).faults) for seed in seeds)


def named(cause: str, positives: int, seeds: range) -> Counter[str | None]:
    rows = round(positives / (0.039 if cause == "late-labels" else 0.052))
    draws = (np.random.default_rng(seed) for seed in seeds)
    return Counter(ndsviz.audit(**PLANTED[cause](random, _table(random, rows))).cause for random in draws)


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:] or (10_000, 400))
    chosen = range(first, first + count)
    for each in SOUND:
        print(each, *(f"{false_alarms(each, rows, chosen) / count:.1%}" for rows in (2_000, 20_000)), sep=" | ")
    for each in PLANTED:
        print(each, *(named(each, positives, chosen).most_common() for positives in (100, 200, 1_000)), sep=" | ")
