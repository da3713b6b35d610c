"""What every study takes: rows, a model, a plan, and somewhere to keep its steps."""

import math
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import TYPE_CHECKING, Any, Self

from ndsviz.data.dataset import NOUNS, Dataset, Scaled
from ndsviz.engine.learner import Learner
from ndsviz.engine.pipeline import Plan
from ndsviz.engine.rows import Rows
from ndsviz.engine.sampling import Balanced
from ndsviz.studies.cache import Store

if TYPE_CHECKING:
    from ndsviz.data.own import OwnData
    from ndsviz.engine.classifier import Classifier


class Stage(IntEnum):
    """A step's result is kept under the values up to its stage, and no later ones."""

    DATA = 0
    MODEL = 1
    PLAN = 2


class Setup:
    """`OwnSetup` is a library call's, and `Settings` the dashboard's. Both are frozen dataclasses."""

    table: "OwnData | None"
    seed: int
    ratio: float | Balanced
    sampler: str
    strategy: str
    positive_weight: float | Balanced

    @property
    def learner(self) -> Learner:
        raise NotImplementedError

    @property
    def model_name(self) -> str:
        raise NotImplementedError

    @property
    def store(self) -> Store:
        raise NotImplementedError

    @property
    def keys(self) -> list[tuple[Any, ...]]:
        """For each stage, the values that tell its results from others on the same table."""
        raise NotImplementedError

    @property
    def own_model(self) -> bool:
        """The model is the user's, so it may fail in any way, and gets its features as they came."""
        return True

    @property
    def nouns(self) -> tuple[str, str, str]:
        """The model expects 9 of every 1,000 _ _. 5 _."""
        return NOUNS

    @property
    def highest_ratio(self) -> float:
        """That can be advised."""
        return math.inf

    @property
    def redraws(self) -> bool:
        """Each repeat has training rows of its own."""
        return False

    @property
    def values(self) -> int:
        """Roughly how many numbers the data holds."""
        assert self.table
        return self.table.values

    def dataset(self) -> Dataset:
        assert self.table
        return self.table.dataset(self.seed, native=self.own_model)

    def whole(self) -> Scaled:
        """Every labelled row, the test rows too."""
        assert self.table
        return self.table.whole()

    def redrawn(self, repeat: int) -> Rows:
        raise NotImplementedError

    @property
    def plan(self) -> Plan:
        return Plan(self.ratio, self.sampler, self.strategy, self.positive_weight)

    def but(self, **changes: Any) -> Self:
        return replace(self, **changes)  # type: ignore[type-var]

    def using(self, key: str) -> Self:
        """With one strategy, and without what it ignores, so that its results are kept once."""
        plan = self.plan.using(key)
        return self if plan == self.plan else self.but(**plan._asdict())


@dataclass(frozen=True)
class OwnSetup(Setup):
    """A model and rows from Python. Its steps are in a store of its own, and go when it does."""

    table: "OwnData"
    classifier: "Classifier"
    seed: int
    ratio: float | Balanced = "balanced"
    sampler: str = "undersample"
    strategy: str = "prior"
    positive_weight: float | Balanced = 1
    steps: Store = field(default_factory=Store)

    @property
    def learner(self) -> Learner:
        return self.classifier.engine

    @property
    def model_name(self) -> str:
        return self.classifier.name

    @property
    def store(self) -> Store:
        return self.steps

    @property
    def keys(self) -> list[tuple[Any, ...]]:
        return [(self.seed,), (self.seed, self.classifier.token), (self.seed, self.classifier.token, self.plan)]
