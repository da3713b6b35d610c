"""Correct and audit the scores of a model that was trained elsewhere."""

import streamlit as st

from ndsviz.app import cards, downloads, examples, scores_form, scores_results, shell, show, state, uploads
from ndsviz.app.widgets import Form
from ndsviz.present import mistakes
from ndsviz.present.formulas import Fix

with shell.page():
    title = st.empty()
    label = "A file of scores, with labels if you have them. Without a file, this is a calculator."
    upload = uploads.receive(uploads.SCORES, label, examples.SCORES)
    frame = upload.frame if upload else None
    if not upload:  # with a file, the finding is the headline
        with title:
            show.answer("Get your real probabilities back, and check them.")
    form = upload.form if upload else Form("calculator", state.visit().calculator)
    questions, actions = st.container(), st.container(horizontal=True, vertical_alignment="center")
    # Drawn even while an answer is missing, as the click that leaves the last box may be the one on this button.
    with actions:
        wanted = bool(upload) and downloads.button("Download the corrected file", "corrected", type="primary")
    results, rows = st.container(), st.container()
    if frame:
        with rows.expander("The first rows, as they were read"):
            uploads.preview(frame)
    with questions:
        answers = scores_form.ask(form, frame)

    recipe, audit, key = answers.recipe, None, "prior"
    if upload and frame and answers.labelling:
        audit = scores_results.audited(upload, frame, recipe, answers.labelling)
        with actions:
            key = scores_results.repair(form, audit)
        recipe = audit.recipe(key)
    with actions:
        show.text(" ".join([f"That amounts to {mistakes.described(recipe)}.", *mistakes.remarks(recipe, answers.rate)]))

    with results:
        with st.container(key="notices"):
            if upload and wanted:
                scores_results.send_corrected(upload, recipe)
        if upload and audit:
            scores_results.findings(upload, audit, key)
        elif frame:
            scores_results.unlabelled(frame, answers)
        else:
            scores_results.calculator(form, recipe)
    with st.expander("Take it home: Python and SQL"):
        if audit and key != audit.recommended:
            show.warning("This code does not have the recommended repair. Choose it beside the download button.")
        cards.fix(Fix.of(recipe, frame))
