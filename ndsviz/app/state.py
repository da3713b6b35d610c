"""All that the server holds for one visitor. Their choices are `Visit.link`, and nothing else keeps a copy.

Each run first reads what the browser proposes, and then draws every control and the address bar from the link.
Proposals are read from the widgets' values and not in callbacks, which a run loses when the next one overtakes it.
"""

import uuid
from collections import Counter, defaultdict, deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from ndsviz.app import supplied
from ndsviz.app.link import Link
from ndsviz.data.table import Table
from ndsviz.errors import Problem
from ndsviz.present.choices import Choices
from ndsviz.present.view import View
from ndsviz.settings import Settings

if TYPE_CHECKING:
    from ndsviz.app.live import Live
    from ndsviz.app.uploads import Upload

MOVES = "moves"  # the key of the component that brings the sliders' moves


@dataclass
class Control:
    """A widget that is on the page."""

    key: str
    held: Any  # what the widget held when it was last read
    value: Any  # the choice that this stands for
    options: Any
    propose: Callable[[Any], Any]  # records what the widget holds, and returns the choice
    problem: str = ""  # why the last proposal was refused
    has_proposed: bool = False


@dataclass
class Visit:
    link: Link
    page: str = ""
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    replaced: deque[Link] = field(default_factory=lambda: deque(maxlen=20))  # a browser that lags still sends these
    controls: dict[str, Control] = field(default_factory=dict)
    widgets_made: Counter[str] = field(default_factory=Counter)
    last_move: int = 0  # the number of the last move of a slider that the link has taken in
    last_slider: str = ""
    screen: "Live | None" = None
    outdated: bool = False  # whether something was chosen, clicked or opened since the page's run began
    clicked: str = ""  # the key of a button whose click has not been served yet
    last_file: tuple[str, str] = ("", "")  # the id of the last download that was sent, and its button's key
    uploads: defaultdict[str, list["Upload"]] = field(default_factory=lambda: defaultdict(list))
    evicted_file_names: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by slot
    table: Table | None = None  # the one in use
    calculator: dict[str, Any] = field(default_factory=dict)  # the answers on Your scores while it has no file

    def choose(self, **values: Any) -> None:
        self.replace(self.link.but(**values))

    def replace(self, link: Link) -> None:
        self.replaced.append(self.link)
        self.link, self.outdated = link, True

    def new_key(self, name: str) -> str:
        """A key is never used twice, as the browser may still hold a value under it."""
        self.widgets_made[name] += 1
        return name if self.widgets_made[name] == 1 else f"{name}-{self.widgets_made[name]}"


def visit() -> Visit:
    if "_visit" not in st.session_state:
        st.session_state["_visit"] = Visit(Link(st.query_params.to_dict()))
    return st.session_state["_visit"]


def table() -> Table | None:
    return visit().table or supplied.table


def settings() -> Settings:
    return visit().link.settings(table())


def view() -> View:
    return visit().link.view


def choices() -> Choices:
    return visit().link.choices(table())


def choose(**values: Any) -> None:
    """For a button. Whatever was moved or typed before the click comes first."""
    take_proposals()
    visit().choose(**values)


def redraw() -> None:
    """For a widget's callback, which must not be a method of the visit: that would keep its uploads in memory."""
    visit().outdated = True


def reset(**values: Any) -> None:
    """Back to a data set's recipe, by default the current one's, with these changes."""
    take_proposals()
    kept = {"data": settings().data, "presenter": view().presenter}
    visit().replace(Link({}).but(**kept | values))
    visit().controls.clear()


def take_proposals() -> None:
    """Record what has changed in the browser's sliders and widgets."""
    now = visit()
    sent = st.session_state.get(MOVES, {}).get("sent") or {}
    for number, name, value in sent.get("moves", []) if sent.get("visit") == now.id else []:
        if number > now.last_move:
            with suppress(Problem):  # such as a stop of a slider that has since been disabled
                now.choose(**{name: value})
            now.last_move, now.last_slider, now.outdated = number, name, True
    if sent.get("missed") == now.last_file[0]:
        now.clicked, now.last_file, now.outdated = now.last_file[1], ("", ""), True
    retyped_keys = sent.get("retyped", []) if sent.get("visit") == now.id else []
    for control in list(now.controls.values()):
        held = st.session_state.get(control.key, control.held)
        # Typing the default that a box already shows leaves its value unchanged, but is an explicit choice.
        default_was_retyped = control.key in retyped_keys and not control.has_proposed
        if held != control.held or default_was_retyped:
            control.has_proposed = True
            try:
                control.value, control.problem = control.propose(held), ""
            except Problem as problem:
                control.problem = str(problem)
            control.held, now.outdated = held, True


def sync(page: str) -> None:
    """Follow the address if the visitor went there, and else make it follow their choices."""
    take_proposals()
    now, address, context = visit(), Link(st.query_params.to_dict()), get_script_run_ctx()
    went_back = bool(context and context.is_history_navigation)
    if went_back or page != now.page:
        now.controls, now.clicked = {}, ""
    # The menu empties the address, and after a quick second move the browser still sends the one before the first.
    if went_back or (address.parameters and (page != now.page or address not in now.replaced)):
        now.link = address
    now.page, now.screen, now.outdated = page, None, False
    st.query_params.from_dict(now.link.parameters)  # even if it agrees, as an older one may be on its way
