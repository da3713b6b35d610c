"""The engine's trainer on a setup's rows, with each step kept in the setup's store."""

import time
from collections.abc import Callable, Hashable
from functools import partial, wraps
from typing import Any, TypeVar, cast

from ndsviz.data.dataset import Dataset
from ndsviz.data.privacy import LevelPrivacy
from ndsviz.engine.pipeline import WHOLE, Part, Predictor, Sample, Trainer
from ndsviz.engine.sampling import SAMPLERS, Balanced
from ndsviz.engine.strategies import STRATEGIES, obstacle
from ndsviz.errors import FitFailure, Problem
from ndsviz.studies import failures
from ndsviz.studies.setup import Setup, Stage

F = TypeVar("F", bound=Callable[..., Any])

LEAST_POSITIVES = 5


def memo(stage: Stage) -> Callable[[F], F]:
    """Keep `function(setup, *hashables)`, which must read nothing of the setup that comes later than `stage`."""

    def decorate(function: F) -> F:
        @wraps(function)
        def remembered(setup: Setup, *args: Hashable) -> Any:
            key = setup.keys[stage], function, args
            return setup.store.get(setup.table, key, partial(function, setup, *args), setup.values)

        return cast(F, remembered)

    return decorate


def trainer(setup: Setup, repeat: int = 0, clock: dict[str, float] | None = None) -> Trainer:
    """`clock` gets the seconds that each kind of step took, whenever that was."""
    data, draw = load(setup), repeat if setup.redraws else 0

    def remember(step: Any, compute: Callable[[], Any], reads_model: bool) -> Any:
        key = setup.keys[Stage.MODEL if reads_model else Stage.DATA], draw, step
        guarded = partial(_guarded, compute, setup) if reads_model and setup.own_model else compute
        try:
            result, seconds = setup.store.get(setup.table, key, partial(_timed, guarded), setup.values)
        except FitFailure as failure:
            failures.report({setup.plan: str(failure)})
            raise
        if clock is not None:
            clock[step[0]] = seconds
        return result

    rows = setup.redrawn(draw) if draw else data.train
    return Trainer(rows, setup.learner, setup.seed, data.test, remember, LEAST_POSITIVES)


def _timed(compute: Callable[[], Any]) -> tuple[Any, float]:
    started = time.perf_counter()
    return compute(), time.perf_counter() - started


def _guarded(compute: Callable[[], Any], setup: Setup) -> Any:
    try:
        return compute()
    except Problem:
        raise
    except Exception as error:
        failure = FitFailure.of("Your model failed on these rows.", error)
        if setup.table and setup.table.frame:  # reports quote this message, and a model's error can quote levels
            privacy = LevelPrivacy(setup.table.frame, setup.table.named_columns)
            failure = FitFailure(privacy.redact_message(str(failure)))
        raise failure from error


def load(setup: Setup) -> Dataset:
    return setup.dataset()


def varies(setup: Setup) -> bool:
    """Whether another repeat trains on other rows."""
    return setup.ratio != 1 or SAMPLERS[setup.sampler].local or setup.redraws


def train(setup: Setup, key: str | None = None, part: Part = WHOLE) -> Predictor:
    """Train with one strategy, by default the setup's own."""
    return _train(setup.using(key or setup.strategy), part)


def _train(setup: Setup, part: Part, clock: dict[str, float] | None = None) -> Predictor:
    part = part if varies(setup) else part._replace(repeat=0)
    return trainer(setup, part.repeat, clock).train(setup.plan, part)


def clocked(setup: Setup, part: Part) -> tuple[Predictor, dict[str, float]]:
    """And the seconds that it took to sample, to fit, and to score what the correction needed."""
    clock: dict[str, float] = {}
    predictor = _train(setup, part, clock)
    # The shuffle counts too, although an earlier sample may have paid for it.
    predictor.trainer.classes(Part(predictor.job.selection.part.repeat))
    return predictor, {step: clock.get(step, 0.0) for step in ("classes", "sample", "fit", "set aside", "scores")}


def sample(setup: Setup, part: Part = WHOLE) -> Sample:
    if reason := obstacle("none", setup.sampler, setup.learner):
        raise Problem(reason)
    return trainer(setup, part.repeat).sample(setup.plan, part)


def applicable(setup: Setup) -> list[str]:
    return [key for key in STRATEGIES if not obstacle(key, setup.sampler, setup.learner)] or ["none"]


def ratio_of(setup: Setup, ratio: float | Balanced | None = None) -> float:
    return SAMPLERS[setup.sampler].ratio(ratio or setup.ratio, *class_sizes(setup))


def sensible(setup: Setup, ratios: Any) -> list[float]:
    """Leave out ratios that keep no negative, or that oversample far past 1:1."""
    positives, negatives = class_sizes(setup)
    most = 3 * negatives / max(positives, 1) if SAMPLERS[setup.sampler].grows else negatives
    return sorted(ratio for ratio in ratios if ratio <= max(most, 1))


@memo(Stage.DATA)
def class_sizes(setup: Setup) -> tuple[int, int]:
    y = setup.dataset().train.y
    return int(y.sum()), int((~y).sum())
