"""Widgets that show a choice and propose changes to it: options of the link, and answers about a file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st

from ndsviz.app import show, state, typed
from ndsviz.errors import Problem, attempt
from ndsviz.options import spell
from ndsviz.present.choices import OPTIONS

Figure = float | Problem | None  # as a box gives it: a number, what is wrong with its text, or nothing


def control(name: str, value: Any, held: Any, propose: Callable[[Any], Any], options: Any = None) -> state.Control:
    """The widget that shows `value` by holding `held`.

    One that shows anything else is replaced. Setting its value is not enough: a hidden widget never hears of that,
    and later sends its old value as if it had been chosen.
    """
    visit = state.visit()
    old = visit.controls.get(name)
    if old and old.key in st.session_state and (old.value, old.options) == (value, options):
        return old
    visit.controls[name] = state.Control(visit.new_key(name), held, value, options, propose)
    return visit.controls[name]


def _of_option(
    name: str, value: Any, held: Any, options: Any = None, read: Callable[[Any], Any] | None = None
) -> state.Control:
    visit = state.visit()

    def propose(given: Any) -> Any:
        choice = OPTIONS[name].parse("It", read(given) if read else given)
        visit.choose(**{name: choice})
        return choice

    return control(name, value, held, propose, options)


def _described(name: str, idle: str | None = None) -> dict[str, Any]:
    option = OPTIONS[name]
    return {"label": option.label, "help": f"{option.help} {idle}" if idle else option.help, "disabled": bool(idle)}


def _labels(name: str) -> dict[str, str]:
    choices = OPTIONS[name].choices
    assert choices
    return dict(choices())


def _listing(labels: Mapping[Any, str]) -> dict[str, Any]:
    return {"options": list(labels), "format_func": labels.__getitem__}


def select(name: str, value: Any, labels: dict[Any, str] | None = None, width: int | None = None) -> None:
    """With a width it stands in a row, where its value says what it is."""
    labels = labels or _labels(name)
    key, index = _of_option(name, value, value, list(labels.items())).key, list(labels).index(value)
    in_a_row: dict[str, Any] = {"width": width, "label_visibility": "collapsed"} if width else {}
    st.selectbox(key=key, index=index, **_described(name), **_listing(labels), **in_a_row)


def segments(name: str, value: str, idle: str | None = None, hide_label: bool = False) -> None:
    st.segmented_control(
        key=_of_option(name, value, value).key,
        default=value,
        required=True,
        label_visibility="collapsed" if hide_label else "visible",
        **_described(name, idle),
        **_listing(_labels(name)),
    )


def several(name: str, values: tuple[Any, ...], labels: dict[Any, str] | None = None) -> None:
    if labels is None and OPTIONS[name].stops:
        labels = {each: f"{each:,}" for each in sorted({*OPTIONS[name].stops, *values})}
    labels = labels or _labels(name)
    chosen = [each for each in values if each in labels]
    key = _of_option(name, tuple(chosen), chosen, list(labels)).key
    st.multiselect(key=key, default=chosen, **_described(name), **_listing(labels))


def switch(name: str, value: bool, idle: str | None = None) -> None:
    st.toggle(key=_of_option(name, value, value).key, value=value, **_described(name, idle))


def button(label: str, key: str, **details: Any) -> bool:
    """Whether it was clicked. The click stands until a run has served it: Streamlit drops it with an overtaken run."""
    st.button(label, key, on_click=_click, args=[key], **details)
    return state.visit().clicked == key


def _click(key: str) -> None:
    state.visit().clicked = key
    state.redraw()


def box(name: str, value: float | str) -> None:
    """For a figure or a short text. A number box would drop a decimal comma without a word."""
    option = OPTIONS[name]
    shown = _of_option(name, value, spell(value), read=lambda text: typed.for_option(text, option))
    refusal = shown.problem and f"{shown.problem} The page still uses {spell(value) or 'none'}."
    _text_box(refusal, "stretch", key=shown.key, value=spell(value), **_described(name))


def _text_box(refusal: str, width: Any, **details: Any) -> None:
    """The box itself is marked too, as the words under it may be out of view."""
    with st.container(width=width, gap="xsmall"):
        st.text_input(icon=":material/error:" if refusal else None, **details)
        if refusal:
            st.markdown(f":small[:red[{show.plain(refusal)}]]")


@dataclass(frozen=True)
class Form:
    """Questions about a visitor's own file. The answers stay with that file, and out of the link."""

    owner: str
    answers: dict[str, Any]
    drawn: bool = True  # if not, it only gives the answers, for a page that needs them

    def _key(self, name: str, value: Any, options: Any = None) -> str:
        answers = self.answers

        def propose(given: Any) -> Any:
            answers[name] = given
            return given

        return control(name, value, value, propose, (self.owner, options)).key

    def pick(
        self, name: str, title: str, choices: Mapping[Any, str] | Sequence[str], guess: int | None = 0, **more: Any
    ) -> Any:
        """The answer, or until there is one the choice at `guess`. With `horizontal` the choices are all in view."""
        labels = dict(choices) if isinstance(choices, Mapping) else {each: each for each in choices}
        widget: Any = st.radio if "horizontal" in more else st.selectbox
        keys = list(labels)
        index = keys.index(self.answers[name]) if self.answers.get(name, ...) in keys else guess
        value = None if index is None else keys[index]
        if self.drawn:
            widget(title, index=index, key=self._key(name, value, list(labels.items())), **_listing(labels), **more)
        return value

    def several(self, name: str, title: str, choices: list[str], guess: Sequence[str] = (), **more: Any) -> list[str]:
        chosen = [each for each in self.answers.get(name, guess) if each in choices]
        if self.drawn:
            st.multiselect(title, choices, chosen, key=self._key(name, chosen, choices), **more)
        return chosen

    def figure(
        self,
        name: str,
        title: str,
        first: float | None = None,
        check: Callable[[float], float] = float,
        width: Any = 170,
        **more: Any,
    ) -> Figure:
        """The box starts with `first`. What is wrong with its text stands under it."""
        text = self.answers.get(name, "" if first is None else f"{first:g}")
        found = attempt(typed.figure, text, check) if text.strip() else None
        refusal = str(found) if isinstance(found, Problem) else ""
        if self.drawn:
            _text_box(refusal, width, label=title, value=text, key=self._key(name, text), **more)
        return Problem(f"Correct the figure under “{title}”.") if refusal else found


def settled(figure: Figure, missing: str) -> float:
    """A figure from `Form.figure`, once every box that should stay on the page has been drawn."""
    if isinstance(figure, Problem):
        raise figure
    if figure is None:
        raise Problem(missing)
    return figure
