"""The setup of the dashboard and the commands: everything that decides an experiment's numbers, as options."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from ndsviz.data.dataset import Dataset, Scaled, Shape
from ndsviz.data.sources import SOURCES, UPLOAD
from ndsviz.engine.learner import Learner
from ndsviz.engine.models import MODELS
from ndsviz.engine.rows import Rows
from ndsviz.engine.sampling import SAMPLERS, Balanced
from ndsviz.engine.strategies import STRATEGIES
from ndsviz.errors import Problem
from ndsviz.options import labels_of, option, options_of, spell
from ndsviz.studies import cache
from ndsviz.studies.experiment import STOPS
from ndsviz.studies.setup import Setup, Stage
from ndsviz.studies.workbench import memo
from ndsviz.words import listing, quoted

if TYPE_CHECKING:
    from ndsviz.data.own import OwnData
    from ndsviz.engine.classifier import Classifier

OWN = "own"  # the model that came from Python


# fmt: off
@dataclass(frozen=True)
class Settings(Setup):
    """Build one with `Settings.of`, which checks the values and starts from the data set's own recipe."""

    data: str = option(
        "gaussian", "Data set", "The data to train and measure on.", choices=labels_of(SOURCES))
    rows: int = option(
        100_000, "Rows", "Rows generated.", whole=True,
        stops=(200, 500, 1_000, 2_500, 5_000, 10_000, 20_000, 50_000, 100_000, 200_000, 500_000, 1_000_000))
    prevalence: float = option(
        0.1, "Prevalence", "Share of positives in the generated data, before any sampling.",
        stops=(0.001, 0.002, 0.003, 0.005, 0.01, 0.02, 0.03, 0.05, 0.075, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5))
    noise: int = option(
        1, "Noise features", "Features that have nothing to do with the outcome.", whole=True,
        stops=(0, 1, 2, 5, 10, 12, 20, 50, 100))
    seed: int = option(42, "Seed", "Fixes every random draw.", whole=True, within=(0, 1_000_000_000))

    ratio: float | Balanced = option(
        "balanced", "Downsampling ratio",
        "Keep every positive and 1 in this many negatives. Balanced keeps as many negatives as positives.",
        stage=Stage.PLAN, word="balanced", stops=STOPS)
    sampler: str = option(
        "undersample", "Sampler", "How the training rows are chosen.",
        stage=Stage.PLAN, choices=labels_of(SAMPLERS))

    model: str = option(
        "logistic", "Model", "The scikit-learn model to train.",
        stage=Stage.MODEL, choices=labels_of(MODELS), also=("own, with a model from Python", OWN.__eq__))
    penalty: str = option(
        "l2", "Penalty", "L1 sets weak coefficients to zero; L2 shrinks them all.",
        stage=Stage.MODEL, choices=lambda: {"l1": "L1", "l2": "L2", "none": "None"})
    C: float = option(
        1, "C", "Inverse strength of the penalty: a smaller C shrinks more.", stage=Stage.MODEL,
        stops=(0.001, 0.003, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 3, 5, 7, 10, 20, 50, 100, 1_000))
    penalize_intercept: bool = option(
        False, "Penalise the intercept", "Shrink the intercept like any coefficient, as liblinear does by default.",
        stage=Stage.MODEL)
    depth: int | Literal["unlimited"] = option(
        "unlimited", "Tree depth", "The most questions that a tree may ask of a row.",
        stage=Stage.MODEL, whole=True, word="unlimited", stops=(1, 2, 3, 4, 6, 8, 12, 20))
    min_leaf: int = option(
        1, "Rows per leaf", "The fewest training rows in a leaf. More gives less extreme scores.",
        stage=Stage.MODEL, whole=True, stops=(1, 2, 5, 10, 20, 50, 100, 200))
    trees: int = option(
        30, "Trees", "Trees in the forest.", stage=Stage.MODEL, whole=True, stops=(5, 10, 20, 30, 50, 100, 200, 500))
    rounds: int = option(
        100, "Boosting rounds", "The most trees that boosting adds.",
        stage=Stage.MODEL, whole=True, stops=(5, 10, 20, 50, 100, 200, 500))

    positive_weight: float | Balanced = option(
        1, "Positive class weight",
        "Training weight of a positive when a negative weighs 1. Balanced gives both classes the same total.",
        stage=Stage.PLAN, word="balanced",
        stops=(0.1, 0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50, 70, 100))
    strategy: str = option(
        "prior", "Correction strategy", "How raw scores become probabilities.",
        stage=Stage.PLAN, choices=labels_of(STRATEGIES))

    table: "OwnData | None" = None  # when `data` is "upload"
    classifier: "Classifier | None" = None  # when `model` is "own"
    # fmt: on

    @classmethod
    def of(cls, table: "OwnData | None" = None, classifier: "Classifier | None" = None, **given: Any) -> "Settings":
        """
        >>> Settings.of(data="clicks", ratio="10").penalty
        'l1'
        """
        known = options_of(Settings)
        if unknown := given.keys() - known.keys():
            raise Problem(f"There is no setting {listing(map(quoted, sorted(unknown)))}.")
        values = {name: known[name].parse(name, raw) for name, raw in given.items()}
        data = values.setdefault("data", UPLOAD if table else cls.data)
        own = {"table": table, "classifier": classifier} if data == UPLOAD else {}
        if own.get("classifier"):
            values.setdefault("model", OWN)
        return cls(**{**SOURCES[data].recipe, **values, **own})

    @property
    def store(self) -> cache.Store:
        return cache.shared

    @property
    def own_model(self) -> bool:
        return self.model == OWN

    @property
    def nouns(self) -> tuple[str, str, str]:
        return SOURCES[self.data].nouns

    @property
    def highest_ratio(self) -> float:
        return STOPS[-1]

    @property
    def redraws(self) -> bool:
        return SOURCES[self.data].redraw is not None

    def dataset(self) -> Dataset:
        return super().dataset() if self.table else _built(self)

    def whole(self) -> Scaled:
        shipped, data = SOURCES[self.data].table, self.dataset()
        if table := self.table or (shipped and shipped()):
            return table.whole()
        rows, test = data.train, data.test
        if not test.outcomes.exact:  # or else the test rows have no labels
            rows = Rows(np.r_[rows.x, test.x], np.r_[rows.y, test.outcomes.y == 1])
        return Scaled.of(rows, data.names)

    def redrawn(self, repeat: int) -> Rows:
        return _redrawn(self, repeat)

    @property
    def shape(self) -> Shape:
        return Shape(self.rows, self.prevalence, self.noise, self.seed)

    @property
    def values(self) -> int:
        """Roughly how many numbers the data holds."""
        return self.table.values if self.table else self.rows * (4 + self.noise)

    @property
    def learner(self) -> Learner:
        if self.model != OWN:
            entry = MODELS[self.model]
            return entry.build(self.seed, *(getattr(self, name) for name in entry.options))
        if self.classifier is None:
            raise Problem("Your own model comes from Python, with its data: see ndsviz.explore. Choose another model.")
        return self.classifier.engine

    @property
    def model_name(self) -> str:
        if self.model != OWN:
            return MODELS[self.model].label
        return self.classifier.name if self.classifier else "Your model"

    def idle(self, name: str) -> str | None:
        """Why a setting has no effect given the others, if it has none."""
        read, strategy = MODELS[self.model].options if self.model != OWN else (), STRATEGIES[self.strategy]
        if name in ("rows", "prevalence", "noise") and not SOURCES[self.data].generated:
            return "Real data is used as it is."
        if name not in read and any(name in other.options for other in MODELS.values()):
            return f"{self.model_name} has no such setting here."
        if name in ("C", "penalize_intercept") and self.penalty == "none":
            return "There is no penalty."
        if name == "positive_weight" and strategy.weights:
            return f"{strategy.label} sets its own weights."
        return None

    def unused(self, name: str) -> str | None:
        """As `idle`, for a command. A weight always has an effect there, as it also shows strategies that use it."""
        return self.but(strategy="prior").idle(name)

    def changes(self) -> dict[str, str]:
        """The data set and what differs from its recipe: all that a link or a command has to say."""
        recipe = Settings.of(self.table, self.classifier, data=self.data)
        names = [name for name in options_of(Settings) if getattr(self, name) != getattr(recipe, name)]
        return {name: spell(getattr(self, name)) for name in ["data", *names]}

    @cached_property
    def keys(self) -> list[tuple[Any, ...]]:
        """For each stage, the values that its result can depend on."""
        values = [(each.stage, getattr(self, name)) for name, each in options_of(Settings).items()]
        # The user's own model gets the features as they came, so even its data is apart.
        values.append((Stage.DATA, self.classifier.token if self.classifier and self.model == OWN else None))
        return [tuple(value for first, value in values if first <= stage) for stage in Stage]


@memo(Stage.DATA)
def _built(settings: Settings) -> Dataset:
    return SOURCES[settings.data].build(settings.shape)


@memo(Stage.DATA)
def _redrawn(settings: Settings, repeat: int) -> Rows:
    redraw = SOURCES[settings.data].redraw
    assert redraw
    return redraw(settings.shape, repeat)
