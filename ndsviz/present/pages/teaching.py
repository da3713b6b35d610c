"""The settings that the demo and the exercises of docs/teaching.md open, so that every site has them too."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Example(NamedTuple):
    title: str
    page: str
    link: Mapping[str, Any]
    sliders: Mapping[str, tuple[Any, ...]]  # each with its stops, or with none for all of them


EXAMPLES = (
    Example(
        "A million ad clicks",
        "overview",
        {"data": "clicks", "rows": 1_000_000, "noise": 0},
        {"ratio": (), "positive_weight": (), "strategy": ("none", "prior")},
    ),
    Example("Common positives, where a wrong β shows", "overview", {"prevalence": 0.3}, {"strategy": ()}),
    Example("One full tree", "overview", {"model": "tree", "rows": 10_000}, {"strategy": ()}),
    Example("Cancelled flights", "overview", {"data": "flights"}, {"strategy": ("none", "prior", "reweight", "platt")}),
    Example("Drift in ad clicks", "drift", {"data": "clicks"}, {"strategy": ()}),
    Example("Tuning a small study", "tuning", {"data": "risk"}, {"tolerance": ()}),
    Example("A miss, counted in false alarms", "decisions", {"alarm_cost": 1}, {"miss_cost": ()}),
)
