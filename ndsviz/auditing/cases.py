"""The rows that have both a score and a label, with what is known of how they were drawn."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ndsviz.auditing.labelling import Labelling
from ndsviz.data.labels import read_labels
from ndsviz.data.weighting import reject_class_weights
from ndsviz.engine import metrics
from ndsviz.engine.blocks import rowwise
from ndsviz.engine.correction import odds_factor
from ndsviz.engine.newton import SUREST, sigmoid
from ndsviz.engine.rows import Outcomes
from ndsviz.errors import Problem
from ndsviz.files.frame import Frame, data_row
from ndsviz.scores.recipe import Recipe
from ndsviz.scores.terms import KEPT, TRUE_RATE
from ndsviz.words import quoted

FOLDS = 5


@dataclass(frozen=True)
class Cases:
    recipe: Recipe  # with `pooled`, its β is the pooled one
    labelling: Labelling  # with its columns and its positive label spelled as the frame spells them
    index: np.ndarray | slice  # the frame's rows
    logits: np.ndarray  # of the raw scores; infinite for a score of 0 or 1
    outcomes: Outcomes
    betas: np.ndarray | None  # each row's own, if there are any
    left_out: int  # rows with no score or no label
    folds: np.ndarray | None = None  # if lines that stand for many rows were divided between them

    @property
    def raw(self) -> np.ndarray:
        return finite(self.logits)

    @cached_property
    def corrected(self) -> np.ndarray:
        """Log-odds, by the formula as it was stated."""
        return self.undoing(self.betas if self.recipe.by_row and self.betas is not None else self.recipe.beta)

    def undoing(self, beta: np.ndarray | float) -> np.ndarray:
        return finite(self.logits + np.log(odds_factor(beta, self.recipe.positive_weight)))

    def levelled(self) -> np.ndarray:
        """Probabilities, after the shift that makes their mean right."""
        shift = metrics.calibration_intercept(self.corrected, self.outcomes)
        return rowwise(lambda some: sigmoid(some + shift), self.corrected)

    def grouped(self, groups: np.ndarray) -> "Cases":
        return replace(self, outcomes=replace(self.outcomes, group=groups))


def finite(logits: np.ndarray) -> np.ndarray:
    """Scores of 0 and 1 become as sure as the judge takes them to be, and surer than any other."""
    if not (certain := np.isinf(logits)).any():
        return logits
    surest = max(SUREST, np.abs(logits[~certain]).max(initial=0) + math.log(2))
    return logits.clip(-surest, surest)


def scores(frame: Frame, recipe: Recipe) -> tuple[np.ndarray, np.ndarray | None]:
    """The raw log-odds, and each row's β if it has its own."""
    logits = recipe.logits(recipe.values(frame, recipe.score), data_row)
    if not recipe.beta_column:
        return logits, None
    return logits, recipe.betas(recipe.values(frame, recipe.beta_column), ~np.isnan(logits), data_row)


def pooled_beta(betas: np.ndarray, weight: np.ndarray | None = None) -> float:
    """The share of all negatives that was kept, which is what a model learns if it cannot see what set each β."""
    return float(np.average(betas, weights=weight))


