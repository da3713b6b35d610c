"""Decisions: the bias in events and money."""

from collections.abc import Iterator

from ndsviz.options import options_of
from ndsviz.present import decisions as words
from ndsviz.present.choices import Choices
from ndsviz.present.pages import overview
from ndsviz.present.pages.page import Page, Part, settings_but
from ndsviz.present.screen import ANSWER, ASSUMPTION, COMPLETE, LEAKAGE, REMARK, SLIDERS, WARNING, Frame, Slot
from ndsviz.studies.decisions import Decisions, Stakes, scored


def decided(choices: Choices) -> Decisions:
    return Decisions(choices.stakes, scored(choices.settings))


def frame(choices: Choices) -> Iterator[Frame]:
    yield words.frame(decided(choices)) | COMPLETE


PAGE = Page(
    "decisions",
    "Decisions",
    "What does the bias cost, in events and money?",
    (ANSWER, ASSUMPTION, LEAKAGE, WARNING, SLIDERS, Slot("costs", "chart"), REMARK),
    ("ratio", "positive_weight", "strategy", "prevalence"),
    ("ratio", "miss_cost", "strategy"),
    (*settings_but(), *options_of(Stakes), "tolerance", "samplers"),
    frame,
    lambda choices: {"policies": Part(words.POLICIES, lambda: [words.policies(decided(choices))])},
    lambda choices: overview.next_step(choices) if words.caveat(decided(choices)) else None,
    "warning",
)
