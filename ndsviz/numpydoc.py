"""Parameters that several public calls share are documented once."""

import inspect
import re
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def sharing(**sections: str) -> Callable[[T], T]:
    """A line `{name}` in the docstring stands for the section of that name."""

    def fill(documented: T) -> T:
        text = inspect.cleandoc(documented.__doc__ or "")
        documented.__doc__ = re.sub(r"^\{(\w+)\}$", lambda name: sections[name[1]], text, flags=re.M)
        return documented

    return fill
