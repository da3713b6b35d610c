"""Which correction to use, and how every strategy fares on the test rows."""

import streamlit as st

from ndsviz.app import controls, live, shell, show, widgets
from ndsviz.engine.strategies import STRATEGIES
from ndsviz.present.pages.compare import PAGE
from ndsviz.studies.workbench import applicable

with shell.page():
    choices = controls.header()
    live.first_screen(PAGE, choices)
    parts = PAGE.parts(choices)
    show.part("checks", parts["checks"])
    first, second = st.columns([2, 1], vertical_alignment="center")
    with first:
        usable = {key: STRATEGIES[key].title for key in applicable(choices.settings)}
        widgets.several("curves", choices.view.curves, usable)
    with second:
        controls.slide("repeats")
    show.part("curves", parts["curves"])
