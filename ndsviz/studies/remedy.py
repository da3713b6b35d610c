"""What clears a fault? A few changes are tried in a fixed order, and the test rows can only strike one out."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ndsviz.engine.logistic import Logistic
from ndsviz.engine.pipeline import Plan
from ndsviz.engine.strategies import STRATEGIES
from ndsviz.errors import Problem, attempt
from ndsviz.studies import experiment, verdict
from ndsviz.studies.advice import Advice
from ndsviz.studies.setup import Setup
from ndsviz.studies.verdict import Verdict
from ndsviz.studies.workbench import applicable


class Remedy(NamedTuple):
    changes: dict[str, Any]  # to the setup
    after: Verdict


def find(setup: Setup, advise: Callable[[Setup], Advice]) -> Remedy | None:
    """The first change that passes every check, or else the first that does the most. None if none helps."""
    now, best = verdict.of(setup), None
    for changes in _candidates(setup, now, advise):
        other = setup.but(**changes)
        check = attempt(experiment.judged, other)
        if isinstance(check, Problem) or check.metrics.log_loss > 1.01 * now.check.metrics.log_loss:
            continue  # a model can also pass by saying less
        if check.faults and "model" in changes:
            continue
        after = verdict.of(other)
        if not check.faults:
            return Remedy(changes, after)
        if _severity(after) < _severity(best.after if best else now):
            best = Remedy(changes, after)
            if now.check.grave(now.left) and after.own and not after.check.grave():
                return best  # the rest is the model's, and a question of its own
    return best


def changes_to(setup: Setup, plan: Plan) -> dict[str, Any]:
    """Only those that the plan's strategy does not ignore."""
    now = setup.plan.using(plan.strategy)._replace(strategy=setup.strategy)
    return {name: value for name, value in plan._asdict().items() if value != getattr(now, name)}


def _severity(found: Verdict) -> tuple[bool, bool, bool]:
    return found.check.grave(found.left), found.check.grave(found.own), bool(found.left)


def _candidates(setup: Setup, now: Verdict, advise: Callable[[Setup], Advice]) -> Iterator[dict[str, Any]]:
    kinds = [_of_the_sample(setup, advise)] * bool(now.left) + [_of_the_model(setup)] * bool(now.own)
    for kind in kinds if now.check.grave(now.left) else reversed(kinds):
        for changes in kind:
            if new := {name: value for name, value in changes.items() if value != getattr(setup, name)}:
                yield new


def _of_the_sample(setup: Setup, advise: Callable[[Setup], Advice]) -> Iterator[dict[str, Any]]:
    """Compare's advice comes first, unless the formula has not even been tried."""
    if setup.strategy == "none" or STRATEGIES[setup.strategy].kind != "sound":
        yield {"strategy": "prior"}
    if not isinstance(advised := attempt(advise, setup), Problem):
        yield changes_to(setup, advised.plan)
    yield from ({"strategy": key} for key in ("prior", "reweight", "platt") if key in applicable(setup))
    yield {"strategy": "full"}


def _of_the_model(setup: Setup) -> Iterator[dict[str, Any]]:
    learner = setup.learner
    if isinstance(learner, Logistic) and not setup.own_model and learner.penalty != "none" and learner.C < 1:
        yield {"C": 1}
    ratio = {"ratio": 1} if setup.strategy == "full" else {}
    yield {"strategy": "platt", **ratio}
    if not setup.own_model:
        plain = {"positive_weight": 1, "sampler": "undersample", **ratio}
        yield {"model": "boosting", "strategy": "platt", **plain}
        yield {"model": "logistic", "strategy": "prior", **plain}
