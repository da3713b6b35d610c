"""A column or a label is chosen for the user only when it is unmistakable."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from ndsviz.data.guessing import label_column, score_column, target_column
from ndsviz.data.table import Roles, Table
from ndsviz.errors import Problem
from ndsviz.files.reading import read

RANDOM = np.random.default_rng(0)
P = RANDOM.random(200).round(3)
Y = (RANDOM.random(200) < P / 3) * 1


def frame(**columns):
    return read(pd.DataFrame(columns).to_parquet())


@pytest.mark.parametrize(
    ("columns", "score", "label"),
    [
        ({"0": 1 - P, "1": P}, "1", None),
        ({"id": np.arange(200), "prob_no": 1 - P, "prob_yes": P}, "prob_yes", None),
        ({"p1": P, "p0": 1 - P, "isFraud": Y}, "p1", "isFraud"),
        ({"prob_cat": 1 - P, "prob_dog": P}, None, None),
        ({"prob_no": 1 - P, "y": Y}, None, "y"),
        ({"y_true": Y, "y_prob": P, "y_pred": (P > 0.5) * 1}, "y_prob", "y_true"),
        ({"score": P, "predicted_label": Y}, "score", None),
        ({"gender": np.where(Y, "F", "M"), "score": P}, "score", None),
        ({"beta": np.where(Y, 0.02, 0.2), "risk": P}, "risk", None),
        ({"score_a": P, "score_b": P**2, "clicked": Y, "converted": Y}, None, None),
        ({"p": P, "p_corrected": P / 2, "label": Y, "clicked_before": Y}, "p", "label"),
        ({"age_share": P, "margin": 8 * P - 4}, None, None),  # a feature from 0 to 1 beside log-odds
        ({"usage": P, "margin": 8 * P - 4}, None, None),
        ({"score": P, "label": (P > 0.5) * 1}, "score", None),
        ({"score": P, "class": np.where(Y, "business", "economy")}, "score", None),
        ({"score": np.maximum(P, 1 - P), "y": Y}, None, "y"),  # the predicted class's probability
    ],
)
def test_columns_of_scores(columns, score, label):
    assert (score_column(frame(**columns)), label_column(frame(**columns), score)) == (score, label)


def test_both_columns_of_predict_proba_with_no_header_are_asked_about():
    both = read(pd.DataFrame({"no": 1 - P, "yes": P}).to_csv(index=False, header=False).encode())
    assert (list(both.columns), score_column(both)) == (["column_1", "column_2"], None)


def test_a_tables_outcome_is_named_like_one_or_comes_last():
    assert target_column(frame(churn=Y, x=P, member=Y)) == "churn"
    assert target_column(frame(member=Y, x=P, bought=Y)) == "bought"
    with pytest.raises(Problem, match="not clear which column"):
        Table(frame(gender=Y, x=P), Roles())


@pytest.mark.parametrize("labels", [(False, True), (0, 1), ("No", "YES"), (-1, 1)])
def test_in_a_downsampled_table_the_commoner_label_can_be_the_positive_one(labels):
    table = Table(frame(x=P, y=np.array(labels)[(np.arange(200) < 130) * 1]), Roles(kept=0.1))
    assert table.labels.y.sum() == 130
    assert table.rate == table.dataset(0).rate == approx(130 / (130 + 700))


@pytest.mark.parametrize(
    ("labels", "count", "roles"),
    [(("stay", "go"), 60, {"kept": 0.1}), (("stay", "go"), 98, {}), ((2, 1), 60, {"kept": 0.5})],
)
def test_other_words_are_asked_about_if_sampled_or_nearly_tied(labels, count, roles):
    columns = frame(x=P, y=np.array(labels)[(np.arange(200) < count) * 1])
    with pytest.raises(Problem, match="name the positive one"):
        Table(columns, Roles(**roles))
    assert Table(columns, Roles(positive=str(labels[1]), **roles)).labels.y.sum() == count
