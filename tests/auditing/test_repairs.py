"""Repairs against scikit-learn's fits, and on the segment that prompted them."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import ndsviz
from ndsviz.auditing import repairs
from ndsviz.engine.rows import Outcomes


def drawn(rows, seed=0, shifts=(0.0,), shares=None):
    random = np.random.default_rng(seed)
    logits, codes = random.normal(-3, 1.2, rows), random.choice(len(shifts), rows, p=shares)
    return logits, codes, random.random(rows) < expit(logits + np.array(shifts)[codes])


def by_segment(logits, y, codes, singled=()):
    return repairs.by_segment(logits, Outcomes.of(y), 30, codes, np.isin(np.arange(codes.max() + 1), singled))


@pytest.mark.parametrize("rows", [20_000, 250_000])
def test_platt_and_isotonic(rows):
    logits, _, y = drawn(rows)
    scores, grid = 2 * logits + 3, np.linspace(-6, 1, 30)
    # scikit-learn's fits. They differ by Platt's targets, which stop just short of 0 and 1.
    line = LogisticRegression(C=np.inf, tol=1e-8).fit(scores[:, None], y)
    steps = IsotonicRegression().fit(expit(scores), y)
    assert repairs.whole("platt", scores, Outcomes.of(y), 30)(grid) == approx(
        line.decision_function(grid[:, None]), abs=5e-3
    )
    assert expit(repairs.whole("isotonic", scores, Outcomes.of(y), 30)(grid)) == approx(
        steps.predict(expit(grid)), abs=2e-3
    )


@pytest.mark.parametrize("rows", [40_000, 250_000])
def test_shifts_of_large_segments_are_those_of_a_logistic_fit(rows):
    logits, codes, y = drawn(rows, shifts=(0, 1, -1))
    design = np.c_[logits, np.eye(3)[codes]]
    # scikit-learn, with an intercept for each segment
    expected = LogisticRegression(C=np.inf, fit_intercept=False, tol=1e-8).fit(design, y).decision_function(design)
    assert by_segment(logits, y, codes)(logits, codes) == approx(expected, abs=0.02)


def test_small_segments_shrink_and_the_smallest_get_no_shift():
    shifts, shares = (0, 0.3, -0.3, 0.1, 1.5, 1.5), (0.25, 0.25, 0.25, 0.2465, 0.003, 0.0005)
    logits, codes, y = drawn(40_000, shifts=shifts, shares=shares)
    repair = by_segment(logits, y, codes)
    # Left to itself, a segment's mean prediction would equal its rate.
    small = codes == 4
    before, after = (expit(each[small]).mean() for each in (repair.curves[0](logits), repair(logits, codes)))
    assert 1.1 * before < after < 0.9 * y[small].mean()
    assert list(repair.shifts[5:]) == [0]


def test_segments_that_do_not_differ_get_next_to_no_shift():
    logits, codes, y = drawn(40_000, shifts=[0] * 50)
    assert np.abs(by_segment(logits, y, codes).shifts).max() < 0.1


@pytest.mark.parametrize("shares", [(0.97, 0.03), (0.03, 0.97)])
def test_a_segment_that_is_singled_out_gets_the_shift_of_its_own_rows(shares):
    logits, codes, y = drawn(40_000, shifts=(0, 0.8), shares=shares)
    design = np.c_[logits, codes]
    # scikit-learn, with an indicator for that segment
    expected = LogisticRegression(C=np.inf, tol=1e-8).fit(design, y).decision_function(design)
    assert by_segment(logits, y, codes, [1])(logits, codes) == approx(expected, abs=0.005)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("shift", [0.9, -1.2])
def test_one_bad_country_in_forty_is_mended_and_shown_before_and_after(seed, shift):
    logits, codes, y = drawn(80_000, seed, (shift, *[0] * 39))
    df = pd.DataFrame({"country": np.char.add("c", codes.astype(str)), "score": expit(logits)})
    result, bad = ndsviz.audit(y, df.score, by=df[["country"]]), codes == 0
    exec(result.code["Python"], {"df": df})
    assert df.score_corrected[bad].mean() / y[bad].mean() == approx(1, abs=0.02)
    before = df.score[bad].mean() / y[bad].mean()
    assert f"prediction ÷ truth goes from {before:.2f} to " in repr(result) and "no fault is left" in repr(result)


def test_rows_of_no_listed_segment_get_the_line_of_the_typical_row():
    logits, codes, y = drawn(20_000, shifts=(0, 5, 5), shares=(0.998, 0.001, 0.001))
    repair = by_segment(logits, y, codes, singled=[0])
    assert repair(logits, np.full(len(y), 2)) == approx(logits, abs=0.3)


def test_a_file_unlike_the_labelled_one_gets_a_warning(tmp_path, command):
    logits, codes, y = drawn(20_000, shifts=(1, 0, 0))
    table = pd.DataFrame({"p": expit(logits), "y": y, "country": np.array(["BR", "DE", "FR"])[codes]})
    table.to_csv(labelled := tmp_path / "labelled.csv", index=False)
    flags = "--score=p", "--label=y", "--strategy=segment", "--fit-on", labelled, "-o", tmp_path / "out.csv"
    changes = {"spelled alike": {"country": "Brazil"}, "same model's raw scores": {"p": table.p / 10}, "": {}}
    for warning, change in changes.items():
        table.assign(**change).to_csv(tmp_path / "new.csv", index=False)
        text = command("correct", tmp_path / "new.csv", *flags)
        assert warning in text and text.count("Warning") == bool(warning)


def test_a_repair_that_leaves_the_segment_off_is_not_said_to_leave_no_fault(tmp_path, command):
    logits, codes, y = drawn(20_000, shifts=(0.9, *[0] * 19))
    pd.DataFrame({"p": expit(logits), "y": y, "shop": codes}).to_csv(path := tmp_path / "in.csv", index=False)
    text = command("correct", path, "--score=p", "--label=y", "--strategy=platt", "-o", tmp_path / "out.csv")
    assert "where “shop” is “0”" in text and "still fails the segment check" in text


@pytest.mark.parametrize("strategy", ["platt", "isotonic", "segment"])
@pytest.mark.parametrize("scale", ["logit", "probability"])
def test_large_log_odds_keep_their_order(tmp_path, command, strategy, scale):
    logits, codes, y = drawn(10_000, shifts=(0, 0))
    scores = 50 * (logits + 3) if scale == "logit" else expit(30 * logits.clip(max=0.5))
    pd.DataFrame({"p": scores, "y": y, "kind": codes}).to_parquet(path := tmp_path / "in.parquet")
    flags = "--score=p", "--label=y", "--scale", scale, "--strategy", strategy
    command("correct", path, *flags, "-o", out := tmp_path / "out.parquet")
    # scikit-learn's AUC. Isotonic steps tie rows in the order that suits these labels, and so gain a little.
    change = roc_auc_score(y, pd.read_parquet(out).p_corrected) - roc_auc_score(y, scores)
    assert -1e-6 < change < (0.01 if strategy == "isotonic" else 1e-6)
