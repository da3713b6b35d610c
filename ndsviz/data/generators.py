"""Generated data sets. Each is a published example of what downsampling does; see docs/methods.md."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy.special import expit, logit

from ndsviz.data.dataset import Dataset, Shape
from ndsviz.engine import newton
from ndsviz.engine.limits import require_cells
from ndsviz.engine.rows import Batch, Rows

TEST_ROWS = 100_000
_MERGEABLE = 16  # with more binary features than this, few rows are identical


def gaussian(shape: Shape) -> Dataset:
    from sklearn.datasets import make_classification
    from sklearn.model_selection import train_test_split

    require_cells(shape.rows, 4 + shape.noise)
    random = np.random.RandomState(shape.seed)
    # Shuffling the rows here gives the same rows as shuffle=True, and leaves each column's role known.
    x, y = make_classification(
        shape.rows,
        n_features=4 + shape.noise,
        weights=[1 - shape.prevalence, shape.prevalence],
        shuffle=False,
        random_state=random,
    )
    train, test = train_test_split(random.permutation(shape.rows), test_size=0.2, random_state=0)
    rows = Rows(x, y.astype(bool))
    names = ("signal 1", "signal 2", "blend 1", "blend 2", *_noise_names(shape.noise))
    training = Rows(rows.features(train), rows.y[train])
    return Dataset(training, rows.batch(test), names, shape.rows, int(y.sum()), names, shape.noise)


@dataclass(frozen=True, eq=False)
class World:
    """A population whose true probabilities are known, so that each repeat can be a fresh draw from it."""

    names: tuple[str, ...]
    log_odds: Callable[[np.ndarray], np.ndarray]
    prevalence: float  # the recipe's own; any other moves the intercept
    points: np.ndarray  # a quadrature of the features: sums over these are expectations
    shares: np.ndarray
    rates: tuple[float, ...] | None = None  # how often each binary feature is 1; None for standard normals
    coefficients: tuple[float, ...] | None = None  # None if no logistic model is exactly right

    def dataset(self, shape: Shape) -> Dataset:
        require_cells(shape.rows, len(self.names) + shape.noise)
        train = self.redraw(shape, 0)
        names = (*self.names, *_noise_names(shape.noise))
        truth = np.r_[_best_line(self, shape.prevalence), np.zeros(shape.noise)]
        test, positives = self._draw(shape, TEST_ROWS, 0).whole(truth=True), int(train.y.sum())
        test = Batch(test.x, replace(test.outcomes, training_variance=1 / max(positives, 1) - 1 / shape.rows))
        return Dataset(train, test, names, shape.rows, positives, names, shape.noise, truth)

    def redraw(self, shape: Shape, repeat: int) -> Rows:
        return self._draw(shape, shape.rows, repeat + 1)

    def _draw(self, shape: Shape, rows: int, stream: int) -> Rows:
        signal, noise, chance = np.random.default_rng([shape.seed, stream]).spawn(3)
        width, pattern = len(self.names), None
        x: np.ndarray
        if self.rates is None:
            x = np.c_[signal.standard_normal((rows, width)), noise.standard_normal((shape.noise, rows)).T]
        else:
            x = np.c_[signal.random((rows, width)) < self.rates, noise.random((shape.noise, rows)).T < 0.9]
            if x.shape[1] <= _MERGEABLE:
                bits = 1 << np.arange(x.shape[1], dtype=np.int32)
                pattern, x = x @ bits, (np.arange(2 * bits[-1])[:, None] & bits) > 0
        truth = expit(self.log_odds(x[:, :width].astype(float)) + _shift(self, shape.prevalence))
        y = chance.random(rows) < (truth if pattern is None else truth[pattern])
        return Rows(np.ascontiguousarray(x), y, pattern, truth)


@lru_cache(256)
def _shift(world: World, prevalence: float) -> float:
    def reaching(rate: float) -> float:
        target = np.full(len(world.shares), rate)
        return newton.intercept_only(world.log_odds(world.points), target, world.shares)

    return reaching(prevalence) - reaching(world.prevalence)


@lru_cache(256)
def _best_line(world: World, prevalence: float) -> np.ndarray:
    """The logistic model that endless unsampled rows would give."""
    shift = _shift(world, prevalence)
    if world.coefficients:
        return np.r_[world.log_odds(np.zeros((1, len(world.names))))[0] + shift, world.coefficients]
    truth = expit(world.log_odds(world.points) + shift)
    return newton.minimise(newton.with_ones(world.points), truth, world.shares)


def _noise_names(count: int) -> list[str]:
    return [f"noise {each + 1}" for each in range(count)]


def _clicks(x: np.ndarray) -> np.ndarray:
    return logit(np.where(x[:, 0], 0.1, 0.01))


def _risk(x: np.ndarray) -> np.ndarray:
    return -5 + 0.3 * x.sum(axis=1)


def _interaction(x: np.ndarray) -> np.ndarray:
    return np.array([-5.0, -4.0, -10.0, -1.0])[(x @ [1, 2]).astype(int)]


_NODES, _MASS = np.polynomial.hermite_e.hermegauss(41)

CLICKS = World(
    ("signal",), _clicks, 0.0145, np.array([[0.0], [1.0]]), np.array([0.95, 0.05]), (0.05,), (float(np.log(11)),)
)
RISK = World(
    tuple(f"x{each + 1}" for each in range(12)),
    _risk,
    0.0112,
    np.outer(_NODES, np.ones(12)) / np.sqrt(12),  # only the sum of the features matters
    _MASS / _MASS.sum(),
    coefficients=(0.3,) * 12,
)
INTERACTION = World(
    ("history", "diet"),
    _interaction,
    0.0174,
    np.array([[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]]),
    np.array([0.45, 0.05, 0.45, 0.05]),
    (0.1, 0.5),
)
