"""A corrected column is never corrected again, but can be audited and repaired."""

import pandas as pd
import pytest
from app_driver import enter, send, sound, visit, words
from pytest import approx

import ndsviz
from ndsviz.errors import Problem
from ndsviz.present.formulas import Fix
from ndsviz.scores.recipe import Recipe


@pytest.fixture
def corrected_table(scores):
    return pd.DataFrame({"label": scores.label, "beta": 0.1, "P_Corrected": ndsviz.correct(scores.score, kept=0.1)})


@pytest.fixture
def input_path(corrected_table, tmp_path):
    corrected_table.to_csv(tmp_path / "in.csv", index=False)
    return tmp_path / "in.csv"


@pytest.mark.parametrize("score", ["P_Corrected", "p corrected", "last", "3"])
@pytest.mark.parametrize(
    "flags", ["--kept 0.1", "--positive-weight 5", "--kept-column beta", "--estimate", "--one-in 10 --label label"]
)
def test_command_refuses(command, input_path, score, flags):
    output_path = input_path.with_name("out.csv")
    assert "twice" in command("correct", input_path, "--score", score, *flags.split(), "-o", output_path, fails=True)
    assert not output_path.exists()


def test_audit_refuses_only_a_further_correction(command, input_path, corrected_table):
    arguments = ["audit", input_path, "--score", "last", "--label", "label"]
    assert "No fault found" in command(*arguments)
    assert "twice" in command(*arguments, "--kept", 0.1, fails=True)
    assert not ndsviz.audit(corrected_table.label, corrected_table.P_Corrected).faults
    with pytest.raises(Problem, match="twice"):
        ndsviz.audit(corrected_table.label, corrected_table.P_Corrected, kept=0.1)


@pytest.mark.parametrize("flags", ["--strategy platt", "--estimate"])
def test_fit_to_labels_is_allowed(command, input_path, flags):
    output_path = input_path.with_name("out.csv")
    command("correct", input_path, "--score", "last", "--label", "label", *flags.split(), "-o", output_path)
    output = pd.read_csv(output_path)
    assert output.P_Corrected_corrected.mean() == approx(output.label.mean(), rel=0.02)


def test_no_code_is_generated():
    with pytest.raises(Problem, match="twice"):
        Fix.of(Recipe("p_corrected", 0.1))


@pytest.mark.parametrize("columns", [["P_Corrected"], ["P_Corrected", "label"]], ids=["unlabelled", "labelled"])
def test_page_refuses(corrected_table, columns):
    app = enter(send(visit("scores"), corrected_table[columns]), "Score column", "P_Corrected")
    app = enter(app, "Share kept", 0.1)
    assert "twice" in app.warning[0].value
    assert not app.code
    assert "twice" not in words(sound(enter(app, "Share kept", 1)))
