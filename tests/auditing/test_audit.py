"""The audit finds what is there, and says no more of its cause than the data can."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx
from scipy.special import expit

import ndsviz
from ndsviz.errors import Problem


def made(rows=40_000, seed=0, beta=0.1):
    """`p` is the truth, about 5%, and `score` is what a model trained at this β makes of it."""
    random = np.random.default_rng(seed)
    logits = random.normal(-3.4, 1, rows)
    return pd.DataFrame(
        {
            "country": random.choice(list("ABCDEFGH"), rows),
            "device": random.choice(["phone", "tablet", "desktop"], rows),
            "day": pd.Timestamp("2024-06-01") + pd.to_timedelta(random.integers(30, size=rows), "D"),
            "luck": random.random(rows),
            "p": expit(logits),
            "score": expit(logits - np.log(beta)),
        }
    )


def audited(table, times=1, **options):
    options = {"kept": 0.1, "by": table[["country", "device", "day"]]} | options
    return ndsviz.audit(table.luck < table.p * times, table.score, **options)


def causes(result):
    return " ".join(result.to_dict()["causes"])


@pytest.mark.parametrize("seed", range(3))
def test_a_segment_at_six_tenths_is_found_and_beta_is_not_blamed(seed):
    table = made(seed=seed)
    result = audited(table, np.where(table.country == "C", 1 / 0.6, 1))
    assert (result.faults[0], result.strategy) == ("segment", "segment")
    assert (result.worst_segment["column"], result.worst_segment["level"]) == ("country", "C")
    assert result.worst_segment["ratio_to_truth"] == approx(0.6, abs=0.06)
    assert "the rate where “country” is “C” differs" in causes(result) and "would fit" not in causes(result)


@pytest.mark.parametrize("late", [[0.2], [0.9, 0.8, 0.7, 0.6, 0.6, 0.5, 0.5, 0.5]])
def test_late_labels_are_named_and_not_repaired(late):
    table = made()
    result = audited(table, np.r_[np.ones(30 - len(late)), late][table.day.dt.day - 1])
    assert "Positives drop at the end of “day”" in causes(result) and "would fit" not in causes(result)
    assert result.faults and result.strategy == "prior" and "Do not repair it yet" in repr(result)


def test_a_dip_that_is_over_is_not_taken_for_late_labels():
    table = made()
    result = audited(table, np.where(table.day.dt.day.between(22, 26), 0.2, 1))
    assert result.worst_segment["column"] == "day" and "Positives drop" not in causes(result)


def test_a_wrong_slope_is_not_blamed_on_beta():
    table = made()
    result = audited(table.assign(score=expit(2 * np.log(table.p / (1 - table.p)) + 4)), kept=1)
    assert "slope" in result.faults and result.to_dict()["calibration_slope"] == approx(0.5, abs=0.03)
    assert "No β changes a slope" in causes(result) and "would fit" not in causes(result)
    assert result.strategy == "platt"


def test_a_wrong_level_has_several_possible_causes():
    result = audited(made(), 0.5)
    assert result.faults[0] == "level"
    assert all(each in causes(result) for each in ("a β or class weight", "not all arrived", "moved since training"))


@pytest.mark.parametrize("pooled", [False, True])
@pytest.mark.parametrize("seen", [False, True])
def test_each_rows_beta_is_right_only_if_the_model_saw_what_set_it(seen, pooled):
    beta = np.where(np.arange(40_000) % 2, 0.02, 0.2)
    result = audited(made(beta=beta if seen else 0.11), kept=beta, pooled=pooled, by=None)
    assert ("Each row's own β fits better" if seen else "The pooled β, 0.11, fits better") in causes(result)
    assert result.strategy == ("prior" if seen != pooled else "by-row" if seen else "pooled")
    assert ("ranking" in result.faults, bool(result.faults)) == (not seen and not pooled, seen == pooled)


def test_pandas_polars_numpy_and_lists_give_the_same():
    table = made(5_000)
    y = table.luck < table.p * np.where(table.country == "C", 3, 1)
    other = pl.from_pandas(table.assign(y=y))
    results = [
        ndsviz.audit(y, table.score, kept=0.1, by=table.country),
        ndsviz.audit(other["y"], other["score"], kept=0.1, by=other.select("country")),
        ndsviz.audit(y.to_numpy() * 1, np.c_[1 - table.score, table.score], kept=0.1, by={"country": table.country}),
        ndsviz.audit(list(np.where(y, "yes", "no")), list(table.score), kept=[0.1] * 5_000, by=table[["country"]]),
        ndsviz.audit(y, table.score, kept=0.5, positive_weight=5, by=table.country.astype("category")),
        ndsviz.audit(y, table.score, kept=0.1, by=table.country, sample_weight=np.full(5_000, 1 / 5_000)),
    ]
    for each in results:
        pd.testing.assert_frame_equal(each.frame(), results[0].frame())
        assert (each.worst_segment["level"], each.strategy) == ("C", "segment")


def test_sampled_rows_are_weighted_back_and_the_segment_is_still_found():
    table = made(100_000)
    table["y"] = table.luck < table.p * np.where(table.country == "C", 1 / 0.6, 1)
    rows = table[table.y | (np.random.default_rng(1).random(len(table)) < 0.1)]
    result = ndsviz.audit(rows.y, rows.score, kept=0.1, by=rows.country, sample_weight=np.where(rows.y, 1, 10))
    assert result.to_dict()["true_rate"] == approx(table.y.mean(), rel=0.03)
    assert (result.worst_segment["level"], result.worst_segment["ratio_to_truth"]) == ("C", approx(0.6, abs=0.06))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": [], "scores": []}, "y is empty"),
        ({"y": [0, 0, 0, 0]}, "only one class"),
        ({"y": [0, 1, 2, 1]}, "3 different values"),
        ({"scores": [0.1, 0.2]}, "each of the 4 rows"),
        ({"scores": [0.1, 0.2, 1.5, 0.3]}, "1.5 in data row 3"),
        ({"scores": list("abcd")}, "categories, not numbers"),
        ({"scores": [np.nan] * 4}, "is empty"),
        ({"scores": [0.1, None, 0.2, None]}, "all of one class"),
        ({"scores": np.full((4, 3), 1 / 3)}, r"shape is \(4, 3\)"),
        ({"kept": 10}, "For 1 in 10"),
        ({"kept": "tenth"}, "kept must be numbers"),
        ({"kept": [0.1, 0.2]}, "kept must have one value for each"),
        ({"positive_weight": [1, 2]}, "one number"),
        ({"positive_weight": 0}, "above 0"),
        ({"pooled": True}, "a β for each row"),
        ({"by": "country"}, "Series or a data frame"),
        ({"by": ["a", "b"]}, "each of the 4 rows"),
        ({"sample_weight": [1, -1, 1, 1]}, "0 or more"),
        ({"sample_weight": [0, 0, 0, 0]}, "all of one class"),
    ],
)
def test_bad_input_is_a_problem(change, message):
    with pytest.raises(Problem, match=message):
        ndsviz.audit(**{"y": [0, 1, 0, 1], "scores": [0.1, 0.4, 0.5, 0.3]} | change)


@pytest.mark.parametrize("values", [[0.3], [0, 1], [0, 0.5, 1], [0], [1]])
def test_constant_and_certain_scores_get_a_report(values):
    table = made(2_000)
    result = audited(table.assign(score=np.resize(values, 2_000)), kept=1)
    assert result.faults[0] == "level" and result.plot().data


def test_no_id_is_in_the_report_and_text_stays_text():
    table, attack = made(), "</script><img src=x onerror=alert(1)>"
    table[attack] = np.where(table.country == "C", "<b>{{7*7}}</b>", [f"Person-{at // 31}" for at in range(40_000)])
    table.loc[table.country == "D", attack] = "others"
    table.loc[table[attack].str.startswith("Person"), ["p", "score"]] = 0.001, 0.01
    result = audited(table, np.where(table.country == "C", 2, 1), by=table[attack], miss_cost=777)
    body = result.to_html().split("<body>")[1]
    assert result.strategy == "segment" and "small segments, pooled" in body and "777" in body
    assert "Person-" not in body and "person-" not in body and "<img" not in body and "<b>" not in body
    assert r"\u0026lt;b\u0026gt;{{7*7}}" in body  # Plotly reads HTML too, so a chart has it escaped twice


def sound(rows=20_000):
    random = np.random.default_rng(0)
    p = random.beta(1, 9, rows)
    return pd.DataFrame(
        {"id": range(rows), "p": p, "y": 1 * (random.random(rows) < p), "shop": random.choice(list("ab"), rows)}
    )


def test_a_whole_frame_as_segments_is_not_cut_by_its_own_labels_or_scores():
    table = sound()
    result = ndsviz.audit(table.y, table.p, by=table)
    assert not result.faults and set(result.frame().column) == {"(all)", "shop"} and "p_'" not in result.code["Python"]


def test_reversed_labels_are_the_finding_and_get_no_repair():
    table = sound()
    result = ndsviz.audit(1 - table.y, table.p, positive=1)
    assert result.strategy == "prior" and result.finding.startswith("Higher scores go with fewer positives")
    with pytest.raises(Problem, match="The labels come first"):
        ndsviz.audit(table.p, table.y)
