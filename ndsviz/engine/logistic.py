"""Logistic regression, solved tightly enough that solver error is never mistaken for drift."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ndsviz.engine import newton
from ndsviz.engine.design import Design
from ndsviz.engine.learner import Learner, Task
from ndsviz.engine.rows import Matrix
from ndsviz.errors import Problem

MAX_DIRECT = 500  # features up to which the Hessian is formed
_STRIDE = 8


@dataclass(frozen=True)
class LinearModel:
    line: np.ndarray  # the intercept, then the coefficients
    own_weight = 1.0

    def logits(self, x: Matrix) -> np.ndarray:
        return x @ self.line[1:] + self.line[0]


@dataclass(frozen=True)
class Logistic(Learner):
    """The objective and `C` are those of scikit-learn's `LogisticRegression`."""

    penalty: str = "l2"
    C: float = 1.0
    penalize_intercept: bool = False
    linear = has_intercept = True

    @property
    def penalised(self) -> bool:
        return self.penalty != "none"

    def fit(self, task: Task) -> LinearModel:
        free = task.intercept and (self.penalty == "none" or not self.penalize_intercept)
        if task.x.shape[1] <= MAX_DIRECT:
            line = self._by_newton(task, free)
        elif self.penalty == "l2" and not np.any(task.offset):
            # A penalised intercept is the coefficient of a column of ones, like any other.
            line = self._wide(newton.with_ones(task.x) if task.intercept and not free else task.x, task, free)
        else:
            raise Problem(
                f"This table has {task.x.shape[1]:,} features once its categories are spelled out. Above "
                f"{MAX_DIRECT}, only the L2 penalty is available, and hard negatives need reweighting."
            )
        return LinearModel(line if task.intercept else np.r_[0.0, line])

    def _by_newton(self, task: Task, free: bool) -> np.ndarray:
        y, weight, offset = task.y, task.weight, np.broadcast_to(task.offset, task.y.shape)
        start = np.zeros(task.x.shape[1] + task.intercept)
        if free:
            start[0] = np.log((weight @ y) / (weight @ (1 - y))) - np.mean(task.offset)
        # With no penalty, a vanishing one picks the shortest of the equally good fits to collinear features.
        l1, l2 = {"l1": (1 / self.C, 0), "l2": (0, 1 / self.C), "none": (0, weight.sum() / 1e11)}[self.penalty]

        def solve(every: int) -> np.ndarray:
            x = task.x if every == 1 else task.x[::every]
            rows = _design(x, task.intercept), np.ascontiguousarray(y[::every]), weight[::every] * every
            return newton.minimise(*rows, l1=l1, l2=l2, free_first=free, offset=offset[::every], start=start)

        positives, width = y[::_STRIDE].sum(), len(start)
        if len(y) > 5_000 and 5 * width < positives < len(y) / _STRIDE - 5 * width and self.penalty != "none":
            # A slice of the rows only supplies the starting point, which halves the passes over all of them.
            with suppress(Problem):
                start = solve(_STRIDE)
        return (
            _unpenalised(newton.with_ones(task.x) if task.intercept else task.x, task, solve(1))
            if self.penalty == "none"
            else solve(1)
        )

    def _wide(self, x: Matrix, task: Task, free: bool) -> np.ndarray:
        """Fit with the L2 penalty, by Newton steps that conjugate gradients solve without forming the Hessian."""
        design = newton.with_ones(x) if free else x
        start = np.zeros(design.shape[1])
        if free:
            start[0] = np.log((task.weight @ task.y) / (task.weight @ (1 - task.y)))
        return newton.minimise(design, task.y, task.weight, l2=1 / self.C, free_first=free, start=start, iterative=True)


def _design(x: Matrix, intercept: bool) -> Matrix:
    """A small dense matrix is quickest as a copy in column order. A large one is not worth copying."""
    if not intercept:
        return x
    return Design(x) if sparse.issparse(x) or x.size > 5_000_000 else newton.with_ones(x)


def _unpenalised(design: Matrix, task: Task, values: np.ndarray) -> np.ndarray:
    """At the optimum a further Newton step is nil. If it is not, the fit is very steep or has no optimum."""
    y, weight, logits = task.y, task.weight, design @ values + task.offset
    if np.abs(logits).max() <= 8 or np.abs(design @ newton.step(design, y, weight, logits, values)).max() < 1e-3:
        return values
    if _separable(design, 2 * y - 1, logits):
        raise Problem(
            "Perfect separation: in these training rows some features tell the classes apart without error, "
            "so unpenalised coefficients grow without limit. Choose the L1 or L2 penalty, or keep more rows."
        )
    return newton.minimise(design, y, weight, offset=task.offset, start=values)


def _separable(design: Matrix, sign: np.ndarray, logits: np.ndarray) -> bool:
    """Whether some direction helps some row and harms none. The linear program takes rows only as it harms them."""
    from scipy.optimize import linprog

    rows = np.argsort(sign * logits)[:1_000]
    while True:
        harm = sparse.diags_array(-sign[rows]) @ design[rows]
        found = linprog(-(design.T @ sign), harm, np.zeros(len(rows)), bounds=(-1, 1))
        if not found.success or -found.fun < 1e-6:
            return False
        margins = sign * (design @ found.x)
        harmed = np.setdiff1d(np.flatnonzero(margins < -1e-7), rows)
        if not len(harmed):
            return True
        rows = np.r_[rows, harmed[np.argsort(margins[harmed])[:1_000]]]
