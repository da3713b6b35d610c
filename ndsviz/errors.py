"""The errors and the warning that are meant for the user."""

import traceback
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


class Problem(ValueError):
    """There is no result for this input. The message is plain text that names the cause and the way out."""

    def copy(self) -> "Problem":
        """Without its traceback, which would keep every array of the failed call alive."""
        fresh = type(self)(*self.args)
        if isinstance(self.__cause__, FitFailure) or isinstance(self, FitFailure):
            fresh.__cause__ = self.__cause__
            fresh.__dict__.update(self.__dict__)
        return fresh


class FitFailure(Problem):
    """A user's model, or a sampler, raised an error. That error is its cause."""

    @classmethod
    def of(cls, words: str, error: Exception) -> "FitFailure":
        traceback.clear_frames(error.__traceback__)
        return cls(f"{words} {type(error).__name__}: {error}")

    def __reduce__(self) -> tuple[Any, ...]:
        """A cause does not survive the way back from another process, so its traceback goes as a note."""
        notes = {"__notes__": ["".join(traceback.format_exception(self.__cause__))]} if self.__cause__ else {}
        return type(self), self.args, self.__dict__ | notes


class TooSlow(Problem):
    """The dashboard stopped a fit that would take minutes. It ends the whole study, and is never cached."""


class CalibrationWarning(UserWarning):
    """A fitted model's probabilities are plainly off."""


def attempt(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T | Problem:
    """Return the problem instead of raising it, where one failure should not end a whole study."""
    try:
        return work(*args, **kwargs)
    except TooSlow:
        raise
    except Problem as problem:
        return problem.copy()
