"""The pages, and links between them."""

from typing import Any

import streamlit as st

from ndsviz.app.home import HOME
from ndsviz.present import pages
from ndsviz.present.document import ICON

PAGES = {
    **{name: page.title for name, page in pages.PAGES.items()},
    "data": "Your data",
    "scores": "Your scores",
    "lesson": "Lesson",
}


def _page(name: str) -> Any:
    return st.Page(HOME / "pages" / f"{name}.py", title=PAGES[name], url_path=name, default=name == "overview")


def current() -> Any:
    """Show the menu, and return the page that the URL names."""
    st.set_page_config(page_title="ndsviz", page_icon=ICON, layout="wide")
    page = st.navigation([_page(name) for name in PAGES], position="top")
    st.session_state["_page"] = page.title
    return page


def link(name: str, label: str, parameters: dict[str, str] | None = None) -> None:
    st.page_link(_page(name), label=label, icon=":material/arrow_forward:", query_params=parameters)


def go(name: str) -> None:
    st.switch_page(_page(name))
