"""The sampling query on a table that it produced."""

import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import ndsviz
from ndsviz.data.description import Description
from ndsviz.engine.pipeline import Plan
from ndsviz.library import own_rows
from ndsviz.present.warehouse import sql
from ndsviz.studies.setup import OwnSetup

pytestmark = pytest.mark.filterwarnings("ignore::ndsviz.errors.CalibrationWarning")

FEATURES = ["a", "b"]


def make_population(seed, row_count):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(row_count, 2)), columns=FEATURES)
    true_proba = expit(-2.8 + table.a - table.b / 2)
    return table.assign(y=rng.binomial(1, true_proba), id=table.index, shop=table.index // 3), true_proba


def generate_queries(plan, table, kept=1.0):
    description = Description(groups="shop", kept=kept, positive=1)
    return sql(OwnSetup(*own_rows(LogisticRegression(), table[[*FEATURES, "shop"]], table.y, description), 0), plan)


def extract_commented_queries(queries):
    return {dialect: "\n".join(re.findall(r"(?m)^--   (.*)", text)) for dialect, text in queries.items()}


def train_as_instructed(query, queries, plan, training):
    """Return the sample, the rows that the comments say to load, and the model that they say to train."""
    sample = query(queries, training=training)
    rows = sample
    beta = None
    if plan.strategy == "platt":
        rows = query(extract_commented_queries(queries), training=training, sample=sample)
    elif plan.sampler != "uniform":
        beta = query(extract_commented_queries(queries), training=training, sample=sample).iloc[0, 0]
    namespace = {"ndsviz": ndsviz, "estimator": LogisticRegression(), "β": beta, "df": rows, "X": rows[FEATURES]}
    return sample, rows, eval(re.search(r"-- (ndsviz.*)", queries["DuckDB"])[1], namespace)


@pytest.mark.parametrize("strategy", ["prior", "platt"])
@pytest.mark.parametrize("sampler", ["undersample", "uniform", "groups"])
def test_second_draw_is_independent_of_the_first(query, sampler, strategy):
    population, true_proba = make_population(len(sampler), 60_000)
    first_queries = generate_queries(Plan(3, sampler, strategy), population)
    first_sample = query(first_queries, training=population)
    kept = 1.0 if sampler == "uniform" else (first_sample.y == 0).sum() / (population.y == 0).sum()
    lower_plan = Plan(2, sampler, strategy)
    cases = [
        (first_queries, Plan(3, sampler, strategy), first_sample, first_sample.y.mean()),
        (generate_queries(lower_plan, first_sample), lower_plan, first_sample, first_sample.y.mean()),
        (generate_queries(lower_plan, first_sample, kept), lower_plan, population, true_proba.mean()),
    ]
    for queries, plan, evaluation_rows, expected_rate in cases:
        sample, _, model = train_as_instructed(query, queries, plan, first_sample)
        assert (sample.y == 0).sum() / (first_sample.y == 0).sum() == approx(1 / plan.ratio, rel=0.08)
        assert model.predict_proba(evaluation_rows[FEATURES])[:, 1].mean() == approx(expected_rate, rel=0.15)


def test_calibration_split_of_loaded_rows_is_a_quarter(query):
    """The loaded rows hold every calibration row and few others, so the same hash would set most of them aside."""
    population, _ = make_population(0, 30_000)
    plan = Plan(10, strategy="platt")
    queries = generate_queries(plan, population)
    _, first_rows, _ = train_as_instructed(query, queries, plan, population)
    training = first_rows.drop(columns="calibration")
    _, second_rows, _ = train_as_instructed(query, queries, plan, training)
    assert second_rows.calibration.sum() / len(training) == approx(0.25, abs=0.03)
