"""What moves as the ratio grows, and what stays?"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy import sparse

from ndsviz.data.privacy import rank_features
from ndsviz.engine.calibration import Shift
from ndsviz.engine.logistic import Logistic
from ndsviz.engine.newton import sigmoid
from ndsviz.engine.pipeline import Part, Predictor
from ndsviz.engine.rows import Matrix
from ndsviz.engine.sampling import SAMPLERS
from ndsviz.engine.strategies import STRATEGIES
from ndsviz.errors import Problem, attempt
from ndsviz.options import labels_of, option
from ndsviz.studies import experiment, sweep
from ndsviz.studies.setup import Setup, Stage
from ndsviz.studies.workbench import applicable, load, memo, ratio_of, sensible, train, varies

if TYPE_CHECKING:
    import pandas as pd

RATIOS = (1, 2, 5, 10, 20, 50, 100, 200)
_SIGNALS = 4  # drawn one by one when it is not known which features matter
_MAX_VALUES = 10_000_000


# fmt: off
@dataclass(frozen=True)
class Sweep:
    repeats: int = option(
        10, "Repeats", "Fresh training rows where the truth is known; otherwise fresh samples of the same rows.",
        whole=True, stops=(1, 2, 3, 5, 10, 20, 30, 50))
    ratios: tuple[float, ...] = option(RATIOS, "Ratios", "The ratios to sweep.", stops=experiment.RATIOS)
    overlay: tuple[str, ...] = option(
        ("none",), "Also show", "Strategies to draw beside the chosen one.", choices=labels_of(STRATEGIES))
    # fmt: on

    def strategies(self, setup: Setup) -> list[str]:
        usable = applicable(setup)
        return [*(key for key in self.overlay if key in usable), setup.strategy]


class Point(NamedTuple):
    line: np.ndarray | None
    beta: float
    mean: float
    among_positives: float
    among_negatives: float


@dataclass(frozen=True)
class Drift:
    """Arrays are indexed by ratio, then repeat, and hold NaN where there is no fit."""

    ratios: np.ndarray
    lines: dict[str, np.ndarray]  # by strategy; the last axis is the intercept, then the coefficients
    figures: dict[str, np.ndarray]  # by strategy; the last axis is the rest of a Point
    names: tuple[str, ...]
    noise: int
    reference: np.ndarray | None  # None for a model with no coefficients
    known: bool  # the reference is the truth, and not the full fit
    rate: float
    shifts: np.ndarray | None  # by ratio: what the identity adds to the raw intercept, if it applies to this sampler
    problems: dict[str, int]  # how many fits each message stands for
    penalised: bool  # the intercept is
    spreads: np.ndarray  # each feature's standard deviation, in the unit of its slope

    def figure(self, key: str, name: str) -> np.ndarray:
        return self.figures[key][..., Point._fields.index(name) - 1]

    @property
    def signals(self) -> list[int]:
        """Positions in a line."""
        assert self.reference is not None
        count = len(self.names) - self.noise
        strongest = 1 + rank_features(self.names[:count], np.abs(self.reference[1:] * self.spreads)[:count])
        return list(range(1, count + 1) if self.known else strongest[:_SIGNALS])

    def scatter(self, key: str) -> np.ndarray:
        """Σ noise², or with no known noise features, the squared distance of all from the reference."""
        assert self.reference is not None
        lines = self.lines[key]
        return np.square(lines[..., -self.noise :] if self.noise else (lines - self.reference)[..., 1:]).sum(axis=-1)

    def theory(self) -> np.ndarray:
        assert self.reference is not None and self.shifts is not None
        return self.reference[0] + self.shifts

    def csv(self) -> str:
        return self.table().to_csv(index=False)

    def table(self) -> "pd.DataFrame":
        import pandas as pd

        parts = []
        for key, figures in self.figures.items():
            ratios, repeats = np.nonzero(~np.isnan(figures[..., 0]))
            part = {"strategy": key, "ratio": self.ratios[ratios], "repeat": repeats + 1}
            names = "beta", "mean_prediction", "mean_among_positives", "mean_among_negatives"
            part |= dict(zip(names, figures[ratios, repeats].T, strict=True))
            if key in self.lines:
                # The prefix also keeps a spreadsheet from taking a user's column name for a formula.
                headers = ["intercept", *(f"coefficient: {name}" for name in self.names)]
                part |= dict(zip(headers, self.lines[key][ratios, repeats].T, strict=True))
            parts.append(pd.DataFrame(part))
        return pd.concat(parts, ignore_index=True)


def mean_of(values: np.ndarray) -> np.ndarray:
    """Over the repeats that gave a fit."""
    fitted = (~np.isnan(values)).sum(axis=1)
    return np.nansum(values, axis=1) / np.where(fitted, fitted, np.nan)


def deviation_of(values: np.ndarray) -> np.ndarray:
    fitted = (~np.isnan(values)).sum(axis=1)
    return np.sqrt(mean_of(np.square(values - mean_of(values)[:, None])) * fitted / np.maximum(fitted - 1, 1))


def run(
    setup: Setup,
    strategies: Sequence[str] = ("none", "prior"),
    ratios: Sequence[float] = RATIOS,
    repeats: int = 10,
) -> Drift:
    usable, keys = sensible(setup, ratios), tuple(dict.fromkeys(strategies))
    if not (usable and keys):
        raise Problem("Choose at least one strategy, and one ratio that these rows allow.")
    data, reference = load(setup), reference_line(setup)
    shape, width = (len(usable), repeats), 1 + len(data.names)
    if reference is not None and len(keys) * math.prod(shape) * width > _MAX_VALUES:
        raise Problem(f"With {width:,} coefficients this is too much to keep. Lower the repeats or the strategies.")
    places = [(ratio, repeat) for repeat, ratio in product(range(repeats), range(len(usable)))]
    at_ratio = [setup.but(ratio=ratio, strategy="none") for ratio in usable]
    results = sweep.sweep(
        _points, [(at_ratio[ratio], keys, repeat if varies(at_ratio[ratio]) else 0) for ratio, repeat in places]
    )

    lines: dict[str, np.ndarray] = {}
    figures: dict[str, np.ndarray] = {}
    problems: Counter[str] = Counter()
    shifts = np.full(shape, np.nan)
    for place, (shift, points) in zip(places, results, strict=True):
        shifts[place] = shift
        for key, found in zip(keys, points, strict=True):
            if isinstance(found, Problem):
                problems[str(found)] += 1
                continue
            for store, values in (figures, found[1:]), (lines, found.line):
                if values is not None:
                    if key not in store:
                        store[key] = np.full((*shape, len(values)), np.nan)
                    store[key][place] = values
    if not figures:
        raise next(each for _, points in results for each in points if isinstance(each, Problem)).copy()
    sampler, learner = SAMPLERS[setup.sampler], setup.learner
    return Drift(
        np.array(usable),
        lines,
        figures,
        data.names,
        data.noise,
        reference,
        data.truth is not None,
        data.test.outcomes.rate,
        None if sampler.local or sampler.piloted else mean_of(shifts),
        problems,
        isinstance(learner, Logistic) and learner.penalize_intercept and learner.penalty != "none",
        _spreads(setup) if lines else np.zeros(0),
    )


@memo(Stage.DATA)
def _spreads(setup: Setup) -> np.ndarray:
    data = load(setup)
    x: Matrix = data.test.x if sparse.issparse(data.test.x) else np.asarray(data.test.x, float)
    shares = data.test.outcomes.weight / data.test.outcomes.total
    squares = x.power(2) if sparse.issparse(x) else np.square(x)
    spreads = np.sqrt(np.maximum(shares @ squares - np.square(shares @ x), 0))
    return spreads if data.flags is None else spreads * np.nan_to_num(data.flags, nan=1)


def reference_line(setup: Setup) -> np.ndarray | None:
    """The true coefficients, or else those of the fit to all rows; None for a model that has none."""
    if not setup.learner.has_intercept:
        return None
    truth = load(setup).truth
    return _shown(setup, train(setup, "full")) if truth is None else truth


def _shown(setup: Setup, predictor: Predictor) -> np.ndarray | None:
    line = predictor.line
    return None if line is None else load(setup).shown(line)


@memo(Stage.PLAN)
def _points(setup: Setup, keys: tuple[str, ...], repeat: int) -> tuple[float, list[Point | Problem]]:
    """The identity's shift of the uncorrected fit, and each strategy's point."""
    raw = attempt(train, setup, "none", Part(repeat))
    shift = math.nan if isinstance(raw, Problem) else -Shift.undoing(raw.counts.beta, raw.weight).by
    return shift, [attempt(_point, setup.using(key), repeat) for key in keys]


def _point(setup: Setup, repeat: int) -> Point:
    predictor = train(setup, part=Part(repeat))
    logits, outcomes = predictor.on("test")
    p, rate = sigmoid(logits), outcomes.rate
    if not 0 < rate < 1:
        raise Problem("The test rows are all of one class. Use more rows.")
    mean, hits = outcomes.mean(p), outcomes.mean(p * outcomes.y)
    return Point(_shown(setup, predictor), predictor.counts.beta, mean, hits / rate, (mean - hits) / (1 - rate))


@dataclass(frozen=True)
class Course:
    """The fits that the Overview shows at each ratio: uncorrected, and with the chosen strategy."""

    ratios: np.ndarray
    at: int  # the position of the current one
    points: dict[str, list[Point | None]]
    names: tuple[str, ...]
    rate: float

    def of(self, key: str, name: str) -> np.ndarray:
        return np.array([getattr(each, name, np.nan) for each in self.points[key]])

    def lines(self, key: str) -> np.ndarray | None:
        now = self.points[key][self.at]
        if now is None or now.line is None:
            return None
        return np.array([now.line * np.nan if each is None else each.line for each in self.points[key]])


def course(setup: Setup) -> Course:
    data, now = load(setup), ratio_of(setup)
    ratios = {float(each): each for each in sensible(setup, experiment.RATIOS)} | {now: setup.ratio}
    order = sorted(ratios)
    points = {
        key: [_first_point(setup.but(ratio=ratios[each]).using(key)) for each in order]
        for key in dict.fromkeys(["none", setup.strategy])
    }
    return Course(np.array(order), order.index(now), points, data.names, data.test.outcomes.rate)


@memo(Stage.PLAN)
def _first_point(setup: Setup) -> Point | None:
    found = attempt(_point, setup, 0)
    return None if isinstance(found, Problem) else found
