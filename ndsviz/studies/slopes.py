"""How far do the slopes move as negatives are dropped, and why?

Their change is measured by what it does to the log-odds, as a share of the spread of the full fit's. It is then split
in three: what goes with the penalty, what stays when the model is right by construction, and the rest.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import bdtr, fdtrc

from ndsviz.data.dataset import Scaled
from ndsviz.engine import newton
from ndsviz.engine.classifier import Fitted
from ndsviz.engine.design import Design
from ndsviz.engine.logistic import MAX_DIRECT, LinearModel, Logistic
from ndsviz.engine.pipeline import Part, Plan, Predictor, Trainer
from ndsviz.engine.rows import Rows
from ndsviz.engine.sampling import SAMPLERS
from ndsviz.errors import Problem, attempt
from ndsviz.pacing import watcher
from ndsviz.studies import coefficients
from ndsviz.studies.setup import Setup, Stage
from ndsviz.studies.workbench import applicable, load, memo, sensible, train, trainer

Cause = Literal["noise", "penalty", "small-sample", "wrong-model"]
Doubt = Literal["sampler", "wide", "tie", "solver", "separation"]
Changes = tuple[np.ndarray, np.ndarray]  # of the slopes in each repeat, or NaN with no fit; and the slopes on all rows

LARGE = 0.1  # of the spread, below which drift is no matter
_STILL_LARGE = 0.3
_CHANCE = 0.01
_MOST_REPEATS = 50
_LEAST_SHARE, _TIE = 0.25, 0.8  # of the drift, for a cause to be named; and of the first cause's, for a second to tie
_PLENTY = 50  # positives for each coefficient, from which a fit to all rows has no bias to speak of
_NEARLY_FREE = Logistic("l2", 100)  # on features of like size: a penalty that only keeps separated rows finite


class Movement(NamedTuple):
    """From all rows to one ratio. Each figure is a share of the slopes' size."""

    drift: float  # the mean change, less what the repeats' noise explains
    growth: float  # the part of it that only scales the slopes; negative if they shrink
    scatter: float  # of a single fit around that mean
    certain: bool  # the drift is beyond chance

    @property
    def drifts(self) -> bool:
        return self.certain and self.drift >= LARGE


@dataclass(frozen=True)
class Diagnosis:
    ratio: float
    movement: Movement  # of the uncorrected fit, whose slopes prior correction shares
    cause: Cause | None
    doubt: Doubt | None = None  # why there is no cause
    shares: dict[Cause, float] = field(default_factory=dict)  # of the drift, the largest first
    unpenalised: Movement | None = None
    separating: tuple[str, ...] = ()  # the features to blame for separation, if any are by themselves

    @property
    def curable(self) -> bool:
        """Whether there is a drift that other settings might remove."""
        return self.movement.drifts and self.cause != "noise" and self.doubt not in ("solver", "separation")


class Cure(NamedTuple):
    changes: dict[str, Any]  # to the setup
    movement: Movement


def diagnose(setup: Setup, ratios: Sequence[float]) -> Diagnosis | None:
    """At the highest ratio at which most samples give a fit. None if there is no such ratio, or no slope to move."""
    for ratio in reversed(sensible(setup, ratios)):
        if ratio > 1 and (found := _diagnose(setup.but(ratio=ratio).using("none"))):
            return found
    return None


def movement(setup: Setup) -> Movement | None:
    """With the setup's own strategy and ratio."""
    found = _changes(setup.using(setup.strategy))
    return found and _measured(setup, *found)


def cure(setup: Setup, found: Diagnosis) -> Cure | None:
    """The first change that is measured to halve the drift."""
    setup = setup.but(ratio=found.ratio, strategy="none")
    for changes in _candidates(setup, found):
        after = movement(setup.but(**changes))
        # A weaker penalty should do about all that none would, and a lower ratio should leave nothing more to cure.
        most = found.unpenalised.drift + LARGE if "C" in changes and found.unpenalised else _STILL_LARGE
        if after and after.drift < min(found.movement.drift / 2, most) and not (after.drifts and "ratio" in changes):
            return Cure(changes, after)
    return None


