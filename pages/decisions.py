"""The bias in events and money."""

import streamlit as st

from ndsviz.app import controls, downloads, live, navigation, scores_results, shell, show, state, uploads, widgets
from ndsviz.errors import Problem
from ndsviz.options import options_of
from ndsviz.present import decisions as words
from ndsviz.present import screen
from ndsviz.present.pages.decisions import PAGE, decided
from ndsviz.studies.decisions import EXAMPLES, Decisions, Scored, Stakes
from ndsviz.words import percent


def own_scores() -> Scored:
    if not upload:
        st.info("This view uses scores of your own, with labels. A link never carries the file, so load it to go on.")
        navigation.link("scores", "Load the file")
        raise show.PageEnds
    with st.container():
        try:
            audit, repair_key = scores_results.get_audit_and_repair(upload)
        except Problem as problem:
            st.info(show.plain(f"Your scores need another answer first. {problem}"))
            navigation.link("scores", "Answer it")
            raise show.PageEnds from None
    with toolbar:
        is_report_requested = downloads.button("Download report", "report", help=scores_results.REPORT_HELP)
    with st.container(key="notices"):
        if is_report_requested:
            scores_results.send_audit_report(upload, audit, repair_key)
    return audit.scored(repair_key)


with shell.page():
    choices, upload = state.choices(), uploads.current(uploads.SCORES)
    view, stakes = choices.view, choices.stakes
    if upload or view.source == "scores":
        toolbar = st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="center")
        with toolbar:
            widgets.segments("source", view.source, hide_label=True)
    if view.source == "experiment":
        controls.header()
    result = Decisions(stakes, own_scores()) if view.source == "scores" else None

    picture, costs = st.columns([4, 1], gap="medium")
    with costs, st.container(gap="xsmall", key="stakes"):
        for name in options_of(Stakes):
            widgets.box(name, getattr(stakes, name))
    with picture:
        if result:
            live.mount(
                "scores", screen.spec(PAGE.slots, (), PAGE.name, frames={"": words.frame(result) | screen.COMPLETE})
            )
        elif live.first_screen(PAGE, choices, without=["prevalence"] * view.presenter):
            result = decided(choices)
    with st.container(horizontal=True):
        for name, each in EXAMPLES.items():
            st.button(f"Example: {name.lower()}", f"example_{name}", on_click=state.choose, kwargs=each.figures)
    if result is None:
        raise show.PageEnds

    with st.container(border=True):
        show.heading(words.POLICIES)
        show.content(words.policies(result))
    if result.scored.corrects:
        show.heading("Translate a threshold")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            widgets.box("threshold", view.threshold)
            share = view.threshold / 100
            st.metric("If uncorrected, it means a corrected", percent(result.scored.to_corrected(share)))
            st.metric("If corrected, it needs an uncorrected", percent(result.scored.to_raw(share)))
