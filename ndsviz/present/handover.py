"""The recipe that a study measured, as Python that trains by it."""

from typing import Any

from ndsviz.data.dataset import Dataset
from ndsviz.data.description import Description
from ndsviz.data.table import Table
from ndsviz.engine.logistic import Logistic
from ndsviz.engine.models import Trees
from ndsviz.engine.pipeline import Plan
from ndsviz.files.loading import settled_keywords
from ndsviz.options import non_defaults
from ndsviz.studies.setup import Setup
from ndsviz.words import quoted

_LINE = 100  # characters, past which a call gets a line for each argument


def python(setup: Setup, plan: Plan) -> str:
    """It runs where `X`, `y`, a user's own `estimator` and any arrays that the study was given are defined."""
    data, learner = setup.dataset(), setup.learner
    rows, imports, lines = data.description, ["import ndsviz"], []
    if file := file_of(setup):
        lines.append("# X and y are the file's rows that have a label. Read it, and later new rows, as the study did:")
        lines += [f"#   {line}" for line in _loading(file, data.categories).splitlines()]
    elif rows.target is not None:
        lines.append(f"# X is a data frame of the rows that have a label, and y its column {quoted(rows.target)}.")
    if isinstance(learner, Trees):
        model = learner.make()
        imports.append(f"from sklearn.{model.__module__.split('.')[1]} import {type(model).__name__}")
        lines.append(f"estimator = {model!r}")
    elif isinstance(learner, Logistic) and not setup.own_model:
        lines.append(_call("estimator = ndsviz.LogisticModel", **non_defaults(learner)))
    recipe = recipe_of(plan, rows) | {"random_state": setup.seed}
    lines.append(_call("model = ndsviz.DownsampledClassifier", "estimator", **recipe))

    features, step = "X", ""
    if data.encoded:
        imports.append("from sklearn.pipeline import make_pipeline")
        encoder: dict[str, Any] = {"columns": list(data.columns), "categories": list(data.categories)}
        encoder["fold_case"] = bool(file and data.categories)
        encoder["dense"] = isinstance(learner, Trees) and learner.dense
        lines.append(_call("encoder = ndsviz.Encoder", **{name: each for name, each in encoder.items() if each}))
        lines.append("model = make_pipeline(encoder, model)")
        step = "downsampledclassifier__"
    elif rows.target is not None:
        lines += ["# The model predicts from these same columns.", f"features = {_selection(data)}"]
        features = "features"
    roles = [f"{step}{role}={_role(role, given, rows)}" for role, given in rows.given.items()]
    params = ["**params"] if has_params(setup) else []
    lines.append(_call("model.fit", features, "y", *roles, *params))
    if rows.positive is not None:
        column = f"list(model.classes_).index({'model[-1]' if data.encoded else 'model'}.positive_label_)"
        lines += [f"# The probability of {rows.positive!r} is:", f"# model.predict_proba({features})[:, {column}]"]
    return "\n".join([*imports, "", *lines])


def file_of(setup: Setup) -> Table | None:
    """The study's table, if it was read from a file and not given as a data frame."""
    return setup.table if isinstance(setup.table, Table) and setup.table.frame.hints else None


def _loading(table: Table, categories: tuple[str, ...]) -> str:
    used = [*table.features, table.target, *table.description.given.values()]
    keywords = settled_keywords(table.frame, used, categories)
    y = f"X[{table.target!r}]"
    labelled = f"{y}.isin({table.classes!r})"
    if isinstance(table.classes[0], str):  # a later file may spell them otherwise
        labelled = f"{y}.str.casefold().isin({[each.casefold() for each in table.classes]!r})"
    return "\n".join([_call("X = ndsviz.read_table", "path", **keywords), f"X = X[{labelled}]", f"y = {y}"])


def recipe_of(plan: Plan, rows: Description) -> dict[str, Any]:
    """The arguments of `DownsampledClassifier`."""
    every = plan._asdict() | {"kept": float(rows.kept), "positive": rows.positive}
    usual = {"positive_weight": 1, "kept": 1, "positive": None}
    return {name: value for name, value in every.items() if value != usual.get(name)}


def has_params(setup: Setup) -> bool:
    """Whether the study gave the model fit parameters of the user's, which their code must pass too."""
    return bool(getattr(setup.learner, "params", None))


def _call(start: str, *written: str, **values: Any) -> str:
    arguments = [*written, *(f"{name}={value!r}" for name, value in values.items())]
    line = f"{start}({', '.join(arguments)})"
    return line if len(line) <= _LINE else "".join([f"{start}(\n", *(f"    {each},\n" for each in arguments), ")"])


def _role(role: str, given: Any, rows: Description) -> str:
    if not isinstance(given, str):
        return role
    return repr(given) if rows.target is None else f"X[{given!r}]"


def _selection(data: Dataset) -> str:
    """The columns of a table as the user's own model got them."""
    x = data.train.x
    categories = [name for name in x.columns if hasattr(x, "iloc") and x[name].dtype == "category"]
    return f"X[{list(x.columns)!r}]" + (f".astype({dict.fromkeys(categories, 'category')!r})" if categories else "")
