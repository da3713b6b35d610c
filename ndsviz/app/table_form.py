"""The questions that turn a file into a table to train on."""

from collections.abc import Iterable

import streamlit as st

from ndsviz.app import state, uploads, widgets
from ndsviz.app.uploads import Upload
from ndsviz.app.widgets import Form
from ndsviz.data import screening
from ndsviz.data.guessing import target_column
from ndsviz.data.labels import classes_of
from ndsviz.data.privacy import LevelPrivacy
from ndsviz.data.table import Roles, Table
from ndsviz.errors import Problem
from ndsviz.files.frame import Frame
from ndsviz.settings import UPLOAD

_SPLITS = {"random": "At random, stratified", "time": "By time: test on the latest", "group": "By group"}
_SAMPLED = {"no": "No", "kept": "Yes, I know the share of negatives kept", "true_rate": "Yes, I know the true rate"}
WEIGHT_HELP = "How many rows of the population each row stands for. It is no class weight, and adds no evidence."
_LISTED_HELP = "Pages and reports number the levels of these columns for privacy, unless you select them here."


def ask(upload: Upload, frame: Frame) -> Table:
    """The table is built again only when an answer changes."""
    try:
        roles = _roles(upload.form, frame)
        known = (each for each in (state.table(), upload.results.get("table")) if each and each.frame is frame)
        upload.results["table"] = next((each for each in known if each.roles == roles), None) or Table(frame, roles)
    except Problem:
        upload.results["table"] = None
        raise
    return upload.results["table"]


def use(upload: Upload, table: Table) -> None:
    table.dataset(state.settings().seed)  # a split that cannot be made is refused here, with the old table kept
    state.visit().table, upload.results["used"] = table, table.token
    state.choose(data=UPLOAD)


def waits() -> bool:
    """Whether Your data has answers, or a newer file, that the other pages do not use yet."""
    upload, in_use = uploads.current(uploads.TABLE), state.table()
    return bool(upload and in_use and upload.results.get("table") is not in_use)


def column(form: Form, name: str, title: str, frame: Frame, guess: str | None) -> str | None:
    names = list(frame.columns)
    return form.pick(name, title, names, None if guess is None else names.index(guess), placeholder="Choose a column")


def list_optional_columns(names: Iterable[str]) -> dict[str, str]:
    """Return the labels of a column selector whose first option, with an empty key, selects no column."""
    return {"": "(none)"} | {name: name for name in names}


def positive_label(form: Form, frame: Frame, name: str, **kind: bool) -> str | None:
    classes, at = classes_of(frame, name)[0], list(frame.columns).index(name)
    return form.pick(
        f"positive_{at}", "Positive label", classes.labels, classes.guess(**kind), placeholder="Choose one"
    )


def _roles(form: Form, frame: Frame) -> Roles:
    names = list(frame.columns)
    first, second, third, fourth, fifth = st.columns([4, 5, 4, 5, 4])
    with first:
        target = column(form, "target", "Target", frame, target_column(frame))
    if target is None:
        raise Problem("Choose the target: the column that holds the outcome.")
    others = [name for name in names if name != target]
    splitter = typed = None
    with fourth:
        how = form.pick("split_by", "Split", _SPLITS)
        if how != "random":
            splitter = form.pick("splitter", f"{how.capitalize()} column", others, None)
    with second:
        sampled = form.pick("sampled", "Is it already downsampled?", _SAMPLED)
        if sampled != "no":
            title = "Share kept (β)" if sampled == "kept" else "True rate, as a share"
            typed = form.figure(sampled, title, width="stretch", placeholder="such as 0.01")
    with third:
        positive = positive_label(form, frame, target, sampled=sampled != "no")

    with fifth:
        numeric_names = [name for name in others if frame.columns[name].kind == "number" and name != splitter]
        weight = form.pick("weight", "Weight column", list_optional_columns(numeric_names), help=WEIGHT_HELP) or None

    possible = [name for name in others if name not in (splitter, weight)]
    usual = [name for name in possible if not screening.objection(name, frame.columns[name])]
    features = form.several(f"features_{names.index(target)}_{hash(frame.hints)}", "Features", possible, usual)
    privacy = LevelPrivacy(frame)
    numbered = [name for name in usual if name in features and privacy.is_numbered(name)]
    listed = form.several("listed", "List the levels of", numbered, help=_LISTED_HELP) if numbered else []
    if how != "random" and splitter is None:
        raise Problem(f"Choose the {how} column.")
    share = None if sampled == "no" else widgets.settled(typed, "Say how the table was downsampled.")
    return Roles(
        target,
        positive,
        drop=tuple(name for name in usual if name not in features),
        keep=tuple(name for name in features if name not in usual or name in listed),
        time=splitter if how == "time" else None,
        group=splitter if how == "group" else None,
        kept=share if sampled == "kept" else None,
        true_rate=share if sampled == "true_rate" else None,
        weight=weight,
    )
