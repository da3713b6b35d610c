"""What the correction does to one score, or to a file of them."""

import io
import re
from dataclasses import replace
from typing import Any

import streamlit as st

from ndsviz.app import cards, downloads, navigation, show, state
from ndsviz.app.scores_form import Answers, ask
from ndsviz.app.uploads import Upload
from ndsviz.app.widgets import Form
from ndsviz.auditing import wording as words
from ndsviz.auditing.labelling import Labelling
from ndsviz.auditing.result import AuditResult
from ndsviz.auditing.study import Audit
from ndsviz.engine.correction import odds_factor, rescale
from ndsviz.errors import Problem
from ndsviz.files.frame import Frame, data_row
from ndsviz.files.opening import kind_of
from ndsviz.pacing import watcher
from ndsviz.present import mistakes, tables
from ndsviz.present.charts import calibration
from ndsviz.scores.recipe import Recipe
from ndsviz.scores.rewriting import Tally, rewrite
from ndsviz.words import UNDEFINED, percent

REPORT_HELP = "It has the decision figures once you enter your costs."
_ENDING = re.compile(r"(\.(csv|tsv|txt))?\.(gz|zip)$|\.[a-z]+$", re.IGNORECASE)


def calculator(form: Form, recipe: Recipe) -> None:
    factor = odds_factor(recipe.beta, recipe.positive_weight)
    questions = [
        ("raw_score", "A raw score, threshold or precision", "Its real probability", factor),
        ("real_threshold", "A threshold on the real probability", "The raw score that it needs", 1 / factor),
    ]
    for side, (name, question, answer, by) in zip(st.columns(2, border=True), questions, strict=True):
        with side:
            given = form.figure(name, question, 0.5, _probability, "stretch")
            st.metric(answer, f"{rescale(given, by):.6g}" if isinstance(given, float) else UNDEFINED)


def _probability(value: float) -> float:
    if not 0 <= value <= 1:
        raise Problem(f"It must lie from 0 to 1, such as 0.8 for 80%, and cannot be {value:g}.")
    return value


def unlabelled(frame: Frame, answers: Answers) -> None:
    recipe = answers.recipe
    tally = Tally().add(*recipe.apply([recipe.values(frame, name) for name in recipe.columns], data_row))
    show.answer("The mean score goes from {} to {}.".format(*map(percent, tally.means)))
    show.caption("With no labels there is no verdict. Choose a label column to check the scores.")
    for mistake in mistakes.without_labels(recipe, tally, answers.rate):
        show.warning(mistake)


def audited(upload: Upload, frame: Frame, recipe: Recipe, labelling: Labelling) -> Audit:
    """Made again only when an answer changes."""
    key, last = (frame, recipe, labelling), upload.results.get("last")
    if not (last and last[0] == key):
        with st.spinner("Checking the scores", show_time=True), watcher().turn(len(frame) * len(frame.columns)):
            audit = Audit.of(*key)
            if audit.recommended and audit.check.faults:  # the heavy part
                words.repair_table(audit)
        upload.results["last"] = last = key, audit
    return last[1]


def repair(form: Form, audit: Audit) -> str:
    """Which repair the download and the code apply. None is applied unless it is chosen."""
    keys = audit.tried if audit.check.faults else ["prior"]
    labels = {key: f"With {mistakes.repair_name(key)}" for key in keys}
    if audit.recommended != "prior":
        labels[audit.recommended] += " (recommended)"
    # A label above it would push the download button down, perhaps in the middle of a click.
    details: dict[str, Any] = {"width": 370, "label_visibility": "collapsed"}
    return form.pick("repair", "Correct with", labels, **details) if len(labels) > 1 else "prior"


def get_audit_and_repair(upload: Upload) -> tuple[Audit, str]:
    """Return the audit and the key of the selected repair for the current answers, without drawing the form."""
    form = replace(upload.form, drawn=False)
    with st.container(key="undrawn"):
        answers = ask(form, upload.frame)
    if not (upload.frame and answers.labelling):
        raise Problem("Decisions need labels. Choose the label column.")
    audit = audited(upload, upload.frame, answers.recipe, answers.labelling)
    return audit, repair(form, audit)


def send_audit_report(upload: Upload, audit: Audit, repair_key: str) -> None:
    """Send the audit report. It has decision figures if the visitor has entered a cost."""
    assert upload.frame
    file = (upload.name, upload.frame)
    stakes = state.visit().link.but(source="scores").choices().stakes

    def build_report() -> bytes:
        result = AuditResult(audit, stakes if stakes.priced else None, repair_key, file=file)
        return result.to_html().encode()

    downloads.send(f"{_ENDING.sub('', upload.name)}_audit.html", build_report)


def findings(upload: Upload, audit: Audit, key: str) -> None:
    show.answer(("" if key == "prior" else "Before the repair: ") + words.headline(audit))
    show.caption(words.about(audit))
    if warnings := words.warnings(audit):
        (st.warning if audit.check.faults else st.info)("  \n".join(map(show.plain, warnings)))
    left, right = st.columns(2, border=True)
    with left:
        cards.segments(audit.check, upload.form)
    with right:
        show.heading("Predicted against observed")
        curves = audit.curves | ({key: audit.curve(key)} if key != "prior" else {})
        show.chart(calibration.reliability(curves), "reliability")
        show.caption(calibration.reliability_key(list(curves.values())[-1]))
        show.table(tables.by_measure({"These scores": audit.check}))
    if audit.check.faults:
        show.heading(words.repair_finding(audit))
    if audit.check.faults and len(audit.tried) > 1:
        show.table(words.repair_table(audit))
        show.caption("Each repair is judged by cross-validation. To apply one, choose it beside the download button.")
    with st.container(horizontal=True, vertical_alignment="center"):
        in_money = state.visit().link.but(source="scores")
        if downloads.button("Download report", "report", help=REPORT_HELP):
            send_audit_report(upload, audit, key)
        navigation.link("decisions", "See it in money", in_money.parameters)


def send_corrected(upload: Upload, recipe: Recipe) -> None:
    def build() -> bytes:
        source, target = io.BytesIO(upload.data), io.BytesIO()
        assert upload.frame and upload.frame.hints
        rewrite(source, target, recipe, upload.frame.hints, kind_of(source) == "gzip")
        return target.getvalue()

    how = f"beta_{'by_row' if recipe.by_row else f'{recipe.beta:.6g}'}_weight_{recipe.positive_weight:.6g}"
    how += f"_{recipe.repair}" if recipe.repair else ""
    stem = _ENDING.sub("", upload.name)
    downloads.send(f"{stem}_corrected_{how}{upload.name[len(stem) :]}", build)
