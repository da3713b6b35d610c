"""Every public call and command ends in finite numbers or a `Problem` on small, odd tables.

NDSVIZ_TEST_SEEDS="FIRST:STOP" runs other seeds.
"""

import json
import math
import os
import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from odd_tables import make_odd_table
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import ndsviz
from ndsviz.app import exploring
from ndsviz.cli import main
from ndsviz.errors import Problem
from ndsviz.present import site
from ndsviz.present.choices import Choices
from ndsviz.present.pages import PAGES

SEEDS = range(*map(int, os.environ.get("NDSVIZ_TEST_SEEDS", "0:36").split(":")))
NON_FINITE_WORD = re.compile(r"\b(nan|inf|NaN|Infinity)\b")

pytestmark = [
    pytest.mark.filterwarnings("ignore::ndsviz.errors.CalibrationWarning"),
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning"),
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.FitFailedWarning"),
]


def make_model(seed):
    models = [
        LogisticRegression(),
        ndsviz.LogisticModel(),
        DecisionTreeClassifier(random_state=0),
        ndsviz.LogisticModel(penalty="l1"),
        LGBMClassifier(n_estimators=5, min_child_samples=5, is_unbalance=True, n_jobs=1, verbose=-1),
    ]
    return models[np.random.default_rng([seed, 1]).integers(len(models))]


def assert_finite(value):
    """Assert that no number in nested dicts and lists is NaN or infinite, and that no sentence quotes one."""
    if isinstance(value, dict):
        assert_finite(list(value.values()))
    elif isinstance(value, list | tuple):
        for item in value:
            assert_finite(item)
    elif isinstance(value, float):
        assert math.isfinite(value)
    elif isinstance(value, str):
        assert not NON_FINITE_WORD.search(value), value


def assert_probabilities(proba):
    assert ((proba >= 0) & (proba <= 1)).all()


def assert_finite_result(result):
    assert result.finding
    assert_finite(result.to_dict())
    assert_finite_html(result.to_html())


def assert_finite_html(document):
    assert_finite(re.sub(r"<(script|style|pre).*?</\1>", "", document, flags=re.DOTALL))


def run_command(capsys, *arguments):
    """Return the standard output, or None if the command refused its input with a message."""
    status = main([str(argument) for argument in arguments])
    output, error_output = capsys.readouterr()
    if status == 2:
        assert "ndsviz: " in error_output
        return None
    assert status == 0 or (arguments[0] == "audit" and status == 1)
    assert_finite(json.loads(output) if "--json" in arguments else output)
    return output


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("strategy", ["auto", "prior", "reweight", "platt", "isotonic", "em"])
def test_downsampled_classifier(seed, strategy):
    table = make_odd_table(seed)
    rng = np.random.default_rng([seed, 2])
    model = ndsviz.DownsampledClassifier(
        make_model(seed),
        strategy=strategy,
        ratio=["balanced", 1, 3, 20][rng.integers(4)],
        sampler=str(rng.choice(["undersample", "undersample", "hard", "uniform", "groups", "oversample", "smote"])),
        kept=table.kept,
        positive=1,
        random_state=seed,
    )
    with suppress(Problem):
        model.fit(table.numeric_features, table.y, **table.role_values)
        assert_probabilities(model.predict_proba(table.numeric_features))
        assert_finite(model.correction_code()["DuckDB"].replace("'NaN'", ""))


@pytest.mark.parametrize("seed", SEEDS)
def test_encoder_logistic_model_and_formula(seed):
    table = make_odd_table(seed)
    assert_probabilities(ndsviz.correct(table.scores, kept=table.kept))
    categories = list(table.features.columns.intersection(["kind"]))
    encoded = ndsviz.Encoder(list(table.features), categories).fit_transform(table.features)
    for penalty in ("l2", "l1", "none"):
        with suppress(Problem):
            model = ndsviz.LogisticModel(penalty).fit(encoded, table.y, table.role_values.get("sample_weight"))
            assert_probabilities(model.predict_proba(encoded))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("study_name", ["compare", "tune", "drift"])
def test_studies(seed, study_name):
    table = make_odd_table(seed)
    study = getattr(ndsviz, study_name)
    options = {"kept": table.kept, "positive": 1, "random_state": seed} | table.role_values
    try:
        result = study(make_model(seed), table.numeric_features, table.y, **options)
    except Problem:
        return
    assert_finite_result(result)
    if study_name != "drift":
        variables = {"estimator": make_model(seed), "X": table.numeric_features, "y": table.y} | table.role_values
        exec(result.code, variables)
        assert_probabilities(variables["model"].predict_proba(table.numeric_features))


