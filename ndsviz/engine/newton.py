"""Newton's method for logistic fits.

scikit-learn has no offsets and no fractional labels, which hard negatives and calibration need. Its L1 solvers stop
far from the optimum when features are collinear (liblinear by more than 1 on `gaussian`), and that error would be
drawn as drift. Here each L1 step is solved exactly, by SciPy's non-negative least squares.
"""

import numpy as np
from scipy import sparse
from scipy.special import logit

from ndsviz.engine.design import Design, gram
from ndsviz.engine.rows import Matrix
from ndsviz.errors import Problem

NOT_CONVERGED = "The fit did not converge, so it is not shown. Use a penalty with a lower C, or keep more rows."
_CLOSE = 1e-3  # in log-odds; convergence is quadratic, so the step after this one would be about its square
_LONGEST = 10.0
MIN_VARIANCE = 1e-16  # Of a row's outcome. It keeps the Hessian positive definite.
CG_TOLERANCE = 1e-3  # The relative residual of an iteratively solved step.
SUREST = float(logit(1 - 1e-15))  # trees score exactly 0 and 1, whose log-odds would be infinite


def to_logits(scores: np.ndarray) -> np.ndarray:
    return np.clip(logit(scores), -SUREST, SUREST)


def sigmoid(logits: np.ndarray) -> np.ndarray:
    """SciPy's `expit` in NumPy's vectorised operations, which are three times as fast."""
    values = np.exp(np.minimum(-logits, 700.0))
    values += 1
    return np.reciprocal(values, out=values)


