"""How coefficients, or predictions, drift across ratios, and why."""

import streamlit as st

from ndsviz.app import controls, downloads, live, shell, show, state, widgets
from ndsviz.engine.strategies import STRATEGIES
from ndsviz.present import odds
from ndsviz.present.pages.drift import PAGE, swept
from ndsviz.studies import coefficients
from ndsviz.studies.workbench import applicable

with shell.page():
    choices = controls.header(on_page=("penalty", "C", "penalize_intercept"))
    settings, view = choices.settings, choices.view
    penalised = not settings.idle("penalty")
    fitted = live.first_screen(PAGE, choices, without=[] if penalised else ["C"])

    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        if penalised:
            controls.model_options(settings, ["penalty", "penalize_intercept"])
        stuck = {"data": "clicks", "penalize_intercept": True}
        st.button("Show the stuck intercept", key="stuck", on_click=state.reset, kwargs=stuck)
    first, second, third = st.columns([3, 4, 2], vertical_alignment="center")
    with first:
        widgets.several("overlay", view.overlay, {key: STRATEGIES[key].title for key in applicable(settings)})
    with second:
        widgets.several("ratios", view.ratios)
    with third:
        controls.slide("repeats")
    if not fitted:
        raise show.PageEnds

    result = swept(choices)
    with st.container(horizontal=True):
        if downloads.button("Download every fit as CSV", "drift_csv"):
            downloads.send("drift.csv", lambda: result.csv().encode())
        if result.lines and downloads.button("Download the odds ratios (CSV)", "odds_csv"):
            ratios = result.ratios.tolist()
            downloads.send("odds-ratios.csv", lambda: odds.csv(coefficients.run(settings, ratios)).encode())
    for name, part in PAGE.parts(choices).items():
        show.part(name, part)
