"""The questions about a model that was trained elsewhere."""

from dataclasses import dataclass, replace

import streamlit as st

from ndsviz.app import table_form
from ndsviz.app.widgets import Figure, Form, settled
from ndsviz.auditing import estimating
from ndsviz.auditing.labelling import Labelling
from ndsviz.data.guessing import label_column, score_column
from ndsviz.errors import Problem
from ndsviz.files.frame import Frame
from ndsviz.scores.recipe import SCALES, Recipe
from ndsviz.scores.terms import KEPT, SAMPLING, TRAINED_RATE, TRUE_RATE, WEIGHTING, Field, Term

_WITH_FILE = {
    "column": "A column with each row's β",
    "one-in-column": "A column with each row's N",
    "unknown": "Unknown: estimate it",
}
_SEEN = (
    "If the rate went by country and country is a feature: Yes, and each row's own β is undone. If it went by day "
    "and the model cannot see the day: No, and their pooled β is. With labels, both are checked."
)
_ROWS = {
    "natural": "At the natural rate",
    "same": "Sampled as in training",
    "kept": "Sampled at another β",
    "rate": "Drawn from a known rate",
}
_ROLES = {
    "group": ("Group", "The account, patient or event. By default, an id is taken if its rows move together."),
    "weight": ("Weight", table_form.WEIGHT_HELP),
    "count": ("Count", "How many rows that were really seen each line stands for."),
}


@dataclass(frozen=True)
class Answers:
    recipe: Recipe
    labelling: Labelling | None = None
    rate: float | None = None  # the true rate, if the terms state it


def _figure(form: Form, name: str, field: Field, filled: bool) -> Figure:
    return form.figure(name, field.label, field.example if filled else None, field.check)


def _figures(form: Form, key: str, term: Term, filled: bool) -> list[Figure]:
    return [_figure(form, f"{key}_{at}", field, filled) for at, field in enumerate(term.fields)]


def _stated(term: Term, figures: list[Figure]) -> tuple[float, float | None]:
    missing = "Say how the model was trained. If no rows were dropped, the share kept is 1."
    given = [settled(each, missing) for each in figures]
    return term.value(given), term.rate(*given)


def ask(form: Form, frame: Frame | None) -> Answers:
    """A file is never corrected with an example's figures, so for one the boxes start empty."""
    with st.container(key="columns"):
        recipe, labelling = _columns(form, frame) if frame else (Recipe("score"), None)
    # All boxes are drawn before any figure is used, so that a missing one hides no other.
    with st.container(horizontal=True):
        labels = {key: term.label for key, term in SAMPLING.items()} | (_WITH_FILE if frame else {})
        how = form.pick("sampling", "Sampling in training", labels, width=290)
        with (fields := st.container(horizontal=True, width="content")):
            sampling = _figures(form, how, SAMPLING[how], not frame) if how in SAMPLING else []
        labels = {key: term.label for key, term in WEIGHTING.items()}
        key = form.pick("weighting", "Class weights in training", labels, width=240)
        weighting = _figures(form, key, WEIGHTING[key], not frame or key == "positive-weight")
    recipe = replace(recipe, positive_weight=_stated(WEIGHTING[key], weighting)[0])
    if how in SAMPLING:
        beta, rate = _stated(SAMPLING[how], sampling)
        return Answers(replace(recipe, beta=beta), labelling, rate)
    assert frame
    with fields:
        if how == "unknown":
            return _estimated(form, frame, recipe, labelling)
        return Answers(_by_row(form, frame, replace(recipe, one_in=how == "one-in-column")), labelling)


def _estimated(form: Form, frame: Frame, recipe: Recipe, labelling: Labelling | None) -> Answers:
    rate, trained = None, 0.5
    if not labelling:
        if known := form.figure("known_rate", "True rate, if known", check=TRUE_RATE.check):
            rate = settled(known, "")
        else:
            trained = settled(_figure(form, "trained_rate", TRAINED_RATE, True), "Give the rate in training.")
    return Answers(estimating.estimate(frame, recipe, labelling, rate, trained), labelling, rate)


def _by_row(form: Form, frame: Frame, recipe: Recipe) -> Recipe:
    column = form.pick("kept_column", "Column", list(frame.columns), None, width=170)
    question = "Could the model see what set each row's rate?"
    seen = form.pick("seen", question, ["Yes", "No"], None, horizontal=True, help=_SEEN)
    if column is None:
        raise Problem("Choose the column that holds the sampling rates.")
    if seen is None:
        raise Problem(f"Say whether the model could see what set each row's rate. {_SEEN}")
    return estimating.settled(frame, replace(recipe, beta_column=column, pooled=seen == "No"))


def _columns(form: Form, frame: Frame) -> tuple[Recipe, Labelling | None]:
    labelling = None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        score = table_form.column(form, "score", "Score column", frame, score_column(frame))
        scale = form.pick("scale", "The scores are", SCALES)
        guess = ["", *frame.columns].index(label_column(frame, score_column(frame)) or "")
        if label := form.pick("label", "Label column", table_form.list_optional_columns(frame.columns), guess):
            labelling = _labelling(form, frame, label, [name for name in frame.columns if name not in (score, label)])
    if score is None:
        raise Problem("Choose the score column: the one that holds the positive class's probability.")
    return Recipe(score, scale=scale), labelling


def _labelling(form: Form, frame: Frame, label: str, others: list[str]) -> Labelling:
    rows = form.pick("label_rows", "These rows are", _ROWS, width=215)
    kept = _figure(form, "label_kept", replace(KEPT, label="Their β"), False) if rows == "kept" else 1.0
    typed = _figure(form, "label_rate", replace(TRUE_RATE, label="Their true rate"), False) if rows == "rate" else None
    positive = table_form.positive_label(form, frame, label, sampled=rows != "natural", scored=True)
    by, roles = [], {}
    if others:
        by = form.several("by", "Look through", others, placeholder="Every column")
        with st.popover("Groups, weights, counts"):
            for role, (title, about) in _ROLES.items():
                roles[role] = (
                    form.pick(role, f"{title} column", table_form.list_optional_columns(others), help=about) or None
                )
    beta = settled(kept, "Say what share of these rows' negatives was kept.")
    rate = settled(typed, "Give the true rate, as a share: 0.01 for 1%.") if rows == "rate" else None
    return Labelling(label, positive, beta, rows == "same", tuple(by), rate, **roles)
