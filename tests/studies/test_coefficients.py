"""The coefficients that can be quoted, against statsmodels."""

import io

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import ndsviz
from ndsviz import Settings
from ndsviz.data.table import Roles, Table
from ndsviz.engine.sampling import shuffled_negatives
from ndsviz.files.dataframes import frame_of
from ndsviz.present import odds, summary
from ndsviz.studies import coefficients, drift

pytestmark = pytest.mark.filterwarnings("ignore::statsmodels.tools.sm_exceptions.SpecificationWarning")


def patients(seed=0, rows=3000):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": random.normal(60, 12, rows).round(1),
            "smoker": random.binomial(1, 0.3, rows),
            "ward": random.choice(["a", "b", "c"], rows, p=[0.6, 0.25, 0.15]),
            "clinic": random.integers(0, 60, rows),
        }
    )
    logits = -3 + 0.03 * table.age + 0.647 * table.smoker + 0.4 * (table.ward == "c")
    return table.assign(ill=(random.random(rows) < expit(logits + random.normal(size=60)[table.clinic] / 2)) * 1)


def expected(table, beta, key, groups=False, weight=None):
    x = sm.add_constant(pd.get_dummies(table[["age", "smoker", "ward"]], drop_first=True).astype(float))
    weights = np.where(table.ill == 1, 1, 1 / beta if key == "reweight" else 1) * (1 if weight is None else weight)
    how = {"cov_type": "HC0"} if key == "reweight" or weight is not None else {}
    how = {"cov_type": "cluster", "cov_kwds": {"groups": table.clinic}} if groups else how
    fit = sm.GLM(table.ill, x, sm.families.Binomial(), var_weights=weights).fit(**how)
    return fit.params.to_numpy() + np.r_[np.log(beta) * (key == "prior"), np.zeros(4)], fit.bse.to_numpy()


def study(table, ratios=(), **roles):
    return coefficients.run(Settings.of(Table(frame_of(table), Roles("ill", "1", **roles))), ratios)


@settings(max_examples=12)
@given(st.integers(0, 99), st.sampled_from([1, 0.3, 0.02]), st.booleans(), st.sampled_from([1, 3]))
def test_estimates_and_errors_match_statsmodels(seed, kept, groups, ratio):
    table = patients(seed)
    roles = {"group": "clinic"} if groups else {"drop": ("clinic",)}
    fit = study(table, [ratio], kept=kept, **roles).fits[ratio]
    negatives = shuffled_negatives(table.ill.to_numpy() == 1, 42)
    sample = table.drop(negatives[round(len(negatives) / ratio) :])
    beta = kept * (sample.ill == 0).sum() / len(negatives)
    assert fit.names == ("age", "smoker", "ward = b", "ward = c")
    for key in coefficients.KEYS:
        estimates, errors = expected(sample, beta, key, groups)
        assert (fit.estimates[key], fit.errors[key]) == (approx(estimates, abs=1e-4), approx(errors, abs=1e-4))


def test_weights_get_the_sandwich():
    table = patients().assign(w=np.random.default_rng(1).uniform(0.5, 30, 3000))
    fit = study(table, drop=("clinic",), weight="w").fits[1]
    assert (fit.estimates["prior"], fit.errors["prior"]) == tuple(
        approx(each, abs=1e-4) for each in expected(table, 1, "prior", weight=table.w)
    )


def test_a_case_control_file_with_a_known_prevalence(tmp_path, command):
    table = patients()
    table.to_csv(tmp_path / "t.csv", index=False)
    flags = "--data", tmp_path / "t.csv", "--target", "ill", "--drop", "clinic", "--true-rate", 0.01, "--ratios", "1,2"
    found = pd.DataFrame(command("drift", *flags, "--json")["coefficients"]).query("ratio == 1 and strategy == 'prior'")
    estimates, errors = expected(table, 0.01 / 0.99 * (table.ill == 0).sum() / table.ill.sum(), "prior")
    assert list(found.feature) == ["intercept", "age", "smoker", "ward = b", "ward = c"]
    assert (found.estimate.to_numpy(), found.standard_error.to_numpy()) == (
        approx(estimates, abs=1e-4),
        approx(errors, abs=1e-4),
    )
    low, high = np.exp(estimates[2] + np.array([-1.959964, 1.959964]) * errors[2])
    assert f"{np.exp(estimates[2]):.2f} ({low:.2f} to {high:.2f})" in command("drift", *flags)


