"""What the engine asks of a model, before and after it is fitted."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ndsviz.engine.rows import Matrix


@dataclass(frozen=True)
class Task:
    """One fit."""

    x: Matrix
    y: np.ndarray
    weight: np.ndarray
    index: np.ndarray | None = None  # which rows these are, for fit parameters that have a value for each
    offset: np.ndarray | float = 0.0  # added to the log-odds while fitting, and not when predicting
    intercept: bool = True
    own_weights: bool = True  # the model's own class weights stay on
    groups: np.ndarray | None = None  # for a model that splits these rows again


class Model(Protocol):
    @property
    def line(self) -> np.ndarray | None:
        """The intercept, then the coefficients, if the log-odds are linear in the features."""

    @property
    def own_weight(self) -> float:
        """The weight that its parameters give a positive, over that of a negative."""

    def logits(self, x: Matrix) -> np.ndarray: ...


class Learner:
    linear = False  # the engine's logistic regression, which takes offsets, and identical rows as one
    in_order = False  # needs its rows in their original order
    has_intercept = False
    has_own_weights = False
    takes_weights = True

    @property
    def penalised(self) -> bool:
        """Its coefficients are shrunk."""
        return False

    @property
    def fits_intercept(self) -> bool:
        return self.has_intercept

    def fit(self, task: Task) -> Model:
        raise NotImplementedError
