"""Options declared once, on a dataclass field, from which widgets, URL parameters and flags are made."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any

from ndsviz.errors import Problem
from ndsviz.words import listing, quoted

_SWITCH = {"true": True, "1": True, "yes": True, "on": True, "false": False, "0": False, "no": False, "off": False}


@dataclass(frozen=True)
class Option:
    default: Any
    label: str
    help: str
    stage: int = 0  # the first step of the pipeline that reads it
    within: tuple[float, float] | None = None
    stops: tuple[float, ...] = ()  # a slider's positions; links and flags may give any value within range
    whole: bool = False
    longest: int = 0  # characters, for free text
    word: str | None = None  # accepted in place of a number
    choices: Callable[[], Mapping[str, str]] | None = None  # key to label; lazy, as the tables import numpy
    also: tuple[str, Callable[[str], bool]] | None = None  # what is accepted besides the choices, and its test

    def parse(self, name: str, raw: Any) -> Any:
        """Check a value, given as text or as itself. An option whose default is a tuple takes several."""
        if isinstance(self.default, tuple):
            parts = raw.split(",") if isinstance(raw, str) else raw
            return tuple(dict.fromkeys(self._parse_one(name, part) for part in parts if part != ""))
        return self._parse_one(name, raw)

    def _parse_one(self, name: str, raw: Any) -> Any:
        text = str(raw).strip().lower()
        if self.longest:
            if len(given := str(raw).strip()) <= self.longest and given.isprintable():
                return given
        elif self.choices:
            if text in self.choices() or (self.also and self.also[1](text)):
                return text
        elif isinstance(self.default, bool):
            if text in _SWITCH:
                return _SWITCH[text]
        elif text == self.word:
            return text
        elif self.within:
            try:
                value = float(text)
            except ValueError:
                value = math.nan
            if self.within[0] <= value <= self.within[1] and (value.is_integer() or not self.whole):
                return int(value) if value.is_integer() else value
        raise Problem(f"{name} must be {self.accepts}, not {quoted(raw)}.")

    @property
    def accepts(self) -> str:
        if self.choices:
            words = "one of " + listing(self.choices(), most=20)
            return f"{words}, or {self.also[0]}" if self.also else words
        if self.longest:
            return f"text of at most {self.longest} characters"
        if not self.within:
            return "true or false"
        low, high = self.within
        words = f"a {'whole ' if self.whole else ''}number from {low:,} to {high:,}"
        return f"{words}, or {self.word}" if self.word else words


def option(default: Any, label: str, help: str, **details: Any) -> Any:
    if "stops" in details:
        details.setdefault("within", (details["stops"][0], details["stops"][-1]))
    return field(default=default, metadata={"option": Option(default, label, help, **details)})


def labels_of(table: Mapping[str, Any]) -> Callable[[], Mapping[str, str]]:
    return lambda: {key: entry.label for key, entry in table.items()}


@cache
def options_of(holder: type) -> dict[str, Option]:
    return {each.name: each.metadata["option"] for each in fields(holder) if each.metadata}


def spell(value: Any) -> str:
    """A value as it stands in a URL or after a flag."""
    if isinstance(value, tuple):
        return ",".join(map(spell, value))
    return value if isinstance(value, str) else str(value).lower()


def non_defaults(holder: Any) -> dict[str, Any]:
    """The fields of a dataclass that differ from their defaults."""
    values = ((each, getattr(holder, each.name)) for each in fields(holder)) if holder else ()
    return {each.name: value for each, value in values if value != each.default}
