"""Tuning's advice against a known truth: `python -m benchmarks.advice FIRST_SEED logistic LightGBM`."""

import sys
import warnings
from collections.abc import Sequence
from functools import cache
from itertools import product, takewhile

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

import ndsviz
from ndsviz import Settings
from ndsviz.data.own import Arrays
from ndsviz.engine.classifier import Classifier
from ndsviz.engine.metrics import entropy
from ndsviz.engine.newton import log_losses, to_logits
from ndsviz.engine.pipeline import Plan
from ndsviz.errors import CalibrationWarning, Problem, attempt
from ndsviz.studies import advice, experiment

TOLERANCES = (0.01, 0.03)
CASES = {
    "logistic": list(product((5_000, 20_000, 60_000, 300_000), (0.01, 0.03, 0.1))) * 15,
    "LightGBM": list(product((5_000, 15_000, 40_000, 160_000), (0.02, 0.1))) * 8,
}


def _model(name: str) -> object:
    if name == "logistic":
        return ndsviz.LogisticModel()
    from lightgbm import LGBMClassifier

    return LGBMClassifier(n_estimators=60, num_leaves=8, reg_lambda=5, max_bin=63, n_jobs=1, verbose=-1)


def simulate(model: str, rows: int, rate: float, seed: int, tolerances: Sequence[float]) -> list[tuple[float, float]]:
    """For each accepted loss: the true loss of training as advised, and the advised ratio ÷ the highest that would do.

    That is the last stop of the slider before one at which the advised sampler and correction lose too much.
    """
    random = np.random.default_rng(seed)
    slopes = random.normal(size=random.choice([4, 8, 12]))
    slopes *= random.choice([1, 1.5, 2.2]) / np.linalg.norm(slopes)
    fresh, x = (random.normal(size=(size, len(slopes))) for size in (30_000, rows))
    bent = model != "logistic" or random.random() < 0.5  # so that half the logistic models are wrong

    def signal(x: np.ndarray) -> np.ndarray:
        return x @ slopes + bent * (0.6 * x[:, 0] * x[:, 1] + 0.5 * np.abs(x[:, 2]))

    intercept = brentq(lambda each: expit(signal(fresh) + each).mean() - rate, -20, 5)
    truth, y = expit(signal(fresh) + intercept), random.random(rows) < expit(signal(x) + intercept)
    settings = Settings.of(Arrays(x, y), None if model == "logistic" else Classifier(_model(model)), seed=seed)

    @cache
    def loss(plan: Plan) -> float:
        """As the handed-out code trains, on all the rows."""
        fit = attempt(ndsviz.DownsampledClassifier(_model(model), **plan._asdict(), random_state=seed).fit, x, y)
        if isinstance(fit, Problem):
            return np.inf
        return float(log_losses(to_logits(fit.predict_proba(fresh)[:, 1]), truth).mean())

    base, found = min(loss(Plan(1, strategy=key)) for key in ("full", "platt")), []
    for tolerance in tolerances:
        plan = advice.tune(settings, tolerance).plan
        most = base + min(tolerance * base, (entropy(truth.mean()) - base) / 4)
        same = plan._replace(strategy=plan.strategy.replace("full", "prior"))
        safe = (loss(same._replace(ratio=ratio)) <= most for ratio in experiment.STOPS[2:])
        highest = experiment.STOPS[len(list(takewhile(bool, safe))) + 1]
        found.append((loss(plan) / base - 1, float(plan.ratio) / (highest if highest >= 2 else 1)))
    return found


if __name__ == "__main__":
    warnings.simplefilter("ignore", CalibrationWarning)
    for model in sys.argv[2:]:
        cases = dict(enumerate(CASES[model], int(sys.argv[1])))
        results = np.array([simulate(model, *case, seed, TOLERANCES) for seed, case in cases.items()])
        for tolerance, (losses, shares) in zip(TOLERANCES, results.transpose(1, 2, 0), strict=True):
            print(
                f"{model}, {tolerance:.0%}: within it in {np.sum(losses <= tolerance)} of {len(cases)}; advised ÷ "
                f"highest ratio: median {np.median(shares):.2f}",
                flush=True,
            )
