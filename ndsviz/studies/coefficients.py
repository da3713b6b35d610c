"""Which coefficients can be quoted? Those of an unpenalised logistic fit to all rows, in each column's own unit.

Prior correction has the inverse Hessian's standard errors, and reweighting the sandwich's (King and Zeng 2001). With
weights of the user's own both have the sandwich's, and with groups the clustered one's.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ndsviz.data.dataset import Scaled
from ndsviz.engine.design import Design
from ndsviz.engine.learner import Task
from ndsviz.engine.logistic import MAX_DIRECT, Logistic
from ndsviz.engine.newton import sigmoid
from ndsviz.engine.rows import Batch, Matrix, Outcomes
from ndsviz.engine.sampling import negatives_to_keep, shuffled_negatives
from ndsviz.errors import Problem, attempt
from ndsviz.studies.setup import Setup, Stage
from ndsviz.studies.workbench import load, memo
from ndsviz.words import listing, quoted

KEYS = ("prior", "reweight")
MAX_CONDITION_NUMBER = 1e13  # Of the Hessian. Above it, its inverse is mostly rounding error.
SINGULAR_FIT_MESSAGE = (
    "The standard errors cannot be computed, as the fit is almost singular: the rows are nearly separated, or a few "
    "of them carry most of the weight. Use more rows or fewer features."
)


class Separated(NamedTuple):
    names: tuple[str, ...]  # of the features that separate by themselves
    complete: bool  # no fit is left without their rows


class Separation(Problem):
    """Its arguments are the features that separate by themselves."""

    def __str__(self) -> str:
        return (
            f"Perfect separation: some rows' outcome follows from {listing(map(quoted, self.args)) or 'some features'} "
            "without error, so the odds ratios are infinite. Leave out any column that was recorded after the outcome, "
            "merge rare categories, or use more rows."
        )


@dataclass(frozen=True)
class Fit:
    """At one ratio. The arrays hold the intercept, and then the features in `names`."""

    names: tuple[str, ...]
    estimates: dict[str, np.ndarray]  # by strategy
    errors: dict[str, np.ndarray]
    one_sided: tuple[str, ...]  # features that occur in one class only, and are left out with their rows
    redundant: tuple[str, ...]  # left out, as earlier features add up to them
    rows: int
    beta: float
    groups: int  # 0 if the rows have none


@dataclass(frozen=True)
class Coefficients:
    fits: dict[float, Fit]  # by ratio
    problems: dict[float, str]  # for the ratios that have none
    baselines: tuple[tuple[str, str], ...] = ()
    dates: tuple[str, ...] = ()
    separated: Separated | None = None  # with every row
    has_copied_rows: bool = False  # The groups of the fits are then sets of identical rows.

    def records(self) -> list[dict[str, Any]]:
        return [
            {"ratio": ratio, "strategy": key, "feature": name, "estimate": estimate, "standard_error": error}
            for ratio, fit in self.fits.items()
            for key in KEYS
            for name, estimate, error in zip(
                ["intercept", *(each + "'" * (each == "intercept") for each in fit.names)],
                fit.estimates[key].tolist(),
                fit.errors[key].tolist(),
                strict=True,
            )
        ]


def run(setup: Setup, ratios: Sequence[float] = ()) -> Coefficients:
    """With every row, and with 1 negative in each of `ratios` kept at random."""
    return _run(setup, tuple(sorted({1, *ratios})))


@memo(Stage.DATA)
def _run(setup: Setup, ratios: tuple[float, ...]) -> Coefficients:
    if (width := len(load(setup).names)) > MAX_DIRECT:
        message = f"Odds ratios are given for up to {MAX_DIRECT} features, and these rows have {width:,}."
        return Coefficients({}, dict.fromkeys(ratios, message))
    if setup.table and (matching_column := setup.table.find_matching_column()):
        message = (
            f"The rows look like matched case-control sets: {quoted(matching_column)} spreads the positives far more "
            "evenly than chance would. A logistic fit that ignores the matching gives biased odds ratios, so none are "
            "shown. Use conditional logistic regression, such as ConditionalLogit in statsmodels or clogit in R."
        )
        return Coefficients({}, dict.fromkeys(ratios, message))
    whole = setup.whole()
    positives, negatives = np.flatnonzero(whole.rows.y), shuffled_negatives(whole.rows.y, setup.seed)

    def at(ratio: float) -> Fit:
        kept = negatives[: negatives_to_keep(len(negatives), ratio)]
        return _fit(whole, whole.rows.batch(np.sort(np.r_[positives, kept])), len(kept) / len(negatives))

    tried = {ratio: attempt(at, ratio) for ratio in ratios}
    fits = {ratio: each for ratio, each in tried.items() if isinstance(each, Fit)}
    problems = {ratio: str(each) for ratio, each in tried.items() if ratio not in fits}
    has_copied_rows = setup.table is not None and setup.table.repeated_rows.copy_groups is not None
    return Coefficients(fits, problems, whole.baselines, whole.dates, _separated(tried[1]), has_copied_rows)


def _separated(fit: Fit | Problem) -> Separated | None:
    if isinstance(fit, Problem):
        return Separated(fit.args, complete=True) if isinstance(fit, Separation) else None
    return Separated(fit.one_sided, complete=False) if fit.one_sided else None


def _fit(whole: Scaled, batch: Batch, share: float) -> Fit:
    """`share` of the negatives is in the batch."""
    assert whole.rows.origin is not None
    origin, beta, names = whole.rows.origin, share * whole.rows.beta, np.array(whole.names, dtype=object)
    one_sided, (x, outcomes) = _without_one_sided(batch, origin)
    if not 0 < outcomes.rate < 1:
        raise Separation(*names[one_sided])
    used = _independent(x, outcomes.count)
    x = x if used.all() else x[:, used]
    # To a column's own unit, for the coefficients and their covariance alike.
    convert = np.diag(np.r_[1, 1 / whole.spread[used]])
    convert[0, 1:] = -origin[used]

    estimates, errors, line = {}, {}, None
    for key, negative in zip(KEYS, (whole.rows.beta, 1 / share), strict=True):
        weight = outcomes.weight * np.where(outcomes.y == 1, 1, negative)
        if line is None or beta != 1:
            line = attempt(lambda each: Logistic("none").fit(Task(x, outcomes.y, each)).line, weight)
        if isinstance(line, Problem):
            raise Separation(*names[used][_apart(x, outcomes.y == 1)])
        robust = key == "reweight" or whole.rows.weight is not None
        estimates[key] = convert @ line
        variances = np.diag(convert @ _covariance(x, outcomes, weight, line, robust) @ convert.T)
        if not (variances > 0).all():
            raise Problem(SINGULAR_FIT_MESSAGE)
        errors[key] = np.sqrt(variances)
    estimates["prior"][0] += math.log(beta)
    return Fit(
        tuple(names[used]),
        estimates,
        errors,
        tuple(names[one_sided]),
        tuple(names[~used & ~one_sided]),
        round(outcomes.count.sum()),
        beta,
        0 if outcomes.group is None else len(np.unique(outcomes.group)),
    )


def _apart(x: Matrix, positive: np.ndarray) -> np.ndarray:
    """The features on which the classes' ranges do not overlap."""
    (low, high), (other_low, other_high) = (
        (_dense(x[rows].min(axis=0)).ravel(), _dense(x[rows].max(axis=0)).ravel()) for rows in (positive, ~positive)
    )
    return (high <= other_low) | (other_high <= low)


