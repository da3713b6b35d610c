"""The bias and its correction, on one screen that follows the sliders."""

import streamlit as st

from ndsviz.app import cards, controls, formula, live, shell, show, widgets
from ndsviz.present.pages.overview import PAGE
from ndsviz.studies import experiment

with shell.page():
    choices = controls.header()
    settings, view = choices.settings, choices.view
    if not live.first_screen(PAGE, choices) or view.presenter:
        raise show.PageEnds

    with st.container(horizontal=True, vertical_alignment="center"):
        widgets.segments("axes", view.axes, hide_label=True)
        widgets.switch("split", view.split)
    show.part("check", PAGE.parts(choices)["check"])
    if (check := experiment.judged(settings)).segments:
        with st.container(border=True):
            cards.segments(check)
    with st.container(border=True):
        show.heading("The formula")
        formula.formula(settings)
        if (code := show.fold("Take it home: Python, SQL and a script", "code")).open:
            with code:
                formula.take_home(settings)
