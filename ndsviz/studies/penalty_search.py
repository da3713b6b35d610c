"""Does downsampling change the best C? That depends on which rows the folds are scored on."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import stdtrit

from ndsviz.engine import metrics
from ndsviz.engine.logistic import Logistic
from ndsviz.engine.pipeline import VALIDATE, WHOLE, Part
from ndsviz.engine.rows import Batch, Outcomes
from ndsviz.engine.sampling import negatives_to_keep
from ndsviz.errors import Problem, attempt
from ndsviz.studies import sweep
from ndsviz.studies.setup import Setup, Stage
from ndsviz.studies.workbench import memo, sensible, train, trainer

GRID = (0.01, 0.1, 1, 10, 100)
RATIOS = (1, 10, 100)
SCORINGS = ("sampled", "natural")
MEASURES = ("log-loss", "accuracy")
FLAT = 0.001  # a share of the best loss that is no difference


@dataclass(frozen=True)
class Search:
    ratios: list[float]
    sums: np.ndarray  # by ratio, C, fold and scoring: the log loss, the errors and the rows; NaN where a fold failed
    problems: list[str]
    strategy: str

    def _folds(self, scoring: str, measure: str) -> np.ndarray:
        """Each fold's part of the pooled loss, scaled so that their mean is that loss."""
        sums = self.sums[:, :, :, SCORINGS.index(scoring)]
        return sums[..., MEASURES.index(measure)] / np.maximum(sums[..., -1].mean(axis=2, keepdims=True), 1e-300)

    def grid(self, scoring: str, measure: str = "log-loss") -> np.ndarray:
        """By ratio and C: the log loss, or for accuracy the share of errors."""
        return self._folds(scoring, measure).mean(axis=2)

    def best(self, scoring: str, measure: str = "log-loss") -> dict[float, list[int]]:
        """For each ratio, the positions of the values of C that the folds cannot tell from the best."""
        found = {}
        for ratio, folds in zip(self.ratios, self._folds(scoring, measure), strict=True):
            if not np.isnan(means := folds.mean(axis=1)).all():
                gaps = folds - folds[np.nanargmin(means)]
                least = FLAT * np.nanmin(means)
                found[ratio] = [at for at, each in enumerate(gaps) if each.mean() <= max(_margin(each), least)]
        return found

    def common(self, scoring: str, measure: str = "log-loss") -> list[int]:
        """The positions of the values of C that are among the best at every ratio."""
        best = self.best(scoring, measure).values()
        return [at for at in range(len(GRID)) if all(at in each for each in best)]


def run(setup: Setup, folds: int = 5, ratios: Sequence[float] = RATIOS) -> Search:
    setup = setup.but(sampler="undersample", strategy="prior" if setup.strategy == "full" else setup.strategy)
    if setup.own_model or not isinstance(learner := setup.learner, Logistic) or learner.penalty == "none":
        raise Problem("C belongs to the built-in logistic regression with a penalty. Choose that model, and L1 or L2.")
    usable = sensible(setup, ratios)
    if not usable:
        raise Problem("Choose at least one ratio that these rows allow.")
    cells = [setup.but(ratio=ratio, C=strength) for ratio, strength in product(usable, GRID)]
    results = sweep.sweep(_tried, [(cell, Part(0, fold, folds)) for cell in cells for fold in range(folds)])
    problems = list(dict.fromkeys(str(each) for each in results if isinstance(each, Problem)))
    failed = np.full((len(SCORINGS), len(MEASURES) + 1), np.nan)
    sums = np.array([failed if isinstance(each, Problem) else each for each in results])
    sums = sums.reshape(len(usable), len(GRID), folds, *failed.shape)
    if np.isnan(sums.sum(axis=2)).all():
        raise Problem(problems[0])
    return Search(usable, sums, problems, setup.strategy)


def _tried(setup: Setup, part: Part) -> np.ndarray | Problem:
    return attempt(_sums, setup, part)


@memo(Stage.PLAN)
def _sums(setup: Setup, part: Part) -> np.ndarray:
    predictor, sums = train(setup, part=part), np.zeros((len(SCORINGS), len(MEASURES) + 1))
    for at, batch in enumerate(_folds(setup, float(setup.ratio), part)):
        logits, outcomes = predictor.logits(batch.x), batch.outcomes
        if outcomes.total:
            errors = 1 - metrics.accuracy(logits, outcomes)
            sums[at] = outcomes.total * np.r_[metrics.log_loss(logits, outcomes), errors, 1]
    return sums


@memo(Stage.DATA)
def _folds(setup: Setup, ratio: float, part: Part) -> tuple[Batch, Batch]:
    """The validation fold as a search on an already downsampled table would see it, and as it really is."""
    bench = trainer(setup)
    held, (positives, negatives) = bench.roles(part) == VALIDATE, bench.classes(WHOLE)
    kept = np.r_[positives, negatives[: negatives_to_keep(len(negatives), ratio)]]
    sampled = bench.rows.batch(kept[held[kept]])
    unweighted = Outcomes(sampled.outcomes.y, sampled.outcomes.count, sampled.outcomes.count)
    return Batch(sampled.x, unweighted), bench.rows.batch(np.flatnonzero(held))


def _margin(differences: np.ndarray) -> float:
    """Half the width of the 95% interval for the mean of paired differences."""
    count = len(differences)
    return float(stdtrit(count - 1, 0.975) * differences.std(ddof=1) / np.sqrt(count))
