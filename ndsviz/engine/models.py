"""The table of built-in models."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import numpy as np
from scipy import sparse

from ndsviz.engine.classifier import logits_of
from ndsviz.engine.learner import Learner, Task
from ndsviz.engine.limits import require_cells
from ndsviz.engine.logistic import Logistic
from ndsviz.engine.rows import Matrix
from ndsviz.pacing import watcher

Depth = int | Literal["unlimited"]


@dataclass(frozen=True)
class FittedTrees:
    estimator: Any
    dense: bool
    line = None
    own_weight = 1.0

    def logits(self, x: Matrix) -> np.ndarray:
        with _one_thread():
            return logits_of(self.estimator, _densely(x) if self.dense else x, 1)


@dataclass(frozen=True)
class Trees(Learner):
    make: Callable[[], Any]
    dense: bool = False
    in_steps: bool = False  # a forest grown a few trees at a time is the same forest, and can be stopped

    def fit(self, task: Task) -> FittedTrees:
        model, weight = self.make(), task.weight if np.any(task.weight != 1) else None
        x = _densely(task.x) if self.dense else task.x.astype(np.float32)
        with _one_thread():
            if not self.in_steps:
                return FittedTrees(model.fit(x, task.y, sample_weight=weight), self.dense)
            sizes = range(model.n_estimators, 0, -max(1, 100_000 // len(task.y)))[::-1]
            for trees in watcher().parts(sizes, len(sizes)):
                model.set_params(n_estimators=trees, warm_start=True).fit(x, task.y, sample_weight=weight)
        return FittedTrees(model, self.dense)


def _one_thread() -> AbstractContextManager[Any]:
    """These fits are too small to gain from threads, and on shared cores they lose several-fold."""
    return _thread_pools().limit(limits=1)


@cache
def _thread_pools() -> Any:
    import sklearn.utils  # noqa: F401  (the controller sees only the libraries that are already loaded)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _densely(x: Matrix) -> np.ndarray:
    if not sparse.issparse(x):
        return x
    require_cells(x.shape[0], x.shape[1], "the number of category columns, or choose a model other than boosting")
    return x.toarray()


def _limit(depth: Depth) -> int | None:
    return None if depth == "unlimited" else depth


def _tree(seed: int, depth: Depth, min_leaf: int) -> Trees:
    from sklearn.tree import DecisionTreeClassifier

    return Trees(lambda: DecisionTreeClassifier(max_depth=_limit(depth), min_samples_leaf=min_leaf, random_state=seed))


def _forest(seed: int, trees: int, min_leaf: int) -> Trees:
    from sklearn.ensemble import RandomForestClassifier

    return Trees(lambda: RandomForestClassifier(trees, min_samples_leaf=min_leaf, random_state=seed), in_steps=True)


def _boosting(seed: int, rounds: int, depth: Depth) -> Trees:
    from sklearn.ensemble import HistGradientBoostingClassifier as Boosting

    # Left to itself it stops early only above 10,000 rows, and that switch would be drawn as the cost of sampling.
    return Trees(
        lambda: Boosting(max_iter=rounds, max_depth=_limit(depth), early_stopping=False, random_state=seed), dense=True
    )


@dataclass(frozen=True)
class Entry:
    label: str
    options: tuple[str, ...]  # the settings that it reads
    build: Callable[..., Learner]  # from the seed and those settings


MODELS = {
    "logistic": Entry("Logistic regression", ("penalty", "C", "penalize_intercept"), lambda _, *each: Logistic(*each)),
    "tree": Entry("Decision tree", ("depth", "min_leaf"), _tree),
    "forest": Entry("Random forest", ("trees", "min_leaf"), _forest),
    "boosting": Entry("Gradient boosting", ("rounds", "depth"), _boosting),
}