def _candidates(setup: Setup, found: Diagnosis) -> Iterator[dict[str, Any]]:
    if not found.curable:
        return
    if found.doubt == "sampler":
        yield from ({"sampler": "undersample"}, {"sampler": "undersample", "strategy": "reweight"})
        return
    learner, suspects = setup.learner, list(found.shares)[: 2 if found.doubt == "tie" else 1]
    if "penalty" in suspects and isinstance(learner, Logistic) and not setup.own_model:
        yield from ({"C": each} for each in (0.1, 1, 3, 10, 100, 1_000) if each > learner.C)
    weighted = {"strategy": "reweight"} if "reweight" in applicable(setup) else {}
    if weighted and "small-sample" not in suspects:
        yield weighted
    # Under a wrong model a lower ratio alone would hide the drift of a table that was sampled before.
    also = weighted if "wrong-model" in suspects else {}
    yield from ({"ratio": each, **also} for each in (100, 50, 20, 10, 5, 2) if each < found.ratio)


def _ends(setup: Setup) -> tuple[Setup, Setup]:
    """With all rows, and with the sample."""
    return setup.but(ratio=1, sampler="undersample"), setup


def _repeats(setup: Setup) -> int:
    return 10 if setup.redraws else 20  # a repeat with rows of its own needs a fit to all of them too


@memo(Stage.PLAN)
def _changes(setup: Setup) -> Changes | None:
    """With more repeats if the usual ones leave a large drift in doubt."""
    if not setup.learner.has_intercept:
        return None

    def pairs(repeats: range) -> list[list[Predictor | Problem]]:
        parts = map(Part, watcher().fits(repeats, len(repeats)))
        return [[attempt(train, each, part=part) for each in _ends(setup)] for part in parts]

    width, usual = len(load(setup).names), pairs(range(_repeats(setup)))
    found = _differences(usual, width)
    moved = found and _measured(setup, *found)
    if not moved or moved.drifts:
        return found
    # More samples of one table cost little, so those are also drawn if the noise could merely hide a drift.
    hidden = not setup.redraws and moved.scatter / math.sqrt(len(usual)) > LARGE / 2
    if hidden or max(moved.drift, abs(moved.growth)) > 1.5 * LARGE:
        return _differences(usual + pairs(range(len(usual), _MOST_REPEATS)), width)
    return found


def _differences(pairs: list[list[Predictor | Problem]], width: int) -> Changes | None:
    lines = np.full((len(pairs), 2, 1 + width), np.nan)
    for at, pair in enumerate(pairs):
        found = [None if isinstance(each, Problem) else each.line for each in pair]
        if all(each is not None for each in found):
            lines[at] = found
    fitted = ~np.isnan(lines[:, 0, 0])
    if fitted.mean() < 0.5:
        return None
    return lines[:, 1, 1:] - lines[:, 0, 1:], lines[fitted, 0, 1:].mean(axis=0)


def _products(setup: Setup, vectors: np.ndarray) -> np.ndarray:
    """The covariances, over the population, of the log-odds that these vectors of slopes give."""
    test = load(setup).test
    logits = (test.x if sparse.issparse(test.x) else np.asarray(test.x, float)) @ vectors.T
    return np.atleast_2d(np.cov(logits, rowvar=False, aweights=test.outcomes.weight, ddof=0))


