"""A figure as someone typed it: with a decimal point or comma, thousands marks, an exponent or a percent sign."""

from collections.abc import Callable
from typing import Any

from ndsviz.errors import Problem, attempt
from ndsviz.files.cells import readings
from ndsviz.options import Option
from ndsviz.words import quoted


def figure(text: str, check: Callable[[float], float] = float, whole: bool = False) -> float:
    """A text such as 1,250 has two readings. It is taken only if one of them is ruled out."""
    found = readings(text)
    if not found:
        raise Problem(f"{quoted(text)} is not a number." if text.strip() else "It needs a number.")
    checked = [attempt(check, each) for each in (found[-1:] if whole else found)]
    possible = [each for each in checked if not isinstance(each, Problem)]
    if len(possible) > 1:
        low, high = possible
        plain = f"{low:g}" if len(readings(f"{low:g}")) == 1 else f"{low:.4f}"
        raise Problem(f"{quoted(text)} has two readings. Type {plain} or {high:.0f}.")
    if not possible:
        raise Problem(str(checked[0]))
    return possible[0]


def for_option(text: str, option: Option) -> Any:
    if option.longest:
        return text
    in_percent = "%" in option.label
    return figure(
        text.replace("%", "") if in_percent else text, lambda each: option.parse("It", f"{each:.15g}"), option.whole
    )
