"""Which column is which. Each guess is None unless it is unmistakable, and then the user is asked."""

import re

import numpy as np

from ndsviz.files.frame import Column, Frame

_OUTCOME = {"y", "target", "label", "labels", "class", "outcome", "truth", "actual", "observed"}
_EVENT = r"fraud|fail|churn|click|convert|conversion|cancel"
_PREDICTION = r"pred|prob|score|hat$|^p\d?$|^logits?$|^pctr$"
_SAMPLING = r"beta|β|kept|weight|rate|ratio|share|sampl"
_POSITIVE, _NEGATIVE = {"1", "yes", "true", "pos", "positive"}, {"0", "no", "not", "non", "false", "neg", "negative"}


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def _says(pattern: str, name: str) -> bool:
    return any(re.search(pattern, word) for word in _words(name))


def _two_valued(column: Column) -> bool:
    return column.few is not None and sum(column.spell(each) != "NA" for each in column.few) == 2


def _outcome_column(frame: Frame) -> str | None:
    """The one column of two values that is named as an outcome and not as a prediction."""
    names = [name for name, column in frame.columns.items() if _two_valued(column) and not _says(_PREDICTION, name)]
    plain = [name for name in names if set(_words(name)) - {"true", "ground"} <= _OUTCOME and _words(name)]
    found = plain or [name for name in names if _says(_EVENT, name)]
    return found[0] if len(found) == 1 else None


def label_column(frame: Frame, score: str | None) -> str | None:
    """Beside scores, "class" may be a cabin, and "label" may be the score cut at a threshold."""
    name = _outcome_column(frame)
    if name is None or (_words(name) == ["class"] and frame.columns[name].kind == "text"):
        return None
    if score is not None and score != name:
        labels, scores = frame.columns[name].values[:5_000], frame.columns[score].values[:5_000]
        first, second = (
            scores[(labels == value) & ~np.isnan(scores)] for value in (np.nanmin(labels), np.nanmax(labels))
        )
        if min(len(first), len(second)) >= 10 and (first.max() <= second.min() or second.max() <= first.min()):
            return None
    return name


def target_column(frame: Frame) -> str | None:
    """In a table to train on, the last column is the outcome by custom."""
    last = list(frame.columns)[-1]
    return _outcome_column(frame) or (
        last if _two_valued(frame.columns[last]) and not _says(_PREDICTION, last) else None
    )


def score_column(frame: Frame) -> str | None:
    """The one column of fractions named as a score, or the only one; of two that sum to 1, the positive class's."""
    fractions = {
        name: column.values[:1000]
        for name, column in frame.columns.items()
        if column.kind == "number" and np.any(column.values[:1000] % 1 > 0) and not name.endswith("_corrected")
    }
    found = [name for name in fractions if _says(_PREDICTION, name)]
    found = found or [name for name in fractions if not _says(_SAMPLING, name)]
    if len(found) == 2 and not np.any(np.abs(fractions[found[0]] + fractions[found[1]] - 1) > 0.011):
        found = [name for name in found if _POSITIVE & set(_words(name))]
        if not any(_NEGATIVE & set(_words(name)) for name in fractions):  # a 1 beside a 2 is only a position
            return None
    if len(found) != 1 or _NEGATIVE & set(_words(found[0])):
        return None
    values = fractions[found[0]]
    if len(values) >= 100 and not np.any(values < 0.5) and not np.any(values > 1):  # the predicted class's
        return None
    return found[0] if _says(_PREDICTION, found[0]) or not np.any(np.abs(values - 0.5) > 0.5) else None
