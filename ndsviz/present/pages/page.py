"""What describes a page: a first screen that follows its sliders, and the parts below it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from ndsviz.errors import Problem, attempt
from ndsviz.options import options_of
from ndsviz.present import screen
from ndsviz.present.caveats import get_data_caveats
from ndsviz.present.choices import Choices
from ndsviz.present.document import Section
from ndsviz.present.screen import Frame, Slot
from ndsviz.settings import Settings
from ndsviz.words import plural

_MAX_LEAKAGE_WARNINGS = 2  # on the first screen


class Part(NamedTuple):
    """It is worked out only when a host draws it, and so a folded one in the dashboard only when it is opened."""

    title: str
    make: Callable[[], list[Section]]
    folded: bool = False

    def sections(self) -> list[Section]:
        found = attempt(self.make)
        return [Section(self.title, warnings=[str(found)])] if isinstance(found, Problem) else found


@dataclass(frozen=True)
class Page:
    name: str
    title: str
    question: str
    slots: tuple[Slot, ...]
    sliders: tuple[str, ...]
    published: tuple[str, ...]  # the sliders of the site, which has a frame for every combination
    options: tuple[str, ...]  # all that change what it shows
    make: Callable[[Choices], Iterator[Frame]]  # a frame bit by bit, the quickest first
    parts: Callable[[Choices], dict[str, Part]] = lambda choices: {}
    follow_up: Callable[[Choices], Frame | None] = lambda choices: None  # an action that takes long to find
    follows: str = "remark"  # the slot that gets it

    def generate_frame_parts(self, choices: Choices) -> Iterator[Frame]:
        """Yield the parts from `make`, each with the table's target leakage warnings if it has any."""
        leakage_warnings = get_data_caveats(choices.settings).warnings
        for part in self.make(choices):
            if leakage_warnings:
                part = part | {screen.LEAKAGE.name: _summarize_leakage(leakage_warnings)}
            yield part

    def frame(self, choices: Choices) -> Frame:
        """All of it, with its follow-up."""
        frame = attempt(lambda: screen.merged(self.generate_frame_parts(choices)))
        return screen.problem(self.slots, frame) if isinstance(frame, Problem) else self.followed_up(choices, frame)

    def sections(self, choices: Choices) -> list[Section]:
        """All that lies below the first screen."""
        parts = self.parts(choices).values()
        return [replace(each, folded=each.folded or part.folded) for part in parts for each in part.sections()]

    def followed_up(self, choices: Choices, frame: Frame) -> Frame:
        step = attempt(self.follow_up, choices)
        return frame if step is None or isinstance(step, Problem) else screen.with_action(frame, step, self.follows)


def _summarize_leakage(leakage_warnings: list[str]) -> Frame:
    sentences = leakage_warnings[:_MAX_LEAKAGE_WARNINGS]
    if omitted_count := len(leakage_warnings) - len(sentences):
        sentences.append(f"{plural(omitted_count, 'more column')} may also leak the outcome.")
    return screen.remark(" ".join(sentences), "caution")


def settings_but(*unused: str) -> tuple[str, ...]:
    return tuple(name for name in options_of(Settings) if name not in unused)