@pytest.mark.parametrize("seed", SEEDS)
def test_audit(seed):
    table = make_odd_table(seed)
    roles = {role: values for role, values in table.role_values.items() if role != "time"}
    with suppress(Problem):
        result = ndsviz.audit(table.y, table.scores, kept=table.kept, by=table.features, positive=1, **roles)
        assert_finite_result(result)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("command_name", ["run", "tune", "drift", "report"])
def test_training_commands(seed, command_name, tmp_path, capsys):
    table = make_odd_table(seed)
    path = tmp_path / "table.csv"
    table.frame.to_csv(path, index=False)
    assert ndsviz.read_table(path).shape == table.frame.shape
    flags = [f"--data={path}", *table.get_role_flags()]
    if command_name == "report":
        if run_command(capsys, "report", *flags, "--repeats=2", "-o", tmp_path / "report.html"):
            assert_finite_html((tmp_path / "report.html").read_text("utf-8"))
        return
    if command_name == "run":
        flags.append("--recommend")
    if seed % 2:
        flags.append("--json")
    run_command(capsys, command_name, *flags)


@pytest.mark.parametrize("seed", SEEDS)
def test_score_commands(seed, tmp_path, capsys):
    table = make_odd_table(seed)
    path = tmp_path / "scores.csv"
    table.frame.assign(p=table.scores).to_csv(path, index=False)
    flags = [path, "--score=p", "--label=y", f"--kept={table.kept}"]
    flags += [flag for flag in table.get_role_flags() if flag.startswith(("--weight", "--group", "--positive"))]
    run_command(capsys, "audit", *flags, "--json")
    for strategy in ("auto", "platt", "isotonic", "segment"):
        output_path = tmp_path / f"{strategy}.csv"
        if run_command(capsys, "correct", *flags, f"--strategy={strategy}", "-o", output_path) is not None:
            assert_probabilities(pd.read_csv(output_path)["p_corrected"])


@pytest.mark.parametrize("seed", SEEDS[::5])
def test_pages_of_explore(seed, monkeypatch):
    monkeypatch.setattr(exploring, "Dashboard", lambda table, classifier, *_: ndsviz.Settings.of(table, classifier))
    table = make_odd_table(seed)
    roles = {role: role for role in table.role_values}
    with suppress(Problem):
        settings = ndsviz.explore(
            table.frame, "y", model=make_model(seed), kept=table.kept, positive=1, open_browser=False, **roles
        )
        for page in PAGES.values():
            assert_finite(page.frame(Choices.of(settings)).get("answer"))


def test_site_call(tmp_path, monkeypatch):
    monkeypatch.setattr(site, "_STRIDES", (8,))
    table = make_odd_table(SEEDS[1])
    roles = {role: role for role in table.role_values}
    with suppress(Problem):
        index_path = ndsviz.site(table.frame, "y", tmp_path, kept=table.kept, positive=1, **roles)
        assert_finite_html(index_path.read_text("utf-8"))


def test_site_command(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(site, "_STRIDES", (8,))
    table = make_odd_table(SEEDS[5])
    path = tmp_path / "table.csv"
    table.frame.to_csv(path, index=False)
    if run_command(capsys, "site", f"--data={path}", *table.get_role_flags(), "--repeats=2", "-o", tmp_path / "site"):
        assert_finite_html((tmp_path / "site" / "index.html").read_text("utf-8"))


def test_most_tables_give_a_result(tmp_path, capsys):
    """The other tests accept a refusal, and would also pass if every table were refused."""
    path = tmp_path / "table.csv"
    result_count = 0
    for seed in SEEDS:
        table = make_odd_table(seed)
        table.frame.to_csv(path, index=False)
        result_count += run_command(capsys, "run", f"--data={path}", *table.get_role_flags(), "--json") is not None
    assert result_count >= 0.8 * len(SEEDS)


def test_almost_singular_fit_gets_no_standard_errors():
    table = make_odd_table(158)
    result = ndsviz.drift(
        ndsviz.LogisticModel(), table.numeric_features, table.y, positive=1, random_state=158, **table.role_values
    )
    assert_finite_result(result)
    assert "almost singular" in " ".join(result.to_dict()["coefficients_left_out"])