def log_losses(logits: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.log1p(np.exp(-np.abs(logits))) + np.maximum(logits, 0) - y * logits


def with_ones(x: Matrix) -> Matrix:
    if sparse.issparse(x):
        return sparse.hstack([sparse.csr_array(np.ones((x.shape[0], 1))), x], format="csr")
    design = np.ones((x.shape[0], x.shape[1] + 1), order="F")
    design[:, 1:] = x
    return design


def intercept_only(offset: np.ndarray, y: np.ndarray, weight: np.ndarray) -> float:
    """The shift in log-odds that makes the mean prediction equal the mean outcome."""
    return float(minimise(np.ones((len(y), 1)), y, weight, offset=offset)[0])


def minimise(
    design: Matrix,
    y: np.ndarray,
    weight: np.ndarray,
    *,
    l1: float = 0.0,
    l2: float = 0.0,
    free_first: bool = True,
    offset: np.ndarray | float = 0.0,
    start: np.ndarray | None = None,
    iterative: bool = False,
) -> np.ndarray:
    """Minimise Σ weight · log loss + l1·Σ|b| + l2·Σb²/2, leaving the first coefficient unpenalised if `free_first`.

    With `iterative`, which needs `l1` = 0, the Hessian is never formed.
    """
    line = np.zeros(design.shape[1]) if start is None else start.astype(float)
    logits = design @ line + offset

    def objective(length: float) -> float:
        penalised = (line + length * change)[int(free_first) :]
        penalty = l1 * np.abs(penalised).sum() + l2 * (penalised @ penalised) / 2
        return weight @ log_losses(logits + length * moves, y) + penalty

    for _ in range(100):
        if iterative:
            change = _solve_step_iteratively(design, y, weight, logits, line, l2, free_first)
        else:
            change = step(design, y, weight, logits, line, l1, l2, free_first)
        moves = design @ change
        farthest, length = np.abs(moves).max(), 1.0
        if farthest > 1:  # a full step that moves no row by more than 1 always descends
            length = min(1.0, _LONGEST * max(1.0, np.abs(logits).max()) / farthest)
            before = objective(0)
            while length * farthest > 1 and objective(length) > before:
                length /= 2
        line += length * change
        logits += length * moves
        if farthest < _CLOSE:
            return line
    raise Problem(NOT_CONVERGED)


def step(
    design: Matrix,
    y: np.ndarray,
    weight: np.ndarray,
    logits: np.ndarray,
    line: np.ndarray,
    l1: float = 0.0,
    l2: float = 0.0,
    free_first: bool = True,
) -> np.ndarray:
    """The move from `line` to the minimum of the objective's quadratic model."""
    p = sigmoid(logits)
    descent = (weight * (y - p)) @ design
    curve = hessian(design, weight, p)
    if not l1:
        ridge = np.where(np.arange(len(line)) < free_first, 0, l2)
        return np.linalg.lstsq(curve + np.diag(ridge), descent - ridge * line, rcond=1e-15 if l2 else 1e-13)[0]
    if not free_first:
        return _lasso(curve, curve @ line + descent, l1) - line
    # The free coefficient follows the others, so it can be solved for and taken out.
    centre = curve[0, 1:] / curve[0, 0]
    rest = curve[1:, 1:] - centre[:, None] * curve[0, 1:]
    change = np.empty_like(line)
    change[1:] = _lasso(rest, rest @ line[1:] + descent[1:] - centre * descent[0], l1) - line[1:]
    change[0] = descent[0] / curve[0, 0] - centre @ change[1:]
    return change


def _solve_step_iteratively(
    design: Matrix,
    y: np.ndarray,
    weight: np.ndarray,
    logits: np.ndarray,
    coefficients: np.ndarray,
    l2: float,
    free_first: bool,
) -> np.ndarray:
    """Return the Newton step under an L2 penalty, by conjugate gradients with a diagonal preconditioner."""
    from scipy.sparse.linalg import LinearOperator, cg

    proba = sigmoid(logits)
    hessian_weights = weight * np.maximum(proba * (1 - proba), MIN_VARIANCE)
    ridge = np.where(np.arange(len(coefficients)) < free_first, 0, l2)
    transposed = design.T
    descent = transposed @ (weight * (y - proba)) - ridge * coefficients

    def multiply_hessian(vector: np.ndarray) -> np.ndarray:
        return transposed @ (hessian_weights * (design @ vector)) + ridge * vector

    if sparse.issparse(design):
        diagonal = transposed.power(2) @ hessian_weights + ridge
    else:
        diagonal = np.einsum("ij,ij,i->j", design, design, hessian_weights) + ridge
    operator = LinearOperator((len(ridge), len(ridge)), multiply_hessian, dtype=float)
    change, status = cg(operator, descent, rtol=CG_TOLERANCE, M=sparse.diags_array(1 / diagonal))
    if status != 0:
        raise Problem(NOT_CONVERGED)
    return change


def hessian(design: Matrix, weight: np.ndarray, p: np.ndarray) -> np.ndarray:
    bend = weight * np.maximum(p * (1 - p), MIN_VARIANCE)
    if isinstance(design, Design):
        return design.gram(bend)
    return ((design.T * bend) @ design).toarray() if sparse.issparse(design) else gram(design, bend)


def _lasso(curve: np.ndarray, pull: np.ndarray, l1: float) -> np.ndarray:
    """Minimise ½·b'·curve·b − pull'·b + l1·Σ|b|.

    With curve = R'R, the dual asks for the shortest R·b with |pull − R'(R·b)| ≤ l1. That is a least
    distance problem, which Lawson and Hanson reduce to non-negative least squares.
    """
    from scipy.optimize import nnls

    width = len(pull)
    if np.abs(pull).max() <= l1:
        return np.zeros(width)
    values, vectors = np.linalg.eigh(curve)
    scale = max(values[-1], l1)
    system = np.empty((width + 1, 2 * width))
    system[:-1, :width] = np.sqrt(np.maximum(values, 0) / scale)[:, None] * vectors.T
    system[-1, :width] = pull / scale
    system[:, width:] = -system[:, :width]
    system[-1] -= l1 / scale
    target = np.zeros(width + 1)
    target[-1] = 1
    parts, distance = nnls(system, target, maxiter=100 * width)
    if distance < 1e-8:
        raise Problem(NOT_CONVERGED)
    return (parts[:width] - parts[width:]) / distance**2