def _without_one_sided(batch: Batch, origin: np.ndarray) -> tuple[np.ndarray, tuple[Matrix, Outcomes]]:
    """A feature that is above 0 in one class only has no finite coefficient, and its rows then tell nothing more."""
    x, outcomes, found = batch.x, batch.outcomes, np.zeros(len(origin), bool)
    if not outcomes.weight.all():
        x, outcomes = x[outcomes.weight > 0], outcomes.at(outcomes.weight > 0)
    while 0 < outcomes.y.sum() < len(outcomes.y):
        lowest = _dense(x.min(axis=0)).ravel() + origin
        sums = np.array([side @ x + origin * side.sum() for side in (outcomes.y, 1 - outcomes.y)])
        new = (np.abs(lowest) < 1e-9) & (sums.min(axis=0) < 1e-6) & (sums.max(axis=0) >= 1e-6)
        if not new.any():
            break
        found |= new
        rest = np.flatnonzero((_dense(x[:, new]) + origin[new]).max(axis=1) < 1e-9)
        x, outcomes = x[rest], outcomes.at(rest)
    return found, (x, outcomes)


def _dense(x: Matrix) -> np.ndarray:
    return x.toarray() if sparse.issparse(x) else x


def _independent(x: Matrix, count: np.ndarray) -> np.ndarray:
    """The features that are no linear combination of the intercept and those before them."""
    left = Design(x).gram(count)
    sizes, used = np.diag(left).copy(), np.zeros(len(left), bool)
    for at in range(len(left)):
        if left[at, at] > 1e-9 * sizes[at]:
            used[at] = True
            left = left - np.outer(left[at], left[at]) / left[at, at]
    return used[1:]


def _covariance(x: Matrix, outcomes: Outcomes, weight: np.ndarray, line: np.ndarray, robust: bool) -> np.ndarray:
    design = Design(x)
    p = sigmoid(design @ line)
    hessian = design.gram(weight * p * (1 - p))
    if np.linalg.cond(hessian) > MAX_CONDITION_NUMBER:
        raise Problem(SINGULAR_FIT_MESSAGE)
    inverse = np.linalg.inv(hessian)
    scores = weight * (outcomes.y - p)
    if outcomes.group is None:
        return inverse @ design.gram(scores**2 / outcomes.count) @ inverse if robust else inverse
    rows, groups = len(p), len(np.unique(outcomes.group))
    adding = sparse.csr_array((scores, (outcomes.group, np.arange(rows))))
    sums = np.c_[adding.sum(axis=1), _dense(adding @ x)]
    small_sample = groups / max(groups - 1, 1) * (rows - 1) / max(rows - len(line), 1)  # as in Stata and statsmodels
    return small_sample * inverse @ (sums.T @ sums) @ inverse
