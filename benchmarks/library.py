"""What advice costs, in CPU time as fits to all rows; and what training as advised saves."""

import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from lightgbm import LGBMClassifier
from scipy.special import expit
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

import ndsviz

MODELS = {
    "LightGBM": (LGBMClassifier(n_jobs=1, verbose=-1), (200_000, 1_000_000)),
    "Forest": (RandomForestClassifier(10, min_samples_leaf=50, random_state=0), (200_000,)),
    "Logistic regression": (LogisticRegression(), (200_000, 1_000_000)),
}


def _timed(work: Callable[[], Any]) -> tuple[float, Any]:
    started = time.process_time()
    result = work()
    return time.process_time() - started, result


def measure(model: Any, rows: int, seed: int = 7) -> list[str]:
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 20))
    y = random.random(rows) < expit(-5.1 + 1.2 * x[:, 0] - 0.7 * x[:, 1] + 0.5 * x[:, 2] * x[:, 3])  # 1.6% positives
    ndsviz.compare(model, x[:5_000], y[:5_000], random_state=seed)  # the imports

    def seconds(each: Any, index: Any = slice(None)) -> float:
        some, labels = x[index], y[index]
        return min(_timed(partial(clone(each).fit, some, labels))[0] for _ in range(2))

    whole = seconds(model)
    tuning, tuned = _timed(partial(ndsviz.tune, model, x, y, random_state=seed))
    comparing = _timed(partial(ndsviz.compare, model, x, y, ratio=20, random_state=seed))[0]
    recipe = partial(ndsviz.DownsampledClassifier, model, random_state=seed)
    advised = seconds(recipe(ratio=tuned.ratio, sampler=tuned.sampler, strategy=tuned.strategy))
    overhead = seconds(recipe(ratio=20, strategy="prior")) / seconds(model, y | (random.random(rows) < 1 / 20))
    return [
        f"{whole:.2f} s",
        f"{tuning / whole:.1f}",
        f"{comparing / whole:.1f}",
        f"{tuned.sampler} at {tuned.ratio:g}, `{tuned.strategy}`",
        f"{tuned.speedup:.1f}×",
        f"{whole / advised:.1f}×",
        f"{overhead:.2f}",
    ]


def run() -> Iterator[Sequence[str]]:
    yield "Model, rows", "One fit", "`tune`", "`compare`", "Advice", "Speed-up stated", "Speed-up timed", "Estimator"
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for name, (model, sizes) in MODELS.items():
            for rows in sizes:
                yield f"{name}, {rows:,}", *measure(model, rows)
