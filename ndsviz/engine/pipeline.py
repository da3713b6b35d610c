"""The one fit: set rows aside, sample, train, correct. Pages, commands and the estimator all go through it."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy import sparse

from ndsviz.engine.calibration import Correction, Shift
from ndsviz.engine.learner import Learner, Model, Task
from ndsviz.engine.logistic import LinearModel
from ndsviz.engine.newton import sigmoid
from ndsviz.engine.rows import Batch, Matrix, Outcomes, Rows
from ndsviz.engine.sampling import SAMPLERS, Balanced, Counts, Draw, Pool, shuffled_negatives
from ndsviz.engine.splitting import assign_folds, backwards, latest
from ndsviz.engine.strategies import CALIBRATION_PARTS, STRATEGIES, Evidence, obstacle
from ndsviz.errors import Problem
from ndsviz.words import listing

Place = Literal["training", "validation", "calibration", "test"]
FIT, VALIDATE, CALIBRATE, LATER = range(4)


class Plan(NamedTuple):
    ratio: float | Balanced = "balanced"
    sampler: str = "undersample"
    strategy: str = "prior"
    positive_weight: float | Balanced = 1

    def checked(self, *also: str) -> "Plan":
        """For a plan from Python, which no slider's range limits. `also` are further strategies."""
        for name, keys in ("strategy", [*also, *STRATEGIES]), ("sampler", list(SAMPLERS)):
            if getattr(self, name) not in keys:
                raise Problem(f"{name} must be one of {listing(keys, most=20)}, not {getattr(self, name)!r}.")
        for name, least in ("ratio", 1), ("positive_weight", 1e-12):
            value = getattr(self, name)
            if value != "balanced" and not (isinstance(value, Real) and least <= float(value) < math.inf):
                raise Problem(f"{name} must be 'balanced' or a number of at least {least}, not {value!r}.")
        return self

    def using(self, key: str) -> "Plan":
        """With this strategy, and without what it ignores."""
        if STRATEGIES[key].kind == "reference":
            return Plan(1, strategy=key)
        return self._replace(strategy=key, positive_weight=1 if STRATEGIES[key].weights else self.positive_weight)


class Part(NamedTuple):
    """Which training rows a fit may use."""

    repeat: int = 0
    fold: int = 0  # left out for validation, if there are folds
    folds: int = 0
    holdout: bool = False  # calibration rows are left out too


WHOLE = Part()


class Selection(NamedTuple):
    part: Part
    sampler: str
    ratio: float | Balanced
    merge: bool  # trees count rows to size their leaves and draw their bootstraps, so they get them unmerged


class Job(NamedTuple):
    """What tells fits apart. Strategies with the same job share one."""

    selection: Selection
    weights: tuple[float, float]
    intercept: bool
    own_weights: bool
    even: Literal["offset", "weight", None]  # how rows kept with unequal chances are made to look like a random draw


@dataclass(frozen=True)
class Sample:
    draw: Draw
    batch: Batch
    counts: Counts


@dataclass(frozen=True)
class Predictor:
    """A fitted model and its correction."""

    trainer: "Trainer"
    job: Job
    model: Model
    correction: Correction
    counts: Counts

    @property
    def weight(self) -> float:
        """Of a positive over a negative, in training."""
        return self.job.weights[0] / self.job.weights[1] * self.model.own_weight

    def logits(self, x: Matrix) -> np.ndarray:
        return self.correction(self.model.logits(x))

    def raw(self, place: Place) -> tuple[np.ndarray, Outcomes]:
        batch = self.trainer.rows_at(self.job.selection.part, place)
        # A line scores rows faster than a cache would pay back; a forest does not.
        score = partial(self.model.logits, batch.x)
        quick = isinstance(self.model, LinearModel)
        return score() if quick else self.trainer.remember(("scores", self.job, place), score, True), batch.outcomes

    def on(self, place: Place) -> tuple[np.ndarray, Outcomes]:
        logits, outcomes = self.raw(place)
        return self.correction(logits), outcomes

    @property
    def line(self) -> np.ndarray | None:
        """The corrected intercept and coefficients, if the corrected model is still linear."""
        if not isinstance(self.correction, Shift) or (line := self.model.line) is None:
            return None
        return self.correction.slope * line + self.correction.by * (np.arange(len(line)) == 0)


def _forget(step: Hashable, compute: Callable[[], Any], reads_model: bool) -> Any:
    return compute()


