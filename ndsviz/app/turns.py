"""All visitors share one interpreter and one memory: overtaken work stops, heavy work queues, and moves come first."""

import math
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import streamlit as st

from ndsviz.app import state
from ndsviz.errors import TooSlow
from ndsviz.pacing import Watcher, watched_by, watcher
from ndsviz.studies.cache import HEAVY

T = TypeVar("T")

MAX_SECONDS = 120  # for one fit
BUDGET = 10.0  # seconds after each move for frames made ahead, and as many for advice
_URGENT = 2.0  # seconds from its turn for which a run counts as someone waiting on a slider, unless it is served sooner
_SLICE = 0.3  # seconds
_RECENT = 5.0  # seconds over which the load is measured, and by which the rest of a page lets first screens pass


class Queue:
    """One at a time, in order of arrival."""

    def __init__(self) -> None:
        self._waiting: deque[Run] = deque()
        self._moved = threading.Condition()

    @contextmanager
    def turn(self, run: "Run") -> Iterator[None]:
        self._waiting.append(run)
        try:
            with self._moved:
                while self._waiting[0] is not run:
                    self._moved.wait(0.1)
                    run.checkpoint()
            yield
        finally:
            with self._moved:
                self._waiting.remove(run)
                self._moved.notify_all()


class Scheduler:
    """Runs of pages take turns, the soonest due first. Thirty at once would spend their time switching threads.

    A run that outstays its slice goes on beside the next, so a long one holds nobody up for longer than that.
    """

    def __init__(self) -> None:
        self._due: dict[Run, float] = {}
        self._holder: Run | None = None
        self._until = 0.0
        self._moved = threading.Condition()

    def take(self, run: "Run", delay: float = 0.0) -> None:
        with self._moved:
            self.leave(run)
            self._due[run] = time.monotonic() + delay
            while time.monotonic() < self._until or min(self._due, key=self._due.__getitem__) is not run:
                self._moved.wait(0.1)
            del self._due[run]
            self._holder, self._until = run, time.monotonic() + _SLICE
        run.checkpoint()

    def leave(self, run: "Run") -> None:
        with self._moved:
            if self._holder is run:
                self._holder, self._until = None, 0.0
                self._moved.notify_all()


_runs: set["Run"] = set()
_pages, _ahead = Scheduler(), Scheduler()
_heavy = Queue()
_spent: deque[tuple[float, str, float]] = deque(maxlen=500)  # of each run of a page: its end, visitor and CPU time


class Run(Watcher):
    """One run of a page, or of work that is only made ahead."""

    def __init__(self, ahead: bool = False) -> None:
        self.ahead, self.urgent_until = ahead, 0.0 if ahead else math.inf
        self.deadline = math.inf
        self._in_a_step = False

    @property
    def urgent(self) -> bool:
        return time.monotonic() < self.urgent_until

    def checkpoint(self) -> None:
        st.session_state.get("_visit")  # Streamlit stops a run that has been overtaken when it touches the session
        if time.monotonic() > self.deadline:
            raise TooSlow("The time for work that nobody has asked for is spent.")

    @contextmanager
    def turn(self, values: int) -> Iterator[None]:
        """Only an outermost step may wait: inside one, this run holds results that others may be waiting for."""
        if self._in_a_step:
            yield
            return
        if self.ahead:
            self._give_way(math.inf)
        self._in_a_step = True
        try:
            if values < HEAVY:
                yield
            else:
                with _heavy.turn(self):
                    yield
        finally:
            self._in_a_step = False

    def fits(self, steps: Iterable[T], total: int) -> Iterator[T]:
        """Between fits a sweep gives way too, but at most twice as long as the last fit took, so as never to starve."""
        resumed = time.monotonic()
        for step in steps:
            if not self.urgent:
                self._give_way(3 * time.monotonic() - 2 * resumed)
            resumed = time.monotonic()
            yield step

    def parts(self, steps: Iterable[T], total: int) -> Iterator[T]:
        """The pace is measured, in this thread's own time, so that a busy server refuses no more than an idle one."""
        started = time.thread_time()
        for done, step in enumerate(steps):
            self.checkpoint()
            spent = time.thread_time() - started
            if done and spent > 1 and (rest := spent / done * (total - done)) > MAX_SECONDS:
                raise TooSlow(
                    f"At the pace of its first trees this forest needs {rest / 60:,.0f} more minutes, so it was "
                    "stopped. Lower the rows or the number of trees, or use the command line, which has no time limit."
                )
            yield step

    def _give_way(self, deadline: float) -> None:
        while time.monotonic() < deadline and any(run.urgent for run in list(_runs)):
            time.sleep(0.01)
            self.checkpoint()


class Budget:
    """Seconds for work that nobody has asked for yet. When they are spent, its next step raises `TooSlow`."""

    def __init__(self) -> None:
        self._left = BUDGET

    @contextmanager
    def spending(self) -> Iterator[None]:
        run = watcher()
        assert isinstance(run, Run)
        run.deadline = time.monotonic() + self._left
        try:
            run.checkpoint()
            yield
        finally:
            self._left, run.deadline = run.deadline - time.monotonic(), math.inf


@contextmanager
def running(ahead: bool = False) -> Iterator[None]:
    visitor, started, scheduler = state.visit().id, time.thread_time(), _ahead if ahead else _pages
    _runs.add(run := Run(ahead))
    try:
        scheduler.take(run)
        run.urgent_until = min(run.urgent_until, time.monotonic() + _URGENT)
        with watched_by(run):
            yield
    finally:
        scheduler.leave(run)
        _runs.remove(run)
        if not ahead:
            _spent.append((time.monotonic(), visitor, time.thread_time() - started))


def crowded() -> bool:
    """Several visitors' moves take much of the time. Frames made ahead would push their data out of the cache."""
    recent = [each for each in list(_spent) if each[0] > time.monotonic() - _RECENT]
    return len({each[1] for each in recent}) > 3 and sum(each[2] for each in recent) > 0.2 * _RECENT


def served() -> None:
    """The first screen is on its way, so the rest of this run lets other visitors' first screens go before it."""
    if isinstance(run := watcher(), Run):
        run.urgent_until = 0.0
        _pages.take(run, _RECENT)
