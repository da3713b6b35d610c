"""`ndsviz tune` and `ndsviz drift`."""

import math

import pandas as pd
import pytest
from pytest import approx

from ndsviz import Settings
from ndsviz.studies import advice


def test_tune_gives_the_pages_answer(command, tmp_path):
    result = command("tune", "--rows", 20_000, "--tolerance", 2, "--json", "-o", tmp_path / "tune.html")
    plan = advice.tune(Settings.of(rows=20_000), 0.02).plan
    assert (result["ratio"], result["sampler"], result["strategy"]) == plan[:3] and plan.ratio > 1
    chosen = pd.DataFrame(result["table"]).set_index(["ratio", "sampler", "strategy"]).loc[plan[:3]]
    assert chosen.excess_log_loss + chosen.excess_margin <= 0.02
    assert result["finding"] in (tmp_path / "tune.html").read_text(encoding="utf-8")
    assert result["code"] in command("tune", "--rows", 20_000, "--tolerance", 2)


def test_drift_follows_the_identity(command):
    result = command("drift", "--data", "clicks", "--ratios", "1,100", "--repeats", 10, "--json")
    means = pd.DataFrame(result["table"]).groupby(["strategy", "ratio"]).mean()
    # Dal Pozzolo 2015: keeping 1 negative in 100 adds ln 100 to the intercept. The signal is ln 11 by construction.
    assert means.intercept["none", 100] - means.intercept["prior", 100] == approx(math.log(100), abs=0.01)
    assert means["coefficient: signal"].tolist() == approx([math.log(11)] * 4, abs=0.3)


@pytest.mark.parametrize("name", ["tune", "drift"])
def test_on_a_file_with_trees(command, customers, tmp_path, name):
    customers.to_csv(path := tmp_path / "customers.csv", index=False)
    words = name, "--data", path, "--target", "churn", "--model", "tree", "--depth", 2
    result = command(*words, "--json")
    assert result["table"] and result["finding"] in " ".join(command(*words).split())


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("tune", "--tolerance", "-1"), "tolerance must be"),
        (("drift", "--repeats", "0"), "repeats must be"),
        (("drift", "--data", "nowhere.csv"), "neither a file nor"),
    ],
)
def test_bad_input(command, words, message):
    assert message in command(*words, fails=True)
