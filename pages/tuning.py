"""How far to downsample, and what that does to the choice of C."""

import streamlit as st

from ndsviz.app import controls, live, shell, show, widgets
from ndsviz.present.pages.tuning import PAGE

with shell.page():
    choices = controls.header(on_page=["sampler"])
    fitted, view, parts = live.first_screen(PAGE, choices), choices.view, PAGE.parts(choices)
    widgets.several("samplers", view.drawable)
    with st.container():
        for name, part in parts.items():
            if fitted or not part.folded:
                show.part(name, part)
    if "search" in parts:
        with st.container(horizontal=True, gap="medium"):
            widgets.segments("measure", view.measure)
            widgets.several("search_ratios", view.search_ratios)
        controls.slide("strategy", "folds")
