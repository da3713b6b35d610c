"""What earlier releases handed out. Every expected value was printed by their code, by default at commit d2048e8."""

import pickle
import re
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier

import ndsviz
from ndsviz.studies import drift

BUILT_IN = """
from ndsviz import Settings
from ndsviz.studies import experiment

settings = Settings.of(data='clicks', ratio=10, strategy='reweight')
print(experiment.run(settings).verdict)
print(experiment.measure(settings, settings.strategy))
"""
UPLOADED = """
import sys
from pathlib import Path

from ndsviz import Settings
from ndsviz.data.table import Roles, Table
from ndsviz.files.hints import Hints
from ndsviz.files.reading import read_path
from ndsviz.studies import experiment

frame = read_path(Path(sys.argv[1]), Hints(text=('n',)))
table = Table(frame, Roles(target='churn', positive='yes'))
settings = Settings.of(table, ratio=3)
print(experiment.run(settings).verdict)
print(experiment.measure(settings, settings.strategy))
"""


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_its_pickles_predict_the_same():
    # DownsampledClassifier(LogisticRegression(), ratio=2) on one feature, with the labels "fraud" and "ok".
    models = pickle.loads(Path(__file__).with_name("released.pickle").read_bytes())
    expected = {
        "prior": [0.04370578117965893, 0.19834923938533508, 0.5725585692775894],
        "platt": [0.03886750887518838, 0.17612441947448582, 0.5305359291688649],
        "isotonic": [0.007874015748031496, 0.14052525841677196, 0.5549673660126541],
    }
    for key, fraud in expected.items():
        assert models[key].predict_proba([[-1], [0.5], [2]])[:, 0] == approx(fraud, abs=1e-14)
        assert models[key].predict([[-1], [2]]).tolist() == ["ok", "fraud"]
        assert models[key].strategy_ == clone(models[key]).strategy == key
    assert models["unfitted"].fit([[0], [1], [2], [3]], [0, 0, 0, 1]).strategy_ == "prior"


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_pickles_of_the_second_format_predict_the_same():
    # Each is a model fitted at commit d5c75dd, with what it predicted there.
    models = pickle.loads(Path(__file__).with_name("released_2.pickle").read_bytes())
    assert len(models) == 6
    for model, expected in models.values():
        assert model.predict_proba([[-1], [0.5], [2]]) == approx(np.array(expected), abs=1e-14)
        assert clone(model).get_params()["kept"] == 1 and "score_corrected" in model.correction_code()["DuckDB"]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_pickles_of_the_third_format_predict_the_same():
    # Each is a pipeline of an Encoder and a DownsampledClassifier fitted at commit 4e029ae, with its predictions.
    pipelines = pickle.loads(Path(__file__).with_name("released_3.pickle").read_bytes())
    days = pd.to_datetime(["2024-01-05", "2024-06-01", "2025-01-01"])
    new_rows = pd.DataFrame({"x": [-1, 0.5, 2], "kind": ["a", "b", "z"], "day": days})
    assert len(pipelines) == 4
    for pipeline, expected in pipelines.values():
        assert pipeline.predict_proba(new_rows) == approx(np.array(expected), abs=1e-12)
        assert "score_corrected" in pipeline[-1].correction_code()["DuckDB"]


@pytest.mark.parametrize(
    ("script", "verdict", "log_loss"),
    [
        (BUILT_IN, "predicts 10.3% where the truth is 1.45%: 7.2× too high. Corrected: 1.31%.", 0.07047156688),
        (UPLOADED, "predicts 23.7% where the truth is 10.3%: 2.3× too high. Corrected: 10.9%.", 0.29975431001),
    ],
    ids=["built-in", "uploaded"],
)
def test_its_scripts_print_the_same(script, verdict, log_loss, tmp_path, monkeypatch, capsys):
    random, path = np.random.default_rng(0), tmp_path / "table.csv"
    x = random.normal(size=3_000).round(3)
    churn = np.where(random.random(3_000) < 1 / (1 + np.exp(2.5 - x)), "yes", "no")
    path.write_text("x;n;churn\n" + "".join(f"{x[at]};{at % 7};{churn[at]}\n" for at in range(3_000)))
    monkeypatch.setattr(sys, "argv", ["script.py", str(path)])
    exec(script, {})
    first, second = capsys.readouterr().out.splitlines()
    assert first == f"Uncorrected, the model {verdict}"
    assert float(re.search(r"log_loss=([\d.]+)", second)[1]) == approx(log_loss, abs=1e-7)


def test_the_python_of_its_reference_page(scores):
    assert ndsviz.correct(0.5, kept=0.2, positive_weight=1) == approx(1 / 6)
    model = ndsviz.DownsampledClassifier(HistGradientBoostingClassifier(), ratio=20, strategy="platt", random_state=0)
    p = model.fit(scores[["score"]], scores.label).predict_proba(scores[["score"]])
    assert p[:, 1].mean() == approx(scores.label.mean(), rel=0.05)
    with joblib.parallel_config("loky", n_jobs=2):
        table = drift.run(ndsviz.Settings.of(data="clicks"), ["none", "reweight"], repeats=2).table()
    assert len(table) == 32 and {"strategy", "ratio", "repeat", "beta", "coefficient: signal"} < set(table)
    assert table.intercept.mean() == approx(-2.4012355874, abs=1e-5)
