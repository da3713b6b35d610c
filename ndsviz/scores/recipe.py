"""How one column of scores is to be corrected."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ndsviz.engine.blocks import rowwise
from ndsviz.engine.corrected_columns import require_uncorrected
from ndsviz.engine.correction import odds_factor, rescale
from ndsviz.errors import Problem
from ndsviz.files.frame import Frame
from ndsviz.words import control, quoted

if TYPE_CHECKING:
    from ndsviz.engine.calibration import Correction
    from ndsviz.scores.segment_shifts import SegmentShifts

REPAIRS = {
    "platt": "Platt scaling",
    "isotonic": "isotonic calibration",
    "segment": "a shift for each segment",
}  # simplest first
SCALES = {
    "probability": "Probabilities",
    "other-class": "Of the other class",
    "percent": "Percentages, 0 to 100",
    "logit": "Log-odds (logits)",
}


def choose_scale(scale: str) -> str:
    """What to do about scores on another scale, for a message."""
    return control(
        page=f"set “The scores are” to “{SCALES[scale]}”",
        command=f"add --scale {scale}",
        python={"other-class": "pass 1 − scores", "percent": "divide them by 100"}.get(scale, "pass probabilities"),
    )


def _exactly(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


@dataclass(frozen=True)
class Recipe:
    score: str
    beta: float = 1.0
    positive_weight: float = 1.0
    beta_column: str | None = None  # each row's own β, or its N of "1 in N"
    one_in: bool = False
    scale: str = "probability"
    pooled: bool = False  # the model could not see what set each row's β, so `beta` is their mean
    estimated: str = ""  # what `beta` was estimated from, if it was
    repair: str = ""  # its key in REPAIRS
    curves: "tuple[Correction, ...]" = ()  # the repair's, one after the other
    segments: "SegmentShifts | None" = None  # the repair's

    @property
    def by_row(self) -> bool:
        return bool(self.beta_column) and not self.pooled

    @property
    def columns(self) -> list[str]:
        """Those of numbers that `apply` needs."""
        return [self.score, *([self.beta_column] if self.by_row and self.beta_column else [])]

    @property
    def needed(self) -> list[str]:
        """Those, and the segments' columns."""
        return [*self.columns, *(self.segments.columns if self.segments else [])]

    def check_score_name(self, column_name: str) -> None:
        """Raise `Problem` if this would undo the sampling or weighting of scores that are already corrected.

        A β that is estimated from labels or a true rate, like a repair, is fitted to the scores as they are.
        """
        undoes_training = bool(self.beta_column or self.estimated) or self.beta != 1 or self.positive_weight != 1
        if undoes_training and self.estimated not in ("labels", "rate"):
            require_uncorrected(column_name)

    def on_scale(self, name: str, values: np.ndarray, percent: np.ndarray | None) -> np.ndarray:
        """A cell of 50% is read as 0.5, but among scores from 0 to 100 it stands for 50."""
        if percent is None or self.scale != "percent" or name != self.score:
            return values
        return np.where(percent, values * 100, values)

    def values(self, frame: Frame, name: str) -> np.ndarray:
        """One of `columns`, ready for `apply`."""
        if name == self.score:
            self.check_score_name(frame.find(name))
        column = frame.numbers(name)
        return self.on_scale(name, column.values, column.percent)

    def probabilities(self, values: np.ndarray, where: Callable[[int], str]) -> np.ndarray:
        if self.scale == "logit":
            return 1 / (1 + np.exp(np.minimum(-values, 700)))
        top = 100 if self.scale == "percent" else 1
        if (outside := (values < 0) | (values > top)).any():
            at = int(outside.argmax())
            scale, words = ("logit", "log-odds") if np.nanmin(values) < 0 else ("percent", "percentages")
            likely = outside.sum() * 10 > len(values) and 1.01 < np.nanmax(np.abs(values)) <= 100
            hint = f" If the scores are {words}, {choose_scale(scale)}." if likely else ""
            found = _exactly(values[at])
            raise Problem(f"{quoted(self.score)} holds {found} in {where(at)}, outside 0 to {top}.{hint}")
        return 1 - values if self.scale == "other-class" else values / 100 if top == 100 else values

    def logits(self, values: np.ndarray, where: Callable[[int], str]) -> np.ndarray:
        """Infinite for a score of 0 or 1. Log-odds stay as they are: as probabilities, large ones would all be 1."""
        if self.scale == "logit":
            return values
        with np.errstate(divide="ignore"):
            return rowwise(lambda p: np.log(p / (1 - p)), self.probabilities(values, where))

    def betas(self, rates: np.ndarray, scored: np.ndarray, where: Callable[[int], str]) -> np.ndarray:
        good = (rates >= 1) if self.one_in else (rates > 0) & (rates <= 1)
        if (bad := scored & ~good).any():
            at = int(bad.argmax())
            needed = "an N of at least 1" if self.one_in else "a share above 0 and at most 1"
            found = "is empty" if np.isnan(rates[at]) else f"holds {_exactly(rates[at])}"
            raise Problem(f"{quoted(self.beta_column)} {found} in {where(at)}, where it needs {needed}.")
        return np.where(scored, rates, 1) ** (-1 if self.one_in else 1)

    def apply(
        self, columns: list[np.ndarray], where: Callable[[int], str], shifts: np.ndarray | float = 0.0
    ) -> tuple[np.ndarray, np.ndarray]:
        """The raw and corrected probabilities. `where` names a row for a message; `shifts` are from `segments`."""
        raw = self.probabilities(columns[0], where)
        beta = self.betas(columns[1], ~np.isnan(raw), where) if self.by_row else self.beta
        factor = odds_factor(beta, self.positive_weight)
        if not self.repair:
            return raw, rescale(raw, factor)
        from ndsviz.engine.newton import sigmoid

        logits = self.logits(columns[0], where) + (np.log(factor) if self.by_row else 0)
        for curve in self.curves:
            logits = curve(logits)
        return raw, np.where(np.isnan(raw), np.nan, sigmoid(logits + shifts))
