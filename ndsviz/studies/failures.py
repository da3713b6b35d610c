"""Fits that raised an error. A study goes on without them, and whoever asked for it is told."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from ndsviz.engine.pipeline import Plan
from ndsviz.engine.sampling import SAMPLERS
from ndsviz.engine.strategies import STRATEGIES
from ndsviz.words import amount, listing

Failures = dict[Plan, str]
_collecting: ContextVar[Failures | None] = ContextVar("failures", default=None)


def report(failures: Failures) -> None:
    if failures and (found := _collecting.get()) is not None:
        found.update(failures)


@contextmanager
def collected() -> Iterator[Failures]:
    """Those that are reported inside."""
    found: Failures = {}
    token = _collecting.set(found)
    try:
        yield found
    finally:
        _collecting.reset(token)


def described(failures: Failures, most: int = 3) -> list[str]:
    """A sentence for each error, with the options that it cost."""
    plans = defaultdict(list)
    for plan, message in failures.items():
        plans[message].append(plan)
    sentences = []
    for message, lost in list(plans.items())[:most]:
        strategies = listing(dict.fromkeys(STRATEGIES[each.strategy].phrase for each in lost))
        samplers = listing(dict.fromkeys(SAMPLERS[each.sampler].label for each in lost))
        ratios = listing(dict.fromkeys(each.ratio if each.ratio == "balanced" else amount(each.ratio) for each in lost))
        sentences.append(f"Some fits are left out: {strategies} ({samplers}; ratio {ratios}). {message}")
    return sentences + [f"Other fits failed with {len(plans) - most:,} more errors."] * (len(plans) > most)