@dataclass(frozen=True)
class Trainer:
    """Each step goes through `remember`, with a name that says all it depends on but these rows and this model."""

    rows: Rows
    learner: Learner
    seed: int
    test: Batch | None = None
    remember: Callable[[Hashable, Callable[[], Any], bool], Any] = _forget
    least_positives: int = 1

    def train(self, plan: Plan, part: Part = WHOLE) -> Predictor:
        """With `part.holdout`, any strategy leaves the calibration rows out, so that they can test it."""
        plan, strategy = plan.using(plan.strategy), STRATEGIES[plan.strategy]
        if reason := obstacle(plan.strategy, plan.sampler, self.learner):
            raise Problem(reason)
        part = part._replace(holdout=part.holdout or strategy.holdout)
        selection, drawn = self._selection(plan, part), self.sample(plan, part)
        counts, beta, corrects = drawn.counts, drawn.counts.beta, plan.strategy != "none"
        weights = strategy.weights(counts) if strategy.weights else (counts.weight(plan.positive_weight), 1)
        even: Literal["offset", "weight", None] = None
        if corrects and drawn.draw.chance is not None and self.learner.takes_weights:
            even = "offset" if self.learner.linear and not strategy.weights else "weight"
        job = Job(selection, weights, strategy.intercept, self.learner.has_own_weights and not strategy.weights, even)
        model = self.remember(("fit", job), partial(self._fit, job, drawn), True)
        if corrects and drawn.draw.pilot and model.line is not None:
            model, beta = LinearModel(model.line + drawn.draw.pilot.line), counts.earlier
        raw = Predictor(self, job, model, Shift(), counts)
        correct = partial(strategy.correct, Evidence(counts, beta, raw.weight, raw.raw))
        correction = self.remember(("correction", job, plan.strategy), correct, True) if strategy.slow else correct()
        return Predictor(self, job, model, correction, counts)

    def sample(self, plan: Plan, part: Part = WHOLE) -> Sample:
        selection = self._selection(plan, part)
        return self.remember(("sample", selection), partial(self._sample, selection), SAMPLERS[plan.sampler].piloted)

    def classes(self, part: Part) -> tuple[np.ndarray, np.ndarray]:
        """The positives, and the negatives in random order, that a part may train on."""
        return self.remember(("classes", part), partial(self._classes, part), False)

    def rows_at(self, part: Part, place: Place) -> Batch:
        if place == "test":
            assert self.test
            return self.test
        part = part if place == "calibration" else Part(0, part.fold, part.folds)
        return self.remember(("set aside", part, place), partial(self._set_aside, part, place), False)

    def _seed(self, part: Part) -> int:
        return (self.seed + part.repeat) % 2**32

    def _selection(self, plan: Plan, part: Part) -> Selection:
        return Selection(part, plan.sampler, plan.ratio, self.learner.linear)

    def _folds(self, count: int) -> np.ndarray:
        rows = self.rows
        folds = assign_folds(rows.y, rows.group, count, self.seed) if rows.time is None else backwards(rows.time, count)
        if not np.bincount(folds, minlength=count).all():
            raise Problem(f"There are too few groups or rows to make {count} folds.")
        return folds

    def roles(self, part: Part) -> np.ndarray:
        role, rows = np.full(len(self.rows.y), FIT, dtype=np.int8), self.rows
        if part.folds:
            folds = self.remember(("folds", part.folds), partial(self._folds, part.folds), False)
            role[folds == part.fold] = VALIDATE
            if rows.time is not None:
                role[folds < part.fold] = LATER
        if part.holdout:
            rest = np.flatnonzero(role == FIT)
            if rows.calibration is not None:
                aside = rows.calibration[rest]
            elif rows.time is None:
                group = None if rows.group is None else rows.group[rest]
                aside = assign_folds(rows.y[rest], group, CALIBRATION_PARTS, self.seed + part.repeat + 1) == 0
            else:
                aside = latest(rows.time[rest], 1 / CALIBRATION_PARTS)
            role[rest[aside]] = CALIBRATE
        return role

    def _classes(self, part: Part) -> tuple[np.ndarray, np.ndarray]:
        if part.folds or part.holdout:
            allowed = self.roles(part) == FIT
            positives, negatives = (each[allowed[each]] for each in self.classes(Part(part.repeat)))
        else:
            positives, negatives = np.flatnonzero(self.rows.y), shuffled_negatives(self.rows.y, self._seed(part))
        if len(positives) < self.least_positives:
            raise Problem(
                f"Too few positives: the training rows hold {len(positives)}, and a fit needs {self.least_positives}. "
                "Use more rows or a higher prevalence."
            )
        if not len(negatives):
            raise Problem("The training rows hold no negatives. Use more rows.")
        return positives, negatives

    def _pilot(self, part: Part) -> np.ndarray:
        pilot = self.train(Plan(), part)
        if self.rows.pattern is None:
            return sigmoid(pilot.logits(self.rows.x))
        return sigmoid(pilot.logits(self.rows.x.astype(float)))[self.rows.pattern]

    def _sample(self, selection: Selection) -> Sample:
        part, sampler = selection.part, SAMPLERS[selection.sampler]
        positives, negatives = self.classes(part)
        ratio = sampler.ratio(selection.ratio, len(positives), len(negatives))
        pilot = partial(self.remember, ("pilot", part), partial(self._pilot, part), True)
        draw = sampler.draw(Pool(self.rows, positives, negatives, ratio, self._seed(part), pilot))
        if self.learner.in_order or (selection.merge and len(draw.index) == len(self.rows.y)):  # then they need no copy
            order = np.argsort(draw.index, kind="stable")
            draw = Draw(draw.index[order], None if draw.chance is None else draw.chance[order], draw.invented)
        batch = self.rows.batch(draw.index, merge=selection.merge and draw.chance is None)
        if draw.invented is not None:
            batch = _with_positives(batch, draw.invented)
        kept_positives = round(batch.outcomes.count @ batch.outcomes.y)
        kept_negatives = round(batch.outcomes.count.sum()) - kept_positives
        if not (kept_positives and kept_negatives):
            raise Problem("The sample holds only one class. Lower the ratio or use more rows.")
        return Sample(
            draw, batch, Counts(len(positives), len(negatives), kept_positives, kept_negatives, self.rows.beta)
        )

    def _fit(self, job: Job, drawn: Sample) -> Model:
        x, outcomes, counts = drawn.batch.x, drawn.batch.outcomes, drawn.counts
        positive, negative = job.weights
        # The outcomes' weights undo an earlier sampling, which in training is the strategy's business.
        weight, offset = outcomes.weight * np.where(outcomes.y == 1, positive, negative * self.rows.beta), 0.0
        if job.even and drawn.draw.chance is not None:
            rarity = counts.kept_negatives / counts.negatives / drawn.draw.chance
            if job.even == "offset":
                offset = np.log(rarity)
            else:
                weight *= np.where(outcomes.y == 1, 1, rarity)
        weight = weight.round(12) if self.rows.beta != 1 else weight
        if not self.learner.takes_weights and np.any(weight != 1):
            raise Problem("This model takes no sample weights, so the classes and rows cannot be weighted.")
        origin = None if job.intercept or not self.learner.linear else self.rows.origin
        x = x if origin is None else _uncentred(x, origin)
        groups = None if self.rows.group_names is None else self.rows.group_names[outcomes.group]
        task = Task(x, outcomes.y, weight, drawn.draw.index, offset, job.intercept, job.own_weights, groups)
        model = self.learner.fit(task)
        if origin is not None and (line := model.line) is not None:
            return LinearModel(np.r_[origin @ line[1:], line[1:]])
        return model

    def _set_aside(self, part: Part, place: Place) -> Batch:
        role = {"training": FIT, "validation": VALIDATE, "calibration": CALIBRATE}[place]
        # A calibrator has only labels to learn from, as it would in real use.
        batch = self.rows.batch(np.flatnonzero(self.roles(part) == role), truth=place == "validation")
        seen = batch.outcomes
        if self.rows.weight is None or place != "calibration" or not (weighed := seen.weight @ seen.y):
            return batch
        # It also takes the positives' weight for their number, and the user's weights may be in any unit.
        return Batch(batch.x, replace(seen, weight=seen.weight * (seen.count @ seen.y) / weighed))


def _with_positives(batch: Batch, invented: Matrix) -> Batch:
    old, ones = batch.outcomes, np.ones(invented.shape[0])
    if sparse.issparse(batch.x):
        x = sparse.vstack([batch.x, invented], format="csr")
    elif hasattr(batch.x, "iloc"):
        import pandas as pd

        x = pd.concat([batch.x, invented], ignore_index=True)
    elif hasattr(batch.x, "vstack"):  # polars
        x = batch.x.vstack(type(batch.x)(invented).cast(batch.x.schema))
    else:
        x = np.r_[np.asarray(batch.x), invented]
    usual = (old.weight @ old.y) / (old.count @ old.y)
    group = None if old.group is None else np.r_[old.group, np.resize(old.group[old.y == 1], len(ones))]
    return Batch(x, Outcomes(np.r_[old.y, ones], np.r_[old.weight, usual * ones], np.r_[old.count, ones], group))


def _uncentred(x: Matrix, origin: np.ndarray) -> Matrix:
    if not sparse.issparse(x):
        return x + origin
    return sparse.csr_array((x.data + origin[x.indices], x.indices, x.indptr), x.shape)  # numbers are always stored
