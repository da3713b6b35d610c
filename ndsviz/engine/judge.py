"""The one judge of probabilities. Each of its five checks is a fault only when both large and beyond chance."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ndsviz.engine import metrics, segments
from ndsviz.engine.blocks import rowwise
from ndsviz.engine.cuts import Cut
from ndsviz.engine.metrics import Estimate, Metrics
from ndsviz.engine.newton import log_losses, sigmoid
from ndsviz.engine.rows import Outcomes
from ndsviz.engine.segments import Segments

Fault = Literal["level", "slope", "no-skill", "ranking", "segment"]
LARGE = 0.01  # of a constant's log loss, or of AUC


@dataclass(frozen=True)
class Judgement:
    metrics: Metrics
    excess: Estimate  # log loss above that of always predicting the true rate, as a share of that
    auc_change: Estimate | None = None  # by the correction, if it can reorder rows
    segments: Segments | None = None

    @property
    def faults(self) -> list[Fault]:
        """The worst first."""
        level, z = self.metrics.level, self.metrics.level.z
        change, slope = self.auc_change, self.metrics.calibration_slope
        checks: dict[Fault, bool] = {
            "no-skill": self.excess.value > max(LARGE, z * self.excess.standard_error),
            "ranking": change is not None and -change.value > max(LARGE, z * change.standard_error),
            "slope": slope is not None
            and not 0.8 <= slope <= 1.25
            and abs(slope - 1) > z * self.metrics.slope_standard_error,
            "segment": bool(self.segments and self.segments.worst),
            "level": level.off,
        }
        found = [fault for fault, failed in checks.items() if failed]
        # A mean that is far off drags the other checks with it, so it leads. One that is a little off comes last.
        return sorted(found, key=lambda fault: fault != "level") if not self.near else found

    @property
    def near(self) -> bool:
        """The mean is right, or only a little off."""
        return 0.8 < self.metrics.level.ratio < 1.25

    def grave(self, faults: list[Fault] | None = None) -> bool:
        """Whether any of these, or of all, spoils the whole, unlike a segment or a mean that is a little off."""
        small = {"segment", "level"} if self.near else {"segment"}
        return bool(set(self.faults if faults is None else faults) - small)


def judge(
    logits: np.ndarray,
    outcomes: Outcomes,
    *,
    before: np.ndarray | None = None,
    cuts: tuple[Cut, ...] = (),
    z: float = metrics.Z95,
) -> Judgement:
    """`before` holds the scores as they were, if their correction can have reordered them."""
    measured = metrics.measure(logits, outcomes, z)
    rate = outcomes.rate
    constant = metrics.entropy(rate)
    base, odds = math.log1p(-rate), math.log(rate / (1 - rate))
    excess = metrics.estimate(
        rowwise(lambda x, y: (log_losses(x, y) + base + y * odds) / constant, logits, outcomes.y), outcomes
    )
    change = None if before is None else metrics.auc_change(before, logits, outcomes)
    found = segments.measure(rowwise(sigmoid, logits), outcomes, cuts, measured.calibration_intercept) if cuts else None
    return Judgement(measured, excess, change, found)
