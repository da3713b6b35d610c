"""What `screen.js` is told: its sliders, its slots, and for each position of the sliders a frame to fill them.

A frame maps a slot's name to its content. Until it is `complete`, a slot that it lacks shows as waiting.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Literal, NamedTuple

from ndsviz.errors import Problem
from ndsviz.options import Option, spell
from ndsviz.present.charts.style import Figure

Frame = dict[str, Any]
COMPLETE: Frame = {"complete": True}


class Slot(NamedTuple):
    name: str
    kind: Literal["sliders", "answer", "text", "note", "remark", "bar", "chart"]
    height: int | None = None  # by default, the layout's


ANSWER, SLIDERS, NOTE = Slot("answer", "answer"), Slot("sliders", "sliders"), Slot("note", "note")
REMARK = Slot("remark", "remark")
# Caveats. A page lists them before its sliders and charts, and every host and mode shows them.
WARNING = Slot("warning", "remark")
LEAKAGE = Slot("leakage", "remark")
ASSUMPTION = Slot("assumption", "note")


@dataclass(frozen=True)
class Slider:
    name: str
    label: str
    stops: Mapping[Any, str]  # from left to right, with their words
    value: Any
    help: str = ""
    disabled: bool = False
    notes: Mapping[Any, str] | None = None  # more help, for each stop

    @classmethod
    def of(
        cls,
        name: str,
        option: Option,
        value: Any,
        idle: str | None = None,
        words: Callable[[Any], str] = lambda each: each if isinstance(each, str) else f"{each:,}",
        also: Iterable[float] = (),
        word_at: float = float("inf"),
    ) -> "Slider":
        """`also` adds stops. The option's word, such as "balanced", stands at `word_at`."""
        stops = {*option.stops, *also, value, *([option.word] if option.word else [])}
        ordered = sorted(stops, key=lambda each: (word_at, 1) if each == option.word else (each, 0))
        return cls(
            name,
            option.label,
            {each: words(each) for each in ordered},
            value,
            f"{option.help} {idle or ''}",
            bool(idle),
        )


def remark(text: str, tone: Literal["plain", "caution", "fault"] = "plain") -> Frame:
    return {"tone": tone, "text": text}


def warning(sentences: Sequence[str], grave: bool = False) -> Frame:
    """The slot of that name, if there is anything to say."""
    return {"warning": remark(" ".join(sentences), "fault" if grave else "caution")} if sentences else {}


def action(label: str, changes: Mapping[str, Any] | None = None) -> Frame:
    """For a remark: a button that makes these changes to the link, or with none, only words."""
    values = {"values": {name: spell(value) for name, value in changes.items()}} if changes else {}
    return {"label": label, **values}


def with_action(frame: Frame, step: Frame, slot: str = "remark") -> Frame:
    return frame | {slot: frame[slot] | {"action": step}} if slot in frame else frame


def merged(parts: Iterable[Frame]) -> Frame:
    return {name: value for part in parts for name, value in part.items()}


def problem(slots: Sequence[Slot], error: Problem) -> Frame:
    """The frame for settings that have no result."""
    slot = next(slot for slot in slots if slot == REMARK or slot.kind == "text")
    words = str(error) if slot.kind == "text" else remark(str(error), "fault")
    return {"answer": "There is no result with these settings.", slot.name: words, "problem": True} | COMPLETE


def key(values: Iterable[Any]) -> str:
    """Of the frame for these positions of a screen's sliders, in their order."""
    return "|".join(map(spell, values))


def spec(slots: Sequence[Slot], sliders: Sequence[Slider] = (), layout: str = "", **more: Any) -> dict[str, Any]:
    listed = [
        {
            "name": each.name,
            "label": each.label,
            "help": each.help,
            "disabled": each.disabled,
            "value": spell(each.value),
        }
        | {"stops": [[spell(stop), words, (each.notes or {}).get(stop, "")] for stop, words in each.stops.items()]}
        for each in sliders
    ]
    return {"layout": layout, "slots": [slot._asdict() for slot in slots], "sliders": listed, "image": "png"} | more


def of_chart(figure: Figure, name: str = "chart") -> dict[str, Any]:
    return spec([Slot(name, "chart", figure["layout"]["height"])], frames={"": {name: figure} | COMPLETE})


@cache
def source(name: str) -> str:
    """A script or a style sheet."""
    return (files("ndsviz.present") / "web" / name).read_text(encoding="utf-8")
