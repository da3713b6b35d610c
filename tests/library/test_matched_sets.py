"""Matched case-control sets get no unconditional odds ratios, and natural groups keep theirs."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import ndsviz
from ndsviz.data.matching import are_matched_sets


def make_matched_sets(case_counts, control_counts):
    rng = np.random.default_rng(0)
    sizes = np.add(case_counts, control_counts)
    set_numbers = np.repeat(np.arange(len(sizes)), sizes)
    y = np.concatenate([np.arange(size) < case_count for size, case_count in zip(sizes, case_counts, strict=True)])
    exposure = 2 * rng.normal(size=len(sizes))[set_numbers] + rng.normal(size=len(y)) + y
    return pd.DataFrame({"set_id": set_numbers, "exposure": exposure, "y": y.astype(int)})


@pytest.mark.parametrize(
    ("case_counts", "control_counts"),
    [
        ([1] * 40, [1] * 40),
        ([1] * 200, [4] * 200),
        ([1] * 200, list(range(1, 11)) * 20),
        ([1] * 200, [0, *[3] * 9] * 20),
        (range(10, 22), range(30, 66, 3)),
    ],
    ids=["pairs", "fixed ratio", "variable ratio", "incomplete sets", "frequency matching"],
)
def test_drift_quotes_no_odds_ratio(case_counts, control_counts):
    table = make_matched_sets(case_counts, control_counts)
    result = ndsviz.drift(LogisticRegression(), table[["exposure"]], table.y, groups=table.set_id, ratios=[1, 2])
    assert result.coefficients == []
    assert "conditional logistic regression" in result.to_dict()["coefficients_left_out"][0]


def test_sets_are_found_without_the_group_flag(command, tmp_path):
    make_matched_sets([1] * 150, [3] * 150).sample(frac=1, random_state=0).to_csv(tmp_path / "sets.csv", index=False)
    output = " ".join(command("drift", "--data", tmp_path / "sets.csv", "--repeats=2").split())
    assert "There are no odds ratios. The rows look like matched case-control sets: “set_id”" in output


def test_histories_that_end_in_their_event_are_not_matched_sets():
    durations = np.random.default_rng(0).geometric(0.1, 500)
    customers = np.repeat(np.arange(len(durations)), durations)
    has_churned = np.r_[np.diff(customers) > 0, True]
    assert not are_matched_sets(customers, has_churned)


@pytest.mark.parametrize("rate_logit", [-4, -1, 0, 2])
@pytest.mark.parametrize("group_std", [0, 1])
def test_natural_groups_are_not_matched_sets(rate_logit, group_std):
    rng = np.random.default_rng(0)
    for group_count in (10, 30, 100, 1_000):
        for mean_size in (2, 5, 50):
            groups = np.repeat(np.arange(group_count), rng.poisson(mean_size - 1, group_count) + 1)
            y = rng.random(len(groups)) < expit(rate_logit + rng.normal(0, group_std, group_count)[groups])
            assert not are_matched_sets(groups, y)
