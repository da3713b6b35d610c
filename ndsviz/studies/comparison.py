"""How does every strategy fare on the test rows?"""

from dataclasses import dataclass

from ndsviz.engine.binning import Reliability, reliability
from ndsviz.engine.judge import Judgement
from ndsviz.engine.newton import sigmoid
from ndsviz.engine.rows import Outcomes
from ndsviz.errors import Problem, attempt
from ndsviz.studies import experiment, sweep
from ndsviz.studies.setup import Setup, Stage
from ndsviz.studies.workbench import applicable, load, memo, train, varies


@dataclass(frozen=True)
class Comparison:
    checks: dict[str, Judgement]  # of the fit that every page shows
    ratios: dict[str, list[float]]  # prediction ÷ truth in each repeat that gave a fit; the first is that fit
    problems: dict[str, str]  # for strategies that gave none


def run(setup: Setup, repeats: int = 10) -> Comparison:
    results = sweep.sweep(_repeat, [(setup, repeat) for repeat in range(repeats)])
    first = results[0]
    if isinstance(first["none"], Problem):
        raise first["none"]
    checks = {key: each for key, each in first.items() if isinstance(each, Judgement)}
    ratios = {
        key: [check.metrics.level.ratio, *(each for repeat in results if isinstance(each := repeat.get(key), float))]
        for key, check in checks.items()
    }
    return Comparison(checks, ratios, {key: str(each) for key, each in first.items() if isinstance(each, Problem)})


def _repeat(setup: Setup, repeat: int) -> dict[str, Judgement | float | Problem]:
    """One task for all strategies, so that they share their fits on any joblib backend."""
    each = {key: setup.using(key) for key in applicable(setup)}
    if not repeat:
        return {key: attempt(experiment.judged, using) for key, using in each.items()}
    levels = {key: attempt(experiment.level, using, repeat) for key, using in each.items() if varies(using)}
    return {key: level.ratio for key, level in levels.items() if not isinstance(level, Problem)}


def against_truth(setup: Setup, key: str) -> Reliability | None:
    """Rows binned by their true probability: `predicted` is that truth, and `observed` the mean prediction."""
    return _against_truth(setup.using(key)) if load(setup).test.outcomes.exact else None


@memo(Stage.PLAN)
def _against_truth(setup: Setup) -> Reliability:
    logits, truth = train(setup).on("test")
    return reliability(truth.y, Outcomes(sigmoid(logits), truth.weight, truth.count, exact=True), bins=20)
