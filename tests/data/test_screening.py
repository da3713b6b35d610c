"""The id screen of tables and audits."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import ndsviz
from ndsviz.data import screening
from ndsviz.files.dataframes import column_of

IDS = {
    "consecutive": lambda rng, size: 22_000 + np.arange(size),
    "in steps of ten": lambda rng, size: 10 * np.arange(size),
    "in two ranges": lambda rng, size: np.arange(size) + 10**7 * (np.arange(size) % 2),
    "sampled serials": lambda rng, size: 10**8 + rng.choice(10**8, size, replace=False),
    "text": lambda rng, size: np.array([f"r{index}" for index in range(size)]),
}
FEATURES = {
    "distinct prices": lambda rng, size: np.unique(rng.lognormal(13, 0.6, size).astype(int)),
    "distinct incomes": lambda rng, size: np.unique(rng.normal(5e6, 5e5, size).astype(int)),
    "ages": lambda rng, size: rng.integers(18, 90, size),
    "whole numbers, then fractions": lambda rng, size: np.r_[np.arange(size), size + 0.5],
}


def screen_in_three_orders(name, values, rng):
    orders = np.sort(values), np.sort(values)[::-1], rng.permutation(values)
    return {screening.useless(name, column_of(ordered.tolist())) for ordered in orders}


@pytest.mark.parametrize("size", [273, 1_000, 3_000])
@pytest.mark.parametrize("kind", IDS)
def test_id_is_excluded_in_any_row_order(kind, size):
    rng = np.random.default_rng(size)
    (reason,) = screen_in_three_orders("x", IDS[kind](rng, size), rng)
    assert reason


@pytest.mark.parametrize("size", [40, 273, 3_000])
@pytest.mark.parametrize("kind", FEATURES)
def test_feature_is_kept_in_any_row_order(kind, size):
    rng = np.random.default_rng(size)
    assert screen_in_three_orders("x", FEATURES[kind](rng, size), rng) == {None}


@pytest.mark.parametrize("name", ["patkey", "Order No", "ticketNumber", "customer"])
def test_sparse_distinct_integers_named_as_keys_are_ids(name):
    rng = np.random.default_rng(0)
    assert None not in screen_in_three_orders(name, FEATURES["distinct prices"](rng, 100), rng)
    assert screen_in_three_orders(name, FEATURES["ages"](rng, 100), rng) == {None}


@pytest.mark.parametrize("size", [120, 273, 450, 3_000])
@pytest.mark.parametrize("columns", [["record"], ["record", "size"]])
def test_audit_never_segments_by_an_id(size, columns):
    """The file is sorted by its outcome, so bands of the id would predict it."""
    rng = np.random.default_rng(size)
    scores = expit(rng.normal(0, 1, size))
    table = pd.DataFrame({"p": scores, "y": rng.random(size) < scores, "size": rng.normal(size=size)})
    table = table.iloc[np.argsort(table.y + rng.normal(0, 0.8, size))].assign(record=22_000 + np.arange(size))
    result = ndsviz.audit(table.y, table.p, by=table[columns])
    assert result.to_dict()["not_checked"]["record"] == "an id"
    assert "record" not in " ".join([*result.frame().column, result.code["Python"]])
