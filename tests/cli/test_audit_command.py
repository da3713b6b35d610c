"""`ndsviz audit` as a gate, and `ndsviz correct` with the repair that it recommends."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit, logit

import ndsviz
from ndsviz.cli import main

FLAGS = "--score=score", "--label=label", "--kept=0.1"


@pytest.fixture
def uneven(scores):
    """In one country of four, the scores' odds are 0.4 of what they should be."""
    country = np.resize(["DE", "FR", "BR", "IN"], len(scores))
    return scores.assign(country=country, score=expit(logit(scores.score) + np.log(0.4) * (country == "BR")))


@pytest.fixture
def audit(tmp_path, capsys, monkeypatch):
    def run(table, *more):
        table.to_csv("in.csv", index=False)
        return main(["audit", "in.csv", *FLAGS, *more]), "".join(capsys.readouterr())

    monkeypatch.chdir(tmp_path)
    return run


def test_the_exit_status_gates_and_nothing_is_written_unless_asked(audit, scores, uneven, tmp_path):
    status, text = audit(scores, "--json")
    assert (status, json.loads(text)["faults"], json.loads(text)["worst_segment"]) == (0, [], None)
    status, text = audit(uneven)
    assert status == 1 and text.startswith("Where “country” is “BR”") and "--strategy segment" in text
    assert audit(scores, "--by=country")[0] == audit(scores.assign(label=0))[0] == audit(scores, "--by=label")[0] == 2
    assert [each.name for each in tmp_path.iterdir()] == ["in.csv"]
    assert audit(uneven, "-o", "report.html", "--miss-cost=777")[0] == 1
    body = (tmp_path / "report.html").read_text(encoding="utf-8").split("<body>")[1]
    assert all(each in body for each in ("By country", "Reliability", "The repair", "777")) and "0012345" not in body


def test_the_command_and_python_agree(audit, uneven):
    found = json.loads(audit(uneven, "--json")[1], parse_constant=pytest.fail)
    result = ndsviz.audit(uneven.label, uneven.score, kept=0.1, by=uneven.country)
    assert (found["finding"], found["faults"]) == (result.finding, result.faults)
    assert found["worst_segment"] == approx(result.worst_segment)
    pd.testing.assert_frame_equal(pd.DataFrame(found["table"]), result.frame())


def test_columns_that_follow_from_the_score_or_the_label_are_no_segments(audit, scores):
    refund, day = scores.label * (np.arange(len(scores)) % 2), np.resize(["01/02/2024", "03/02/2024"], len(scores))
    status, text = audit(scores.assign(refund=refund, other=1 - scores.score, flag=scores.score > 0.5, day=day))
    text = " ".join(text.split())
    assert status == 0 and "“refund” (it gives the outcome away" in text and "“day” (dates such" in text
    assert "“other” and “flag” (it restates the score)" in text