@pytest.mark.parametrize("form", [pd.DataFrame.copy, np.asarray, lambda x: sparse.csr_matrix(x.to_numpy())])
def test_a_penalised_model_from_python_gets_the_unpenalised_table(form):
    table = patients()
    x = pd.get_dummies(table[["age", "smoker", "ward"]], drop_first=True).astype(float)
    model = LogisticRegression(C=0.01, solver="newton-cholesky")
    found = ndsviz.drift(model, form(x), table.ill, ratios=[1], repeats=1, positive=1).coefficients[:5]
    assert [each["estimate"] for each in found] == approx(expected(table, 1, "prior")[0], abs=1e-4)


def test_merged_rows_count_as_often_as_they_occur():
    chosen = Settings.of(data="interaction")
    rows = chosen.dataset().train
    fit = sm.Logit(rows.y * 1, sm.add_constant(rows.features(np.arange(len(rows.y))))).fit(disp=0, cov_type="HC0")
    found = coefficients.run(chosen).fits[1]
    assert (found.estimates["reweight"], found.errors["reweight"]) == (
        approx(fit.params, abs=1e-4),
        approx(fit.bse, abs=1e-4),
    )


def test_a_level_with_one_outcome_is_named_and_the_rest_is_the_limit_of_the_fit():
    table = patients()
    table.loc[table.index[table.ill == 0][:25], "ward"] = "z"
    result = study(table, drop=("clinic",))
    assert f"fit to {len(table) - 25:,} rows" in odds.section(result).lead
    assert "Separation: “ward = z” came with one outcome" in odds.section(result).warnings[0]
    assert result.fits[1].estimates["prior"] == approx(expected(table[table.ward != "z"], 1, "prior")[0], abs=1e-4)


@pytest.mark.parametrize("leak", [lambda t: t.ill, lambda t: t.ill * 10 + t.age / 100 - 3])
def test_separation_gets_a_message_and_no_figures(leak):
    section = odds.section(study(patients().assign(leak=leak), drop=("clinic",)))
    assert not section.table and section.warnings[0].startswith("Perfect separation")
    assert "follows from “leak”" in section.warnings[0]


def test_columns_that_others_determine_are_left_out():
    assert coefficients.run(Settings.of(rows=5000)).fits[1].redundant == ("blend 1", "blend 2")


def test_the_csv_has_the_intervals_and_no_formula():
    table = pd.read_csv(io.StringIO(odds.csv(study(patients().rename(columns={"age": "=1+1"}), drop=("clinic",)))))
    assert table.feature[1] == "'=1+1"
    assert np.log(table.high / table.odds_ratio).to_numpy() == approx(1.959964 * table.standard_error.to_numpy())


def test_a_0_1_column_is_never_shown_standardised():
    table = patients()
    numbers, words = (
        Settings.of(Table(frame_of(each), Roles("ill", "1", drop=("clinic",))), penalty="none", ratio=1)
        for each in (table, table.assign(smoker=table.smoker.map({0: "never", 1: "daily"})))
    )
    first, second = (drift.run(each, ["none"], [1, 2], 1) for each in (numbers, words))
    assert first.lines["none"] == approx(second.lines["none"], abs=1e-5) and first.reference == approx(
        second.reference, abs=1e-5
    )
    assert summary.run(numbers)["strategies"]["full"]["coefficients"]["smoker"] == approx(second.reference[2], abs=1e-5)


def test_it_says_which_to_quote_when_the_two_disagree():
    random = np.random.default_rng(0)
    x = random.normal(size=60_000)
    table = pd.DataFrame(
        {"x": x, "income": random.normal(0, 1e7, len(x)), "ill": random.random(len(x)) < expit(x + x**2 / 2 - 5)}
    )
    table = table.astype({"ill": int})[table.ill | (random.random(len(x)) < 0.05)]
    section = odds.section(study(table, kept=0.05))
    assert section.warnings[0].startswith("The two disagree on “x”") and section.table[1]["Column"].startswith(
        "income, per 1"
    )
    assert not odds.section(study(patients(), kept=0.05, drop=("clinic",))).warnings
