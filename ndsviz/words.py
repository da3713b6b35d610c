"""Numbers as people read them, the same on every page, in the terminal and in the report."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal

UNDEFINED = "–"

Interface = Literal["page", "command", "python"]
_interface: ContextVar[Interface] = ContextVar("interface", default="python")


@contextmanager
def speaking_to(interface: Interface) -> Iterator[None]:
    token = _interface.set(interface)
    try:
        yield
    finally:
        _interface.reset(token)


def control(*, page: str, command: str, python: str) -> str:
    """A control by the name that it has where the message will show.

    >>> with speaking_to("command"):
    ...     control(page="“Decimal mark”", command="--decimal", python="decimal=")
    '--decimal'
    """
    return {"page": page, "command": command, "python": python}[_interface.get()]


def percent(share: float | None) -> str:
    """One decimal from 10% up, three significant digits down to 1%, two below.

    >>> percent(0.27346), percent(0.0145), percent(0.00052), percent(1e-9)
    ('27.3%', '1.45%', '0.052%', '0.0%')
    """
    if share is None:
        return UNDEFINED
    size = round(abs(share) * 100, 10)
    decimals = 1 if size >= 10 or size < 1e-5 else max(2, 1 - math.floor(math.log10(size)))
    return f"{round(share, 12):.{decimals}%}"  # or a tie would be broken by rounding errors


def number(value: float | None, decimals: int = 2, *, signed: bool = False) -> str:
    """With a real minus sign, and never a negative zero."""
    if value is None or not math.isfinite(value):
        return UNDEFINED
    return f"{value:{'+' if signed else ''}z,.{decimals}f}".replace("-", "−")


def amount(value: float) -> str:
    """A count, a sum of money or a ratio: whole when large, three digits when small.

    >>> amount(12345.6), amount(8.671), amount(2.0)
    ('12,346', '8.67', '2')
    """
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def how_far(ratio: float) -> str:
    """How far a prediction is from the truth, given prediction ÷ truth.

    >>> how_far(2.598), how_far(1.12), how_far(0.25)
    ('2.6× too high', '12% too high', '4.0× too low')
    """
    side = "too high" if ratio > 1 else "too low"
    factor = max(ratio, 1 / max(ratio, 1e-12))
    if factor < 1.5:
        return f"{abs(ratio - 1):.0%} {side}"
    return f"{factor:.1f}× {side}" if factor < 10 else f"{factor:,.0f}× {side}"


def listing(items: Iterable[str], most: int = 8) -> str:
    """
    >>> listing("abc"), listing("abcd", most=2)
    ('a, b and c', 'a, b and 2 more')
    """
    parts = list(items)
    if len(parts) > most:
        parts = [*parts[:most], f"{len(parts) - most:,} more"]
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def plural(count: float, noun: str) -> str:
    """
    >>> plural(1, "row"), plural(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def capitalised(words: str) -> str:
    return words[:1].upper() + words[1:]


def lowered(sentence: str) -> str:
    """As it stands after a colon or a comma.

    >>> lowered("The mean is off."), lowered("SMOTE invents rows."), lowered("NearMiss keeps some.")
    ('the mean is off.', 'SMOTE invents rows.', 'NearMiss keeps some.')
    """
    return sentence if any(map(str.isupper, sentence.partition(" ")[0][1:])) else sentence[:1].lower() + sentence[1:]


def quoted(text: object) -> str:
    """A user's value inside a message: on one line, and cut when it is long."""
    text = " ".join(str(text).split())
    text = "".join(letter if letter.isprintable() else "?" for letter in text[:61])
    return f"“{text if len(text) <= 60 else text[:57] + '…'}”"
