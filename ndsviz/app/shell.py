"""What every page does before and after its own work."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.resources import files

import streamlit as st

from ndsviz.app import navigation, show, state, turns
from ndsviz.present import screen
from ndsviz.studies import failures
from ndsviz.words import speaking_to

_STYLE = """
html { --chrome: 7.7rem; }
.ndsviz.lesson { --chrome: 5.5rem; }
[data-testid="stMainBlockContainer"] { padding: 3.9rem 2rem 3rem; max-width: 1600px; }
[data-testid="stMetric"] > div { padding-block: .5rem; }
[data-testid="stCaptionContainer"] { opacity: .8; }
[data-testid="stPopoverBody"] { width: 30rem; max-width: 92vw; }
[data-testid="stTextInputRootElement"]:has([data-testid="stTextInputIcon"]) { outline: 2px solid #d6455d; }
.st-key-header { gap: .5rem; }
.st-key-header > :first-child { flex: 1 1 14rem; min-width: 14rem; }
.st-key-header > :first-child p { font-size: .9rem; line-height: 1.15; }
.st-key-header > :first-child strong { font-size: 1.3rem; margin-right: .3rem; }
/* Frames travel in elements of their own, and are made for some time after the page is done. */
:has(> :is(.st-key-outbox, .st-key-undrawn)), .st-key-moves, .st-key-save { display: none; }
:has(> :is(.st-key-notices, .st-key-ignored, .st-key-columns):empty) { display: none; }
.stApp:has(.st-key-courier)[data-test-script-state="running"] [data-testid="stStatusWidget"] { visibility: hidden; }
[data-stale="true"]:has(.ndsviz .slider) { opacity: 1; }
@media (max-width: 640px) {
  [data-testid="stMainBlockContainer"] { padding-inline: .8rem; }
  .st-key-header > :has([data-testid="stSelectbox"]) { width: calc(50% - .25rem); flex: none; }
  .st-key-header > :has([aria-label$="Sampler"]) { width: 14rem; }
}
"""
_PRESENTER = """
html { --chrome: 7.2rem; }
[data-testid="stMainBlockContainer"] { padding: 3.8rem 1.2rem 2rem; }
"""
_SCRIPT = files("ndsviz.app").joinpath("page.js").read_text(encoding="utf-8")


@contextmanager
def page() -> Iterator[None]:
    if "_page" not in st.session_state:
        # When a deep link is a server's first request, Streamlit finds `pages/` and runs the page without
        # `app.py`. Declaring the navigation ends that mode, so the rerun starts from the top.
        navigation.current()
        st.rerun()
    state.sync(st.session_state["_page"])
    visit = state.visit()
    clicked = visit.clicked
    presenter = screen.source("presenter.css") + _PRESENTER if state.view().presenter else ""
    st.html(f"<style>{screen.source('screen.css')}{_STYLE}{presenter}</style>")
    data = {"visit": visit.id, "page": visit.page, "confirmed": visit.last_move, "file": visit.last_file[0]}
    st.components.v2.component("ndsviz_page", js=_SCRIPT)(key=state.MOVES, data=data, on_sent_change=lambda: None)
    # An element that appears above a box rebuilds it, and takes its focus and its text. A container's own do not.
    with (warnings := st.container(key="ignored")):
        if visit.link.ignored:
            show.warning(" ".join(["Part of this link was ignored.", *visit.link.ignored[:5]]))
    with speaking_to("page"), turns.running(), failures.collected() as failed:
        with suppress(show.PageEnds), show.problems():
            yield
        with warnings:
            for message in failures.described(failed):
                show.warning(message)
    if visit.clicked == clicked:  # a click that met a problem is not served later, by surprise
        visit.clicked = ""