@pytest.mark.filterwarnings("ignore:The default engine")
@pytest.mark.parametrize("kind", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize("strategy", ["platt", "isotonic", "auto"])
def test_a_repair_fitted_on_one_file_corrects_another(tmp_path, command, uneven, kind, strategy):
    uneven.to_parquet(tmp_path / "labelled")
    new = pd.DataFrame({"country": ["BR", " br", "DE", "unseen", None, "BR"], "score": [0.5] * 5 + [None]})
    write, read = (f"{verb}_{'excel' if kind == 'xlsx' else kind}" for verb in ("to", "read"))
    getattr(new, write)(tmp_path / f"in.{kind}", index=False)
    repair = "--strategy", strategy, "--fit-on", tmp_path / "labelled"
    text = command("correct", tmp_path / f"in.{kind}", *FLAGS, *repair, "-o", tmp_path / f"out.{kind}")
    brazil, same, germany, unseen, gap, none = getattr(pd, read)(tmp_path / f"out.{kind}").score_corrected
    assert "On rows that the repair did not see" in text and np.isnan(none) and brazil == same and unseen == gap
    if strategy == "auto":  # a score of a half has odds of 0.1, or in Brazil of 0.25
        assert (brazil, germany) == approx((0.25 / 1.25, 0.1 / 1.1), rel=0.15) and germany == unseen
    else:
        assert brazil == germany == unseen == approx(uneven.label[uneven.score.between(0.45, 0.55)].mean(), rel=0.2)


def test_a_repair_from_the_files_own_labels_corrects_its_unlabelled_rows_too(tmp_path, command, uneven):
    uneven.assign(label=uneven.label.where(uneven.index < 15_000)).to_csv(tmp_path / "in.csv", index=False)
    command("correct", tmp_path / "in.csv", *FLAGS, "--strategy=segment", "-o", tmp_path / "out.csv")
    means = pd.read_csv(tmp_path / "out.csv").groupby("country").score_corrected.mean()
    assert means.to_numpy() == approx(uneven.groupby("country").label.mean().to_numpy(), rel=0.1)


def test_the_plain_formula_imports_neither_scipy_nor_scikit_learn(tmp_path):
    (tmp_path / "in.csv").write_text("id,p\n1,0.5\n")
    code = "import sys; from ndsviz.cli import main; main(); print({'scipy', 'sklearn'} & set(sys.modules))"
    words = "correct", tmp_path / "in.csv", "--score=p", "--kept=0.2", "-o", tmp_path / "out.csv"
    assert subprocess.check_output([sys.executable, "-c", code, *words]).endswith(b"set()\n")


def test_gaps_get_a_shift_of_their_own_and_do_not_pass_it_to_unseen_segments(tmp_path, command, uneven):
    uneven.assign(country=uneven.country.replace("BR", "NULL")).to_csv(tmp_path / "labelled.csv", index=False)
    (tmp_path / "in.csv").write_text("country,score\nNULL,0.5\n,0.5\nDE,0.5\nunseen,0.5\n")
    repair = "--strategy=auto", "--fit-on", tmp_path / "labelled.csv"
    command("correct", tmp_path / "in.csv", *FLAGS, *repair, "-o", tmp_path / "out.csv")
    word, gap, germany, unseen = pd.read_csv(tmp_path / "out.csv").score_corrected
    assert word == gap == approx(0.25 / 1.25, rel=0.15) and germany == unseen


@pytest.mark.parametrize("strategy", ["platt", "isotonic", "segment", "auto"])
@pytest.mark.parametrize("cause", ["raw-match", "other-class", "late-labels"])
def test_no_repair_is_learned_from_labels_that_may_not_be_the_truth(tmp_path, command, scores, cause, strategy):
    day = pd.Timestamp("2024-06-01") + pd.to_timedelta(np.arange(len(scores)) % 20, "D")
    changes = {
        "raw-match": {"score": ndsviz.correct(scores.score, kept=0.1)},
        "other-class": {"score": 1 - scores.score},
        "late-labels": {"label": scores.label * (day.day < 16)},
    }
    scores.assign(day=day, **changes[cause]).to_csv(path := tmp_path / "in.csv", index=False)
    text = command("correct", path, *FLAGS, "--strategy", strategy, "-o", tmp_path / "out.csv", fails=True)
    assert "Do not repair it yet" in text and not (tmp_path / "out.csv").exists()


def test_groups_weights_counts_and_the_true_rate_are_those_of_python(audit, uneven):
    random = np.random.default_rng(0)
    table = uneven.assign(
        account=uneven.index // 4, w=random.uniform(1, 3, len(uneven)), n=random.integers(4, size=len(uneven))
    )
    flags = {"--group=account": "groups", "--weight=w": "sample_weight", "--count=n": "counts"}
    plain = json.loads(audit(table, "--by=country", "--json")[1])
    for chosen in [[each] for each in flags] + [list(flags)]:
        saved = table if "--group=account" in chosen else table.drop(columns="account")
        found = json.loads(audit(saved, "--by=country", "--true-rate=0.04", *chosen, "--json")[1])
        arrays = {flags[each]: table[each.partition("=")[2]] for each in chosen}
        result = ndsviz.audit(table.label, table.score, kept=0.1, by=table.country, true_rate=0.04, **arrays)
        pd.testing.assert_frame_equal(pd.DataFrame(found["table"]), result.frame())
        assert found["true_rate"] == approx(0.04) and found["ratio_interval"] != plain["ratio_interval"]


def test_a_report_names_its_file_and_has_the_recommended_code(audit, uneven, tmp_path):
    text = audit(uneven, "-o", "report.html", "--miss-cost=777")[1]
    body = (tmp_path / "report.html").read_text(encoding="utf-8").split("<body>")[1]
    assert "the labels “label”, in “in.csv”" in body and "Python, for a shift for each segment of “country”" in body
    assert "Prediction ÷ truth where “country” is “BR”" in body and "read_table" in body
    assert text == audit(uneven, "--miss-cost=777")[1] != audit(uneven)[1]


@pytest.mark.parametrize(
    "words",
    [
        "audit in.csv --score=score --label=label --trained-rate=0.3",
        "audit in.csv --score=score --label=label --true-rate=0.03 --label-kept=0.1",
        "audit in.csv --score=score --label=label --sheet=one",
        "audit in.parquet --score=score --label=label --separator=tab",
        "audit in.parquet --score=score --label=label --header=0",
        "correct in.csv --score=score --estimate --true-rate=0.1 --trained-rate=0.3 -o out.csv",
        *(
            f"correct in.csv --score=score --kept=0.1 -o out.csv {flag}"
            for flag in ("--positive=1", "--label-kept=same", "--group=id", "--count=id", "--text=id", "--sheet=a")
        ),
        "run --tolerance=3",
        "run --depth=3",
        "run --decimal=auto",
        "tune --model=tree --C=3",
        "drift --penalty=none --C=3",
        "drift --model=tree --overlay=fixed-intercept",
        "report --data=in.csv --trees=5 -o out.html",
    ],
)
def test_no_flag_is_ignored(words, scores, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scores.to_csv("in.csv", index=False)
    scores.to_parquet("in.parquet")
    assert "would have no effect" in command(*words.split(), fails=True)
