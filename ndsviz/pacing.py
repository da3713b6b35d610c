"""How long work reports to whoever waits for it: a page that may have moved on, a terminal, or nobody."""

import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")


class Watcher:
    """Nobody is watching, so work never stops or waits."""

    def checkpoint(self) -> None:
        """Called before each step. It may raise to abandon the work."""

    def guessed(self, message: str) -> None:
        """Called with a guess that the user should check."""

    def turn(self, values: int) -> AbstractContextManager[None]:
        """Held while a step works on this many values."""
        return nullcontext()

    def fits(self, steps: Iterable[T], total: int) -> Iterable[T]:
        """The fits of a sweep."""
        return steps

    def parts(self, steps: Iterable[T], total: int) -> Iterable[T]:
        """The equally long parts of one fit."""
        return steps

    def open_ended(self) -> AbstractContextManager[None]:
        """Held through sweeps whose number depends on what they find."""
        return nullcontext()


class ProgressBar(Watcher):
    """On a terminal or in a notebook, once the work has taken a second. Work inside other work shares its bar."""

    _bar: Any = None
    _said = ""

    def guessed(self, message: str) -> None:
        if message != self._said:  # a file may be read twice
            print(message, file=sys.stderr)
        self._said = message

    @contextmanager
    def open_ended(self, total: int | None = None) -> Iterator[None]:
        if self._bar is not None or not (sys.stderr.isatty() or "ipykernel" in sys.modules):
            yield
            return
        from tqdm import tqdm

        width, height = shutil.get_terminal_size()  # tqdm hides its bar on a terminal that states no size
        with tqdm(desc="Fitting", total=total, leave=False, delay=1, ncols=min(width, 80), nrows=height) as self._bar:
            try:
                yield
            finally:
                self._bar = None

    def fits(self, steps: Iterable[T], total: int) -> Iterable[T]:
        counted = self._bar is None or self._bar.total is None
        with self.open_ended(total):
            for step in steps:
                yield step
                if counted and self._bar is not None:
                    self._bar.update()

    parts = fits


_watcher: ContextVar[Watcher] = ContextVar("watcher", default=Watcher())  # noqa: B039  (it holds no state)
watcher = _watcher.get


@contextmanager
def watched_by(new: Watcher) -> Iterator[None]:
    token = _watcher.set(new)
    try:
        yield
    finally:
        _watcher.reset(token)