def _relative(setup: Setup, changes: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    return changes / max(math.sqrt(_products(setup, slopes[None])[0, 0]), 1e-12)


def _fitted(changes: np.ndarray) -> np.ndarray:
    return changes[~np.isnan(changes[:, 0])]


def _noise(products: np.ndarray) -> tuple[float, float]:
    """The variance of a repeat around their mean, and the sum of the squared variances along its principal axes."""
    centred = products - products.mean(axis=0) - products.mean(axis=1)[:, None] + products.mean()
    return np.trace(centred) / (len(products) - 1), np.square(centred).sum() / (len(products) - 1) ** 2


def _beyond_chance(squared: float, variance: float, squares: float, repeats: float) -> bool:
    """Whether a mean of this squared size is, if chance gives it this variance. By Box's approximation."""
    freedom = variance**2 / max(squares, 1e-300)
    return bool(fdtrc(max(freedom, 1), max(freedom, 1) * (repeats - 1), squared / max(variance, 1e-300)) < _CHANCE)


def _measured(setup: Setup, changes: np.ndarray, slopes: np.ndarray) -> Movement | None:
    every = _products(setup, np.r_[slopes[None], _fitted(changes)])
    if every[0, 0] < 1e-12:
        return None
    products, repeats = every[1:, 1:] / every[0, 0], len(every) - 1
    variance, squares = _noise(products)
    growth = every[0, 1:] / every[0, 0]
    # Penalties and small samples scale the slopes, and a test of that one direction sees it far sooner.
    error = growth.var(ddof=1) / repeats
    certain = _beyond_chance(growth.mean() ** 2, error, error**2, repeats)
    certain |= _beyond_chance(products.mean(), variance / repeats, squares / repeats**2, repeats)
    squared = max(products.mean() - variance / repeats, growth.mean() ** 2 - error, 0)
    if not certain and 2 * bdtr(min((growth > 0).sum(), (growth <= 0).sum()), repeats, 0.5) < _CHANCE / 2:
        # A few separated samples swamp any mean, but nearly all lean one way.
        middle = float(np.median(growth))
        return Movement(abs(middle), middle, math.sqrt(max(variance, 0)), True)
    return Movement(math.sqrt(squared), float(growth.mean()), math.sqrt(max(variance, 0)), certain)


@memo(Stage.PLAN)
def _diagnose(setup: Setup) -> Diagnosis | None:
    """Separation on all rows looks like a small sample or a penalty, but no ratio and no C would cure it."""
    found, changes = _split(setup), _changes(setup)
    if not (found and changes) or found.cause in ("noise", "wrong-model") or found.doubt in ("sampler", "wide"):
        return found
    separated = coefficients.run(setup).separated
    if separated is None:
        return found
    if not separated.complete:  # as with a rare category, which may have little to do with the drift
        rest = _measured(setup, changes[0] * ~np.isin(load(setup).names, separated.names), changes[1])
        if rest and rest.drift > found.movement.drift / 2:
            return found
    return Diagnosis(found.ratio, found.movement, None, "separation", separating=separated.names)


def _split(setup: Setup) -> Diagnosis | None:
    found, ratio, sampler = _changes(setup), float(setup.ratio), SAMPLERS[setup.sampler]
    if not (found and (moved := _measured(setup, *found))):
        return None
    if not moved.drifts:
        return Diagnosis(ratio, moved, "noise")
    if sampler.caveat or sampler.piloted or sampler.local:
        return Diagnosis(ratio, moved, None, "sampler")
    if len(load(setup).names) > MAX_DIRECT:
        return Diagnosis(ratio, moved, None, "wide")

    repeat = int(np.isnan(found[0][:, 0]).argmin())
    plans = _plans(setup, repeat)
    free, relabelled = _without_penalty(setup, plans, len(found[0])), _relabelled(setup, plans)
    if not (free and relabelled):
        return Diagnosis(ratio, moved, "small-sample")  # so small that most samples lack a class
    drift, free_drift, bias = (_relative(setup, *each) for each in (found, free, relabelled))
    # Each part's share is its length along the drift, so that the three add up to 1.
    both = ~np.isnan(drift[:, 0] + free_drift[:, 0])
    means = np.array([drift[both].mean(axis=0), free_drift[both].mean(axis=0), _fitted(bias).mean(axis=0)])
    total, kept, small = _products(setup, means)[0].tolist()
    without = _measured(setup, *free)
    luck = (0.0, 0.0) if setup.redraws else _luck_of_the_rows(setup, plans)
    wrong = _wrong_model(setup, _fitted(free_drift), _fitted(bias), *luck)
    right = _measured(setup, *relabelled)
    # A right model drifts by its bias, and by the luck of its few positives, which every sample shares.
    few = math.hypot(right.drift if right else 0, luck[0] ** 0.5) >= LARGE
    parts: dict[Cause, float] = {
        "small-sample": (small if wrong else kept) * few,
        "wrong-model": (kept - small) * wrong,
    }
    # What sets the model apart from an exact fit is its penalty only if it has one, its solver finishes, and the
    # slopes do not swell.
    if not setup.learner.fits_intercept:
        parts["wrong-model"] += total - kept
    elif setup.learner.penalised and total - kept > total / 2 and _stops_short(setup, repeat):
        return Diagnosis(ratio, moved, None, "solver")
    elif setup.learner.penalised and moved.growth < LARGE:
        parts["penalty"] = total - kept
    elif few:
        parts["small-sample"] += total - kept  # separated samples, in which its slopes grow without limit
    elif total - kept > total / 2:
        return Diagnosis(ratio, moved, None, "solver")
    shares = {name: part / total for name, part in parts.items() if part / total > _LEAST_SHARE}
    shares = dict(sorted(shares.items(), key=lambda each: -each[1]))
    most, next_most, *_ = *shares.values(), 0, 0
    if next_most > _TIE * most:
        return Diagnosis(ratio, moved, None, "tie", shares, without)
    return Diagnosis(ratio, moved, next(iter(shares), "noise"), None, shares, without)


def _plans(setup: Setup, repeat: int) -> tuple[Plan, Plan]:
    """For all rows and for the sample, with whatever class weight the model gives itself."""
    unsampled, sampled = (
        each.plan._replace(positive_weight=train(each, part=Part(repeat)).weight) for each in _ends(setup)
    )
    return unsampled, sampled


def _stops_short(setup: Setup, repeat: int) -> bool:
    models = (train(each, part=Part(repeat)).model for each in _ends(setup))
    return any(isinstance(each, Fitted) and each.stopped_short for each in models)


@memo(Stage.DATA)
def _scaled(setup: Setup) -> Scaled:
    return Scaled.of(load(setup).train, load(setup).names)


def _rows(setup: Setup, repeat: int = 0) -> tuple[Rows, np.ndarray | float]:
    """The training rows with features of like size, and what those were divided by."""
    if setup.own_model and not load(setup).encoded:
        return _scaled(setup).rows, _scaled(setup).spread
    return trainer(setup, repeat).rows, 1.0


def _free_fit(setup: Setup, rows: Rows, plan: Plan, repeat: int = 0) -> Predictor | Problem:
    watcher().checkpoint()
    return attempt(Trainer(rows, _NEARLY_FREE, setup.seed).train, plan, Part(repeat))


@memo(Stage.DATA)
def _without_penalty(setup: Setup, plans: tuple[Plan, Plan], repeats: int) -> Changes | None:
    pairs: list[list[Predictor | Problem]] = []
    for repeat in watcher().fits(range(repeats), repeats):
        rows, spread = _rows(setup, repeat)
        whole = pairs[0][0] if pairs and not setup.redraws else _free_fit(setup, rows, plans[0])
        pairs.append([whole, _free_fit(setup, rows, plans[1], repeat)])
    found = _differences(pairs, len(load(setup).names))
    return found and (found[0] / spread, found[1] / spread)


@memo(Stage.DATA)
def _right_model(setup: Setup) -> np.ndarray:
    """The line of the fit to all rows, at the share of positives that they hold."""
    rows = _rows(setup)[0]
    fit = Trainer(rows, _NEARLY_FREE, setup.seed).train(Plan(1, strategy="none"))
    assert fit.line is not None
    batch = replace(rows, weight=None, beta=1.0).whole()
    shift = newton.intercept_only(fit.logits(batch.x), batch.outcomes.y, batch.outcomes.count)
    return np.r_[fit.line[0] + shift, fit.line[1:]]


@memo(Stage.DATA)
def _relabelled(setup: Setup, plans: tuple[Plan, Plan]) -> Changes | None:
    """The changes with labels that are drawn from the fit to all rows, which makes the model right."""
    (rows, spread), line = _rows(setup), _right_model(setup)
    p = newton.sigmoid(rows.x @ line[1:] + line[0])
    p = p if rows.pattern is None else p[rows.pattern]
    random, pairs = np.random.default_rng(setup.seed), []
    plenty = min(rows.y.sum(), (~rows.y).sum()) >= _PLENTY * len(line)
    repeats = 10 if plenty and (~rows.y).sum() / float(plans[1].ratio) > 20 * len(line) else _MOST_REPEATS
    for repeat in watcher().fits(range(repeats), repeats):
        drawn = replace(rows, y=random.random(len(p)) < p, weight=None)
        sampled = _free_fit(setup, drawn, plans[1], repeat)
        if isinstance(sampled, Problem) or not plenty:
            pairs.append([_free_fit(setup, drawn, plans[0]), sampled])
        else:
            pairs.append([replace(sampled, model=LinearModel(line)), sampled])
    found = _differences(pairs, len(line) - 1)
    return found and (found[0] / spread, found[1] / spread)


def _wrong_model(setup: Setup, free: np.ndarray, bias: np.ndarray, variance: float, squares: float) -> bool:
    """Whether the drift with no penalty differs from a right model's by more than chance and the rows' luck."""
    means = _products(setup, np.array([free.mean(axis=0) - bias.mean(axis=0), bias.mean(axis=0)]))
    known = variance = variance + means[1, 1]  # a bias is known only roughly, as the line that gave it is overfitted
    for changes in free, bias:
        own_variance, own_squares = _noise(_products(setup, changes))
        variance, squares = variance + own_variance / len(changes), squares + own_squares / len(changes) ** 2
    return _beyond_chance(means[0, 0], variance, squares, len(free) / max(1 - known / variance, 0.1))


@memo(Stage.DATA)
def _luck_of_the_rows(setup: Setup, plans: tuple[Plan, Plan]) -> tuple[float, float]:
    """As `_noise`, for the drift that one table has under a right model, and that no number of samples averages out.

    A fit whose log-odds are shifted weighs a row's residual by (1 − its shifted probability) ÷ (1 − its true one).
    """
    rows, line = _rows(setup)[0], _right_model(setup)
    batch = replace(rows, weight=None, beta=1.0).whole()
    design, count = Design(batch.x), batch.outcomes.count
    p = newton.sigmoid(design @ line)
    factors = (float(each.positive_weight) * (1 if each.sampler == "uniform" else float(each.ratio)) for each in plans)
    first, second = (1 / (1 - p + p * factor) for factor in factors)
    variances = count * p * (1 - p)
    a, b = (np.linalg.pinv(design.gram(variances * each), 1e-10, hermitian=True) for each in (first, second))
    cross = a @ design.gram(variances * first * second) @ b
    change = a @ design.gram(variances * first**2) @ a + b @ design.gram(variances * second**2) @ b - cross - cross.T

    moments = design.gram(count / count.sum())
    features = moments[1:, 1:] - np.outer(moments[0, 1:], moments[0, 1:])
    relative = features @ change[1:, 1:] / max(line[1:] @ features @ line[1:], 1e-12)
    # A saturated model has no such drift, and rounding can then make its variance negative.
    return max(float(np.trace(relative)), 0.0), float(np.sum(relative * relative.T))
