"""How often Drift names a cause that was planted: `python -m benchmarks.causes FIRST_SEED TABLES`."""

import sys
from collections import Counter
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from ndsviz.data.description import Description
from ndsviz.library import own_rows
from ndsviz.studies import slopes
from ndsviz.studies.setup import OwnSetup

CAUSES = ("noise", "penalty", "small-sample", "wrong-model")


def planted(cause: str, seed: int) -> tuple[Any, np.ndarray, np.ndarray, float]:
    """A model, its rows and the highest ratio. The features are correlated, and their number and effects vary."""
    random = np.random.default_rng([seed, CAUSES.index(cause)])
    small = cause == "small-sample"
    rows, width = (6_000, random.integers(10, 16)) if small else (60_000, random.integers(3, 10))
    x = random.normal(size=(rows, width)) + 0.5 * random.normal(size=(rows, 1))
    effects = random.normal(size=width)
    logits = x @ effects / (x @ effects).std() * random.uniform(0.9, 1.4) + random.uniform(-4.6, -3.4)
    if cause == "wrong-model":
        bend = x[:, 0] * x[:, 1] if random.random() < 0.5 else x[:, 0] ** 2 - 1
        logits += 0.6 * bend + 1.2 * x[:, 0] - 1.5
    strength = {"penalty": random.choice([0.001, 0.003]), "small-sample": np.inf}.get(cause, 1.0)
    model = LogisticRegression(C=strength, solver="newton-cholesky")
    return model, x, random.random(rows) < expit(logits), 100 if small else random.choice([100, 200])


def named(cause: str, seed: int) -> str | None:
    model, x, y, ratio = planted(cause, seed)
    found = slopes.diagnose(OwnSetup(*own_rows(model, x, y, Description()), seed), [ratio])
    return found.cause if found else None


if __name__ == "__main__":
    first, tables = map(int, sys.argv[1:])
    for each in CAUSES:
        print(each, Counter(named(each, seed) for seed in range(first, first + tables)).most_common(), flush=True)
