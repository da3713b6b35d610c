"""The sampling in the user's own terms, turned into β."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ndsviz.engine.correction import check_kept
from ndsviz.errors import Problem
from ndsviz.words import percent


@dataclass(frozen=True)
class Field:
    label: str
    example: float
    kind: str = "positive"  # or "share", which is a β; or "rate", which is below 1

    def check(self, value: float) -> float:
        if self.kind == "share":
            return float(check_kept(value))
        if not 0 < value < (1 if self.kind == "rate" else 1e18):
            limit = "between 0 and 1, such as 0.05 for 5%" if self.kind == "rate" else "above 0"
            raise Problem(f"{self.label} must be {limit}, not {value:.12g}.")
        return value


@dataclass(frozen=True)
class Term:
    label: str
    fields: tuple[Field, ...]
    formula: Callable[..., float]
    rate: Callable[..., float | None] = lambda *values: None  # the true rate, if these terms state it

    def value(self, values: Sequence[float]) -> float:
        return self.formula(*(field.check(value) for field, value in zip(self.fields, values, strict=True)))


def _odds(rate: float) -> float:
    return rate / (1 - rate)


def _one_in(count: float) -> float:
    if count < 1:
        raise Problem(f"N must be at least 1, not {count:g}. For a share, state the share of negatives kept.")
    return 1 / count


def _between(true: float, trained: float) -> float:
    """β, from the rates before and after. It is above 1 only if positives were the commoner class and were cut."""
    if trained < true and abs(trained - 0.5) > abs(true - 0.5):
        raise Problem(
            f"That is {percent(true)} positives before sampling and {percent(trained)} after, but sampling evens "
            "the classes out. The figures look swapped."
        )
    return _odds(true) / _odds(trained)


def _minority_over_majority(strategy: float, true: float) -> float:
    natural = min(_odds(true), 1 / _odds(true))
    if not natural * (1 - 1e-9) <= strategy <= 1:
        raise Problem(
            f"sampling_strategy is the rarer class ÷ the commoner after sampling, so at a true rate of {percent(true)} "
            f"it lies from {natural:.6g} to 1, and cannot be {strategy:.12g}."
        )
    return _odds(true) / strategy if true <= 0.5 else _odds(true) * strategy


TRUE_RATE = Field("True rate", 0.01, "rate")
TRAINED_RATE = Field("Rate in training", 0.5, "rate")
KEPT = Field("Share kept", 0.2, "share")

SAMPLING = {
    "kept": Term("Share of negatives kept (β)", (KEPT,), lambda kept: kept),
    "one-in": Term("1 in N negatives kept", (Field("N", 10),), _one_in),
    "counts": Term(
        "Class counts before and after",
        (
            Field("Positives before", 900),
            Field("Negatives before", 11_100),
            Field("Positives after", 900),
            Field("Negatives after", 900),
        ),
        lambda *counts: _between(counts[0] / sum(counts[:2]), counts[2] / sum(counts[2:])),
        lambda positives, negatives, *_: positives / (positives + negatives),
    ),
    "rates": Term(
        "True rate and rate in training",
        (TRUE_RATE, TRAINED_RATE),
        _between,
        lambda true, _: true,
    ),
    "sampling-strategy": Term(
        "imbalanced-learn's sampling_strategy",
        (Field("sampling_strategy", 0.5), TRUE_RATE),
        _minority_over_majority,
        lambda _, true: true,
    ),
}

WEIGHTING = {
    "positive-weight": Term("scale_pos_weight", (Field("Positive weight", 1),), lambda weight: weight),
    "class-weight": Term(
        "class_weight for each class",
        (Field("Negative weight", 1), Field("Positive weight", 5)),
        lambda negative, positive: positive / negative,
    ),
    "balanced-weight": Term(
        'class_weight="balanced"', (Field("Rate in the training rows", 0.1, "rate"),), lambda rate: 1 / _odds(rate)
    ),
}
