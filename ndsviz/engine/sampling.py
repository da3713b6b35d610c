"""The table of samplers, and the counts that say what a sampler did."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ndsviz.engine.learner import Task
from ndsviz.engine.limits import require_cells
from ndsviz.engine.logistic import LinearModel, Logistic
from ndsviz.engine.newton import sigmoid
from ndsviz.engine.rows import Matrix, Rows, stored
from ndsviz.errors import FitFailure, Problem

Balanced = Literal["balanced"]
_MAX_NEARMISS = 500_000


@dataclass(frozen=True)
class Counts:
    """Training rows before and after sampling."""

    positives: int
    negatives: int
    kept_positives: int
    kept_negatives: int
    earlier: float = 1.0  # β of a table that was downsampled before it came here

    @property
    def beta(self) -> float:
        """The share of negatives kept, relative to the share of positives kept."""
        return self.earlier * (self.kept_negatives / self.negatives) / (self.kept_positives / self.positives)

    @property
    def prevalence(self) -> float:
        return self.positives / (self.positives + self.negatives / self.earlier)

    @property
    def size(self) -> int:
        return self.kept_positives + self.kept_negatives

    def weight(self, positive_weight: float | Balanced) -> float:
        return self.kept_negatives / self.kept_positives if positive_weight == "balanced" else positive_weight


def shuffled_negatives(y: np.ndarray, seed: int) -> np.ndarray:
    """The negatives in the order in which imbalanced-learn's `RandomUnderSampler` keeps them.

    With a fixed seed it keeps a prefix of this order at every ratio, so a higher ratio keeps a subset.
    """
    return np.random.RandomState(seed).permutation(np.flatnonzero(~y).astype(np.int32))


def negatives_to_keep(negatives: int, ratio: float) -> int:
    kept = round(negatives / ratio)
    if kept < 1:
        raise Problem(
            f"No negatives are left: 1 in {ratio:,g} of {negatives:,} is none. Lower the ratio or use more rows."
        )
    return kept


@dataclass(frozen=True)
class Pool:
    """The rows that a sampler may choose from."""

    rows: Rows
    positives: np.ndarray
    negatives: np.ndarray  # in random order
    ratio: float
    seed: int
    pilot: Callable[[], np.ndarray]  # each row's probability, by the same model fitted at 1:1 and corrected

    @property
    def index(self) -> np.ndarray:
        return np.sort(np.r_[self.positives, self.negatives])

    @property
    def fewer_negatives(self) -> int:
        return negatives_to_keep(len(self.negatives), self.ratio)

    @property
    def more_positives(self) -> int:
        positives = round(len(self.positives) * self.ratio)
        require_cells(positives + len(self.negatives), max(stored(self.rows.x), 10), "the ratio or the rows")
        return positives


@dataclass(frozen=True)
class Draw:
    """The rows kept. Unless `chance` says otherwise, all of a class had the same chance, which the counts give."""

    index: np.ndarray
    chance: np.ndarray | None = None  # for each, the probability with which a negative with its features is kept
    invented: Matrix | None = None  # further positives that are not rows of the data
    pilot: LinearModel | None = None  # whose log-odds are those of each row's β


def _one_to_one(positives: int, negatives: int) -> float:
    return negatives / positives


@dataclass(frozen=True)
class Sampler:
    label: str
    draw: Callable[[Pool], Draw]
    meaning: str = "Keep 1 negative in"  # what the ratio does, as words to stand before its value
    caveat: str = ""  # why the identity does not hold for it, if it does not
    grows: bool = False  # adds positives instead of dropping negatives
    piloted: bool = False  # selects by the scores of a first fit of the same model
    local: bool = False  # drops positives too, around a logistic pilot whose coefficients undo that
    balanced: Callable[[int, int], float] = _one_to_one

    def ratio(self, ratio: float | Balanced, positives: int, negatives: int) -> float:
        """Balanced cannot keep more negatives than there are, so with more positives than negatives it keeps all."""
        return max(self.balanced(max(positives, 1), negatives), 1) if ratio == "balanced" else ratio


def _undersample(pool: Pool) -> Draw:
    return Draw(np.concatenate([pool.positives, pool.negatives[: pool.fewer_negatives]]))


def _uniform(pool: Pool) -> Draw:
    positives = np.random.default_rng(pool.seed).permutation(pool.positives)
    return Draw(np.r_[positives[: round(len(positives) / pool.ratio)], pool.negatives[: pool.fewer_negatives]])


def _whole_groups(pool: Pool) -> Draw:
    """Every positive, and the negatives of 1 group in `ratio`. With no groups, each row is one."""
    if pool.rows.group is None or pool.rows.time is not None:
        return _undersample(pool)
    group = pool.rows.group[pool.negatives]
    order = np.random.default_rng(pool.seed).permutation(np.unique(group))
    return Draw(np.r_[pool.positives, pool.negatives[np.isin(group, order[: round(len(order) / pool.ratio)])]])


def _hard(pool: Pool) -> Draw:
    """Keep a negative more often the likelier the pilot finds it, after Wang, Zhang and Wang (2021)."""
    wanted, count = pool.fewer_negatives, len(pool.negatives)
    if wanted == count:
        return _undersample(pool)
    pilot = pool.pilot()
    need = 0.9 * pilot / pilot[pool.negatives].mean() + 0.1
    # The neediest are certain to be kept, and the rest share what is left. Each guess at how many are certain
    # gives too low a factor, except the right one.
    falling = np.sort(need[pool.negatives])[::-1]
    factor = ((wanted - np.arange(wanted)) / np.cumsum(falling[::-1])[::-1][:wanted]).max()
    chance = np.minimum(factor * need, 1)
    # A negative's place in the random order serves as its uniform draw, so a higher ratio keeps a subset.
    index = np.r_[pool.positives, pool.negatives[(np.arange(count) + 0.5) / count < chance[pool.negatives]]]
    return Draw(index, chance[index])


def _oversample(pool: Pool) -> Draw:
    from imblearn.over_sampling import RandomOverSampler

    index = pool.index
    sampler = RandomOverSampler(sampling_strategy={1: pool.more_positives}, random_state=pool.seed)
    sampler.fit_resample(index[:, None], pool.rows.y[index].astype(int))
    return Draw(index[sampler.sample_indices_])


def _resampled(sampler: Any, pool: Pool, index: np.ndarray) -> Matrix:
    x = pool.rows.features(index)
    x = x.to_pandas() if hasattr(x, "to_pandas") else x  # imbalanced-learn would take a polars frame for a pandas one
    try:
        return sampler.fit_resample(x, pool.rows.y[index].astype(int))[0]
    except (TypeError, ValueError) as error:
        words = f"The sampler {type(sampler).__name__} failed. It needs numbers with none missing, and some positives."
        raise FitFailure.of(words, error) from error


def _smote(pool: Pool) -> Draw:
    from imblearn.over_sampling import SMOTE

    # It looks only at the positives, and needs a negative just to see two classes.
    index = np.r_[pool.positives, pool.negatives[:1]]
    neighbours = min(5, len(pool.positives) - 1)
    sampler = SMOTE(sampling_strategy={1: pool.more_positives}, k_neighbors=neighbours, random_state=pool.seed)
    x = _resampled(sampler, pool, index)
    return Draw(pool.index, invented=x[len(index) :] if pool.more_positives > len(pool.positives) else None)


def _nearmiss(pool: Pool) -> Draw:
    from imblearn.under_sampling import NearMiss

    if len(pool.rows.y) > _MAX_NEARMISS:
        raise Problem(
            f"NearMiss is limited to {_MAX_NEARMISS:,} training rows, as its search grows faster than they do. "
            "Lower the rows, or choose a random sampler."
        )
    index = np.r_[pool.positives, pool.negatives]
    sampler = NearMiss(sampling_strategy={0: pool.fewer_negatives})
    _resampled(sampler, pool, index)
    return Draw(index[sampler.sample_indices_])


def _local_case_control(pool: Pool) -> Draw:
    """Keep the rows that surprise a pilot model, which is a reweighted fit to the undersampled rows."""
    first = pool.rows.batch(_undersample(pool).index)
    y = first.outcomes.y
    weight = first.outcomes.weight * np.where(y == 1, 1, len(pool.negatives) / pool.fewer_negatives)
    pilot, index = Logistic().fit(Task(first.x, y, weight)), pool.index
    surprise = np.abs(pool.rows.y[index] - sigmoid(pilot.logits(pool.rows.features(index))))
    return Draw(index[np.random.default_rng([pool.seed, 1, 1]).random(len(index)) < surprise], pilot=pilot)


_MULTIPLY = "Multiply the positives by"

SAMPLERS = {
    "undersample": Sampler("Random undersampling", _undersample),
    "hard": Sampler("Hard negatives", _hard, piloted=True),
    "uniform": Sampler(
        "Uniform sampling",
        _uniform,
        "Keep 1 row in",
        balanced=lambda positives, negatives: 0.5 + negatives / positives / 2,
    ),
    "groups": Sampler("Whole groups", _whole_groups, "Keep the negatives of 1 group in"),
    "oversample": Sampler("Random oversampling", _oversample, _MULTIPLY, grows=True),
    "smote": Sampler(
        "SMOTE",
        _smote,
        _MULTIPLY,
        "SMOTE invents positives between real ones. That changes what positives look like, so no shift is exact.",
        grows=True,
    ),
    "nearmiss": Sampler(
        "NearMiss",
        _nearmiss,
        caveat="NearMiss keeps the negatives nearest to positives. That changes what negatives look like, "
        "so no shift is exact.",
    ),
    "local": Sampler("Local case-control", _local_case_control, "The pilot keeps 1 negative in", local=True),
}
