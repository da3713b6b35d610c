"""The controls that all experiment pages share."""

from collections.abc import Collection, Sequence

import streamlit as st

from ndsviz.app import downloads, live, navigation, show, state, table_form, widgets
from ndsviz.data.sources import SOURCES, UPLOAD
from ndsviz.engine.models import MODELS
from ndsviz.present import sliders
from ndsviz.present.choices import Choices
from ndsviz.present.document import TAGLINE
from ndsviz.settings import OWN, Settings


def header(on_page: Collection[str] = ()) -> Choices:
    """The name, the data set and the model, with the rest one click away. The page draws `on_page` itself."""
    settings, view = state.settings(), state.view()
    missing = settings.data == UPLOAD and settings.table is None
    with st.container(horizontal=True, vertical_alignment="center", key="header"):
        st.markdown(f"**ndsviz** :gray[{show.plain(TAGLINE)}]", width="stretch")
        widgets.select("data", settings.data, width=250 if view.presenter else 205)
        models = {key: each.label for key, each in MODELS.items()}
        if settings.classifier or settings.model == OWN:
            models[OWN] = settings.but(model=OWN).model_name
        widgets.select("model", settings.model, models, width=205 if view.presenter else 180)
        if not (view.presenter or "sampler" in on_page):
            widgets.select("sampler", settings.sampler, width=205)
        with st.popover("More", icon=":material/tune:"):
            _details(settings, on_page)
        about = "One HTML file that works offline, of what the pages show now."
        wanted = not view.presenter and downloads.button("Download report", "report", disabled=missing, help=about)
    if missing:
        st.info("This view uses a table of your own. A link never carries the file, so load it to go on.")
        navigation.link("data", "Load the file")
        raise show.PageEnds
    with st.container(key="notices"):
        if settings.table and table_form.waits():
            st.info(
                "Your data has a newer file or options that are not in use yet. These figures are for the earlier "
                "table, until you press “Use this table” there."
            )
        if wanted:
            from ndsviz.app.report_download import build_report

            downloads.send("ndsviz-report.html", build_report)
    return state.choices()


def slide(*names: str) -> None:
    live.sliders(*(sliders.of(state.choices(), name) for name in names))


def model_options(settings: Settings, names: Sequence[str]) -> None:
    for name in names:
        if name == "penalty":
            widgets.segments(name, settings.penalty, settings.idle(name))
        elif name == "penalize_intercept":
            widgets.switch(name, settings.penalize_intercept, settings.idle(name))
        else:
            slide(name)


def _details(settings: Settings, on_page: Collection[str]) -> None:
    view = state.view()
    widgets.switch("presenter", view.presenter)
    with st.container():
        if settings.table:
            widgets.switch("shortcuts", view.shortcuts)
    show.caption(SOURCES[settings.data].about)
    with st.container():
        if SOURCES[settings.data].generated:
            slide("rows", "noise")
        if view.presenter and "sampler" not in on_page:
            widgets.select("sampler", settings.sampler)
        own = MODELS[settings.model].options if settings.model != OWN else ()
        model_options(settings, [name for name in own if name not in on_page])
    with st.container(horizontal=True, vertical_alignment="bottom"):
        widgets.box("seed", settings.seed)
        widgets.segments("image", view.image)
        st.button("Reset", key="reset", icon=":material/restart_alt:", on_click=state.reset)
