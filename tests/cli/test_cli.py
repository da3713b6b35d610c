import subprocess
import sys

import pytest
from pytest import approx


def test_json_has_the_public_names(command):
    result = command("run", "--json")
    assert (result["rows"], result["positives"], len(result["features"])) == (100_000, 10_377, 5)
    assert (result["beta"], result["true_rate"]) == approx((0.115325, 0.10525), abs=1e-6)
    prior = result["strategies"]["prior"]
    assert {"log_loss", "brier", "auc", "calibration_intercept", "calibration_slope", "intercept"} <= prior.keys()
    assert (prior["verdict"], list(prior["coefficients"])) == ("on-target", result["features"])
    assert (prior["faults"], result["strategies"]["none"]["faults"][0]) == ([], "level")
    assert len(result["strategies"]) == 10


def test_the_table_marks_heuristics_and_mistakes(command):
    text = command("run", "--data=risk", "--recommend")
    assert "rough-beta (mistake)" in text and "log-reweight (heuristic)" in text and "Not this far" in text


def test_trees_have_no_coefficients(command):
    result = command("run", "--rows=2500", "--model=forest", "--positive_weight=2", "--json")["strategies"]
    assert "fixed-intercept" not in result and "coefficients" not in result["prior"]


def test_a_file(command, customers, tmp_path):
    customers.to_csv(tmp_path / "t.csv", index=False)
    result = command("run", "--data", tmp_path / "t.csv", "--target=CHURN", "--positive=Yes", "--drop=city", "--json")
    assert (result["rows"], result["positives"]) == (2000, (customers.churn == "yes").sum())
    assert result["features"] == ["amount", "share", "joined"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["run", "--ratio=0"], "ratio must be"),
        (["run", "--data=gausian"], "neither a file nor"),
        (["run", "--data=."], "directory"),
        (["run", "--target=y"], "need a file"),
        (["run", "--data=health", "--rows=500"], "--rows would have no effect"),
        (["correct", "missing.csv", "--score=p", "--kept=0.5", "-o", "out.csv"], "No such file"),
        (["correct", "missing.csv", "--score=p", "--kept=20", "-o", "out.csv"], "at most 1"),
        (["correct", "missing.csv", "--score=p", "-o", "out.csv"], "Say how"),
        (["report", "-o", "no/such/folder.html"], "folder that exists"),
    ],
)
def test_bad_input_is_a_message(command, words, message):
    assert message in command(*words, fails=True)


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import ndsviz", "numpy"),
        ("import ndsviz; ndsviz.correct(0.5)", "scipy pandas"),
        ("from ndsviz.cli import main; main(['--help'])", "numpy"),
        ("from ndsviz.cli import main; main(['run', '--help'])", "pandas"),
        ("from ndsviz.cli import main; main(['correct', '--help'])", "scipy pandas"),
    ],
)
def test_nothing_heavy_is_loaded_without_need(code, unwanted):
    listed = f"import atexit, sys; atexit.register(lambda: print(*sys.modules)); {code}"
    loaded = subprocess.run([sys.executable, "-c", listed], capture_output=True, encoding="utf-8", check=True).stdout
    assert not {"streamlit", "sklearn", "plotly", *unwanted.split()} & set(loaded.splitlines()[-1].split())
