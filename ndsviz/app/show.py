"""Put results on the page: text that stays text, charts, tables, and the sections of a page."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any

import streamlit as st

from ndsviz.app import state
from ndsviz.app.live import mount
from ndsviz.errors import Problem
from ndsviz.present import document, screen
from ndsviz.present.charts import style
from ndsviz.present.document import Section
from ndsviz.present.pages.page import Part
from ndsviz.present.tables import Table


def plain(text: str) -> str:
    """Markdown that shows exactly this text.

    Links, emoji, icons, arrows and dashes are found after escapes are read, so an invisible joiner breaks those up.
    """
    text = re.sub(r"(?<=[-<>~])(?=[-=>])", "\u2060", text)
    text = re.sub(r"([\\`*_\[\]<>$~#|&])", r"\\\1", text)
    return re.sub(r"(:(?=[\w+/-]*[:/\\])|@|\bwww(?=\.))", "\\1\u2060", text, flags=re.IGNORECASE)


def answer(text: str) -> None:
    st.subheader(plain(text), anchor=False)


def heading(text: str) -> None:
    st.markdown(f"#### {plain(text)}", anchors=False)


def text(words: str) -> None:
    st.markdown(plain(words))


def caption(words: str) -> None:
    st.caption(plain(words))


def warning(words: str) -> None:
    st.warning(plain(words))


def chart(figure: style.Figure, key: str) -> None:
    mount(f"chart_{key}", screen.of_chart(figure, key))


def table(rows: Table) -> None:
    st.html(document.piece("table", rows))


def code(by_caption: dict[str, str]) -> None:
    for title, snippet in by_caption.items():
        caption(title)
        if title.startswith("Python"):
            st.code(snippet, "python", wrap_lines=True)
        else:
            st.code(snippet, "sql", height=300 if snippet.count("\n") > 12 else "content")


def content(section: Section, side_by_side: bool = True) -> None:
    """All of it but its title."""
    if section.lead:
        text(section.lead)
    for words in section.warnings:
        warning(words)
    exhibits = [partial(chart, figure, name) for name, figure in section.charts.items()]
    exhibits += [partial(table, section.table)] * bool(section.table)
    two = side_by_side and len(exhibits) == 2
    places: Sequence[Any] = (
        st.columns(2, gap="medium", vertical_alignment="center") if two else [nullcontext()] * len(exhibits)
    )
    for place, draw in zip(places, exhibits, strict=True):
        with place:
            draw()
    code(section.code)
    for words in section.notes:
        caption(words)


def fold(title: str, key: str) -> Any:
    """Its `open` says whether its content is needed."""
    return st.expander(title, key=key, on_change=state.redraw)


def part(name: str, each: Part) -> None:
    """In a container of its own, so that what comes and goes in it rebuilds no box below."""
    place: Any = fold(each.title, name) if each.folded else st.container()
    if each.folded and not place.open:
        return
    with place:
        with st.spinner("Fitting models", show_time=True):
            sections = each.sections()
        for section in sections:
            with st.expander(section.title) if section.folded else st.container(border=not each.folded):
                if not (section.folded or each.folded):
                    heading(section.title)
                content(section)


class PageEnds(Exception):
    """Raised by a page that has no more to show. After `st.stop` nothing could follow, not even a warning."""


@contextmanager
def problems() -> Iterator[None]:
    """A problem inside ends this part of the page with its message."""
    try:
        yield
    except Problem as problem:
        warning(str(problem))
