"""A column as a yes-or-no outcome."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from ndsviz.errors import Problem
from ndsviz.files.frame import Frame
from ndsviz.words import control, listing, quoted

_NEAR_TIE = 0.45  # the rarer label's share, from which being rarer says nothing
_WORDS = {"true": 1, "yes": 1, "false": 0, "no": 0}


@dataclass(frozen=True)
class Labels:
    index: np.ndarray  # the rows that have a label
    y: np.ndarray
    positive: str
    negative: str


@dataclass(frozen=True)
class Classes:
    """The two labels of an outcome, as they are spelled, and how many rows have each."""

    name: str
    labels: Sequence[str]
    counts: Sequence[int]

    @classmethod
    def checked(cls, name: str, labels: Sequence[str], counts: Sequence[int]) -> "Classes":
        if not counts:
            raise Problem(f"{quoted(name)} is empty, so it cannot be the outcome.")
        if len(counts) == 1:
            raise Problem(f"{quoted(name)} has only one class, {quoted(labels[0])}. An outcome needs two.")
        if len(counts) > 2:
            raise Problem(
                f"{quoted(name)} has {len(counts):,} different values, such as {listing(map(quoted, labels[:6]))}. "
                "An outcome needs exactly two classes."
            )
        return cls(name, labels, counts)

    def guess(self, *, sampled: bool = False, scored: bool = False) -> int | None:
        """Which label is the positive one, if that is safe to say.

        It is the rarer, unless the rows were sampled or nearly tie: then only a 1, yes or true tells. Scores from
        elsewhere are those of the 1, yes or true even where it is common.
        """
        named = next((at for at, label in enumerate(self.labels) if _is_yes(label, self.labels[1 - at])), None)
        if sampled or min(self.counts) > _NEAR_TIE * sum(self.counts) or (scored and named is not None):
            return named
        return int(self.counts[1] < self.counts[0])

    def positive(self, given: object = None, *, sampled: bool = False, scored: bool = False) -> int:
        spelled = listing(map(quoted, self.labels))
        if given is not None:
            found = [at for at, label in enumerate(self.labels) if _plain(label) == _plain(str(given))]
            if not found:
                raise Problem(f"{quoted(self.name)} has no label {quoted(given)}, only {spelled}.")
            return self.labels.index(str(given)) if str(given) in self.labels else found[0]
        if (guess := self.guess(sampled=sampled, scored=scored)) is None:
            why = "In sampled rows the rarer may be the negative one" if sampled else "They are about equally common"
            where = control(page="under “Positive label”", command="with --positive", python="with positive=")
            raise Problem(f"{quoted(self.name)} has the labels {spelled}. {why}, so name the positive one {where}.")
        return guess


def _plain(label: str) -> float | str:
    with suppress(ValueError):
        return float(label)
    word = label.strip().casefold()
    return _WORDS.get(word, word)


def _is_yes(label: str, other: str) -> bool:
    # A 1 beside a 2 is only a code.
    return _WORDS.get(label.strip().casefold()) == 1 or (_plain(label) == 1 and _plain(other) in (0, -1))


def two_classes(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The labels in sorted order and their counts, with the messages that scikit-learn expects of a classifier."""
    from sklearn.utils.multiclass import check_classification_targets

    check_classification_targets(y[:1_000])
    classes, sizes = np.unique(y, return_counts=True)
    if len(sizes) == 1:
        raise Problem(f"y has only one class, {classes[0]}. Two are needed.")
    if len(sizes) > 2:
        raise Problem(f"Only binary classification is supported, but y has {len(sizes)} classes.")
    return classes, sizes


def classes_of(frame: Frame, name: str) -> tuple[Classes, np.ndarray]:
    """And the two values of the column that stand for them."""
    column = frame.use(name)
    values = np.array([np.fmin.reduce(column.values, initial=np.nan), np.fmax.reduce(column.values, initial=np.nan)])
    counts = np.array([np.count_nonzero(column.values == each) for each in values])
    if not values[0] < values[1] or counts.sum() + column.gaps < len(column.values):  # only then is a sort needed
        values, counts = np.unique(column.values[~np.isnan(column.values)], return_counts=True)
    if len(values) == 3 and not column.verbatim:  # beside FRAUD and OK, a file's NA is no region after all
        known = [column.spell(each) != "NA" for each in values]
        values, counts = values[known], counts[known]
    return Classes.checked(name, [column.spell(value) for value in values[:6]], counts.tolist()), values


def read_labels(
    frame: Frame, name: str, positive: object = None, *, sampled: bool = False, scored: bool = False
) -> Labels:
    (classes, values), column = classes_of(frame, name), frame.use(name).values
    chosen = classes.positive(positive, sampled=sampled, scored=scored)
    index = np.flatnonzero((column == values[0]) | (column == values[1]))
    return Labels(index, (column == values[chosen])[index], classes.labels[chosen], classes.labels[1 - chosen])
