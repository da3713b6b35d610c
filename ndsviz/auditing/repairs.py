"""Repairs of finished scores, learned from their labels, for when the formula is not enough."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtri

from ndsviz.engine import newton
from ndsviz.engine.blocks import rowwise
from ndsviz.engine.calibration import Correction, Shift, isotonic, platt
from ndsviz.engine.merging import merged
from ndsviz.engine.newton import SUREST
from ndsviz.engine.rows import Outcomes
from ndsviz.engine.segments import large_enough

_FREE = 9.0  # the variance of a shift that its own rows decide. It only keeps one with no positives finite.


@dataclass(frozen=True)
class Repair:
    curves: tuple[Correction, ...]  # one after the other
    shifts: np.ndarray | None = None  # for each segment, added to the corrected log-odds

    def __call__(self, logits: np.ndarray, places: np.ndarray | None = None) -> np.ndarray:
        for curve in self.curves:
            logits = rowwise(curve, logits)
        return logits if self.shifts is None else logits + self.shifts[places]


def bound(logits: np.ndarray) -> float:
    """Scores of 0 and 1, whose log-odds are infinite, count as twice as sure as any other."""
    certain = np.isinf(logits)
    extreme = float(np.abs(logits[~certain] if certain.any() else logits).max(initial=0)) + math.log(2)
    return extreme if certain.any() else max(extreme, SUREST)


def whole(key: str, logits: np.ndarray, outcomes: Outcomes, most: float) -> Repair:
    """One curve for all rows. The log-odds lie within ±`most`."""
    logits, outcomes, _ = merged(logits, outcomes)
    if key == "platt":
        return Repair((replace(platt(logits, outcomes), bound=most),))
    if most <= SUREST:
        return Repair((isotonic(logits, outcomes),))
    # Steps are on the scale of probabilities, where log-odds this large would all be the same.
    squeeze = Shift(0.0, SUREST / 2 / most, most)
    return Repair((squeeze, isotonic(squeeze(logits), outcomes)))


def by_segment(logits: np.ndarray, outcomes: Outcomes, most: float, places: np.ndarray, singled: np.ndarray) -> Repair:
    """Platt's line for the whole, and a shift for each segment.

    One that is `singled` out gets the shift that its own rows ask for. If the others differ too, their shifts are
    taken as drawn from one normal distribution, and so shrink the fewer events they have. Segments too small to name
    get no shift, like those that were never seen.
    """
    size = len(singled)
    logits, outcomes, codes = merged(logits, outcomes, places, size)
    assert codes is not None
    line, design = platt(logits, outcomes), newton.with_ones(logits[:, None])
    fit = _Fit(design, outcomes, codes, np.array([line.by, line.slope]), np.zeros(size))
    fit.converge(np.where(singled, _FREE, 0))
    p, weight = fit.probabilities(), outcomes.weight
    named = large_enough(*map(fit.totals, (outcomes.count, weight * p, weight * outcomes.y))) | singled
    others = named & ~singled
    surplus, information = (fit.totals(weight * each)[others] for each in (outcomes.y - p, p * (1 - p)))
    if variance := _between(surplus, information + 1e-12):
        fit.converge(np.where(singled, _FREE, others * variance))
    # The line is that of the typical row, even where few rows are left with no shift of their own.
    typical = np.quantile(fit.shifts, 0.5, weights=fit.totals(weight), method="inverted_cdf")
    line = Shift(float(fit.line[0] + typical), float(fit.line[1]), most)
    return Repair((line,), np.where(named, fit.shifts - typical, 0))


@dataclass
class _Fit:
    design: np.ndarray
    outcomes: Outcomes
    codes: np.ndarray
    line: np.ndarray
    shifts: np.ndarray

    def totals(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.codes, values, len(self.shifts))

    def probabilities(self) -> np.ndarray:
        return newton.sigmoid(self.design @ self.line + self.shifts[self.codes])

    def converge(self, variance: np.ndarray) -> None:
        """Newton's steps in the line and the shifts together. No row has two shifts, so those are solved for first."""
        weight, reach = self.outcomes.weight, np.abs(self.design).mean(axis=0)
        for _ in range(50):
            p = self.probabilities()
            residuals, information = weight * (self.outcomes.y - p), weight * p * (1 - p)
            shared = np.array([self.totals(information * each) for each in self.design.T])
            ease = 1 / (1 + variance * shared[0])
            own, coupling = (variance * self.totals(residuals) - self.shifts) * ease, shared * (variance * ease)
            hessian = newton.hessian(self.design, weight, p) - coupling @ shared.T
            in_line = np.linalg.lstsq(hessian, residuals @ self.design - shared @ own, rcond=1e-13)[0]
            in_shifts = own - in_line @ coupling
            longest = max(np.abs(in_shifts).max(), np.abs(in_line * reach).max())
            self.line, self.shifts = self.line + in_line / max(longest, 1), self.shifts + in_shifts / max(longest, 1)
            if longest < 1e-2:
                return


def _between(surplus: np.ndarray, information: np.ndarray) -> float:
    """DerSimonian and Laird's estimate of the shifts' variance, if they scatter more than chance does 1 time in 20."""
    if len(surplus) < 2:
        return 0.0
    total, freedom = information.sum(), len(surplus) - 1
    scatter = (surplus**2 / information).sum() - surplus.sum() ** 2 / total
    if scatter < chdtri(freedom, 0.05):
        return 0.0
    return float((scatter - freedom) / (total - information @ information / total))
