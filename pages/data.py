"""Load a table of your own."""

import streamlit as st

from ndsviz.app import examples, navigation, shell, show, state, table_form, uploads, widgets
from ndsviz.data.table import Table
from ndsviz.words import percent, plural, quoted


def describe(table: Table) -> str:
    y = table.y
    population = ""
    if table.beta != 1:
        population = f" Before the sampling, the true rate was {percent(table.rate)}."
    elif table.weight is not None:
        population = f" With the weights, the true rate is {percent(table.rate)}."
    return (
        f"{len(y):,} rows, of which {y.sum():,} are positive ({percent(y.mean())}): {quoted(table.target)} is "
        f"{quoted(table.labels.positive)}.{population} {plural(len(table.features), 'feature')}."
    )


with shell.page():
    show.answer("Run every page on a table of your own.")
    in_use = state.table()
    with st.container(horizontal=True, vertical_alignment="center", key="notices"):
        if in_use:
            show.caption(f"In use on the other pages: {describe(in_use)}")
        if state.visit().table:
            st.button("Stop using it", "stop_using", on_click=uploads.stop_using_table, type="tertiary")
    label = "CSV, TSV, text, gzip, zip, Excel or Parquet, with one row for each case"
    upload = uploads.receive(uploads.TABLE, label, examples.TABLE)
    if not (upload and upload.frame):
        raise show.PageEnds
    uploads.preview(upload.frame)
    table = table_form.ask(upload, upload.frame)

    if table_form.waits():
        st.info(show.plain(f"Not in use yet: press “Use this table” to apply these answers. {describe(table)}"))
    else:
        st.success(show.plain(describe(table)))
    if table.warnings:
        st.warning("  \n".join(map(show.plain, table.warnings[:10])))
    if table.notes:
        show.caption(" ".join(table.notes))
    if widgets.button("Use this table", "use_table", type="primary"):
        table_form.use(upload, table)
        navigation.go("overview")
