"""A download that is built from what the page shows after the click, and goes only to the visitor who clicked.

Streamlit's own button asks for its file before a number that was just typed has reached the server, and then
serves it from an address that needs no cookie and that two visitors' files can share.
"""

import json
import uuid
from collections.abc import Callable
from typing import Any

import streamlit as st

from ndsviz.app import show, state, widgets
from ndsviz.errors import Problem
from ndsviz.present.choices import OPTIONS
from ndsviz.words import quoted

# The message is a line of JSON and then the file, as a component takes bytes only on their own.
_SAVE = """export default ({data}) => {
  const end = data.indexOf(10), {name, id} = JSON.parse(new TextDecoder().decode(data.subarray(0, end)));
  if ((window.ndsvizFiles ??= new Set()).has(id)) return;
  window.ndsvizFiles.add(id);
  const href = URL.createObjectURL(new Blob([data.subarray(end + 1)], {type: "application/octet-stream"}));
  Object.assign(document.createElement("a"), {href, download: name}).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}"""


def button(label: str, key: str, **details: Any) -> bool:
    """Whether the file is wanted."""
    return widgets.button(label, key, icon=":material/download:", **details)


def send(name: str, build: Callable[[], bytes]) -> None:
    """Messages arrive in order, so the note stays until the browser has the whole file."""
    visit, note = state.visit(), st.empty()
    note.info(show.plain(f"Preparing and sending {quoted(name)}…"), icon="spinner")
    with show.problems():
        for option, control in visit.controls.items():
            if control.problem:
                box = quoted(OPTIONS[option].label)
                raise Problem(f"Nothing was downloaded, as the figure under {box} was not taken. {control.problem}")
        identity = uuid.uuid4().hex
        header = json.dumps({"name": name, "id": identity}).encode()
        st.components.v2.component("ndsviz_save", js=_SAVE)(data=header + b"\n" + build(), key="save")
        visit.last_file, visit.clicked = (identity, visit.clicked), ""
    note.empty()