def of(frame: Frame, recipe: Recipe, labelling: Labelling) -> Cases:
    logits, betas = scores(frame, recipe)
    labelling = _found(frame, recipe, labelling)
    labels = read_labels(frame, labelling.column, labelling.positive, sampled=labelling.sampled, scored=True)
    labelling = replace(labelling, positive=labels.positive)
    scored = ~np.isnan(logits)[labels.index]
    left_out, folds = len(frame) - int(scored.sum()), None
    if labelling.weight:
        scored[scored] = _sizes(frame, labelling.weight, labels.index[scored]) > 0
    y = labels.y[scored]
    index: np.ndarray | slice = labels.index[scored] if len(y) < len(frame) else slice(None)
    if labelling.count:
        lines, count, folds = _divided(_sizes(frame, labelling.count, index, whole=True), bool(labelling.group))
        index, y = np.arange(len(frame))[index][lines], y[lines]
    else:
        count = np.ones(len(y))
    if y.all() or not y.any():
        also = ", and a weight or count above 0," * bool(labelling.weight or labelling.count)
        raise Problem(f"The rows that have a score{also} are all of one class.")
    betas = None if betas is None else betas[index]
    weight = count * _sizes(frame, labelling.weight, index) if labelling.weight else count
    if labelling.weight and not (labelling.count or labelling.sampled):
        reject_class_weights(weight, y)
    if labelling.sampled:
        weight = np.where(y, weight, weight / _kept(labelling, recipe.beta if betas is None else betas, y, weight))
    if weight is not count:
        weight = weight * (count[y].sum() / weight[y].sum())  # so that their scale changes no interval and no repair
    if recipe.pooled and betas is not None:
        recipe = replace(recipe, beta=pooled_beta(betas, weight))
    group = group_numbers(frame.use(labelling.group).values[index]) if labelling.group else None
    if group is not None and group.max() < FOLDS - 1:
        raise Problem(
            f"{quoted(labelling.group)} makes under {FOLDS} groups, which are too few to tell chance from a fault. "
            "A group is an account, a patient or an event; look through a column like this one instead."
        )
    outcomes = Outcomes(y.astype(float), weight, count, group)
    return Cases(recipe, labelling, index, logits[index], outcomes, betas, left_out, folds)


def group_numbers(values: np.ndarray) -> np.ndarray:
    """A row with no value is a group of its own."""
    return np.unique(values, return_inverse=True, equal_nan=False)[1]


def _found(frame: Frame, recipe: Recipe, labelling: Labelling) -> Labelling:
    roles = {role: getattr(labelling, role) for role in ("column", "group", "weight", "count")}
    names = {role: frame.find(name) for role, name in roles.items() if name}
    by, score = tuple(dict.fromkeys(map(frame.find, labelling.by))), frame.find(recipe.score)
    for name in {score, names["column"]}.intersection(by):
        raise Problem(f"{quoted(name)} holds the scores or the labels, so it cannot be a segment.")
    for role in "group", "weight", "count":
        if role in names and [score, *names.values()].count(names[role]) > 1:
            raise Problem(f"{quoted(names[role])} has another use here, so it cannot be the {role} too.")
    return replace(labelling, by=by, **names)  # type: ignore[arg-type]


def _sizes(frame: Frame, name: str, index: np.ndarray | slice, whole: bool = False) -> np.ndarray:
    values = frame.numbers(name).values[index]
    if (bad := ~((values >= 0) & (values < 1e15)) | (whole & (values % 1 > 0))).any():
        value, row = values[bad][0], np.arange(len(frame))[index][bad][0]
        raise Problem(
            f"{quoted(name)} {'is empty' if np.isnan(value) else f'holds {value:.12g}'} in {data_row(row)}, where it "
            f"needs {'a count: a whole number of' if whole else 'a weight of'} 0 or more."
        )
    return values


def _divided(count: np.ndarray, grouped: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """The lines, counts and folds of the parts that a line's rows would fall into. A group's lines stay whole."""
    if grouped:
        return np.flatnonzero(count), count[count > 0], None
    parts = np.random.default_rng(0).multinomial(count.astype(np.int64), [1 / FOLDS] * FOLDS)
    lines, folds = np.nonzero(parts)
    return lines, parts[lines, folds].astype(float), folds


def _kept(labelling: Labelling, trained: np.ndarray | float, y: np.ndarray, weight: np.ndarray) -> np.ndarray | float:
    """The share of these rows' negatives that was kept, relative to that of their positives."""
    if labelling.true_rate is None:
        return trained if labelling.like_training else KEPT.check(labelling.beta)
    rate = TRUE_RATE.check(labelling.true_rate)
    return float(rate / (1 - rate) * weight[~y].sum() / weight[y].sum())
