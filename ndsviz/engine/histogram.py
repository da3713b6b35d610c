"""Where predictions lie, on one of three scales."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ndsviz.engine.rows import Outcomes

BINS = 50
Kind = Literal["odds", "log", "linear"]


@dataclass(frozen=True)
class Scale:
    kind: Kind
    low: float
    high: float

    @classmethod
    def around(cls, rate: float, lowest: float, kind: Kind) -> "Scale":
        """It starts at a power of ten below the `lowest` score worth showing, but not far below the true rate."""
        decade = math.floor(math.log10(max(min(lowest, rate / 2), rate / 200, 1e-9)))
        ends = {"odds": (decade * math.log(10), math.log(300)), "log": (decade, 0), "linear": (0, 1)}
        return cls(kind, *ends[kind])

    def place(self, p: np.ndarray | float) -> np.ndarray:
        """From 0 to 1 along the scale. What lies past an end is at that end."""
        inside = np.clip(p, 1e-15, 1 - 1e-15)
        along = (
            np.log(inside / (1 - inside)) if self.kind == "odds" else np.log10(inside) if self.kind == "log" else inside
        )
        return np.clip((along - self.low) / (self.high - self.low), 0, 1)

    @property
    def edges(self) -> np.ndarray:
        along = np.linspace(self.low, self.high, BINS + 1)
        edges = 1 / (1 + np.exp(-along)) if self.kind == "odds" else 10**along if self.kind == "log" else along
        return np.r_[0, edges[1:-1], 1]


@dataclass(frozen=True)
class Histogram:
    """Each class's share of all rows, by bin."""

    scale: Scale
    positives: np.ndarray
    negatives: np.ndarray

    @property
    def shares(self) -> np.ndarray:
        return self.positives + self.negatives


def histogram(p: np.ndarray, outcomes: Outcomes, scale: Scale) -> Histogram:
    index = np.minimum((scale.place(p) * BINS).astype(np.intp), BINS - 1)
    rows = np.bincount(index, outcomes.weight, BINS) / outcomes.total
    positives = np.bincount(index, outcomes.weight * outcomes.y, BINS) / outcomes.total
    return Histogram(scale, positives, np.maximum(rows - positives, 0))
