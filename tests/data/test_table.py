import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from ndsviz import Settings
from ndsviz.data.table import Roles, Table
from ndsviz.files.reading import read
from ndsviz.studies import experiment
from ndsviz.studies.workbench import sample, train


def table_of(data, **roles):
    return Table(read(data.to_parquet()), Roles(**roles))


def test_gaps_are_filled_and_unlabelled_rows_counted(customers):
    customers.loc[:6, "churn"] = None
    table = table_of(customers)
    data = table.dataset(0)
    assert data.rows == 1993 == len(data.train.y) + len(data.test.x)
    assert np.isfinite(data.train.x).all()
    assert {"amount is missing", "city = Köln"} <= set(data.names)
    assert "Rows with no label, left out: 7." in table.notes
    assert data.test.outcomes.rate == approx(data.train.y.mean(), abs=0.002)


def test_ids_are_left_out_and_giveaways_pointed_out(customers):
    yes = customers.churn == "yes"
    extra = {
        "ref": [f"r{at}" for at in range(2000)],
        "refund": yes & (customers.id % 3 == 0),
        "days": yes * 50 + customers.share,
    }
    table = table_of(customers.assign(**extra), target="churn")
    assert set(table.left_out) == {"id", "ref"}
    assert [each.split()[0] for each in table.warnings] == ["“refund”", "“days”"]
    assert table_of(customers).warnings == []
    assert "id" in table_of(customers, keep=("id",)).features


@pytest.mark.parametrize(
    ("name", "spelling", "count", "left_out"),
    [
        ("Customer", "c{}", 100, True),
        ("last_name", "n{}", 100, True),
        ("contact", "p{}@mail.example", 100, True),
        ("customer", "tier {}", 4, False),
        ("product_name", "item {}", 100, False),
    ],
)
def test_people_are_no_feature_unless_asked_for(customers, name, spelling, count, left_out):
    data = customers.assign(**{name: [spelling.format(at % count) for at in range(2000)]})
    names = table_of(data, target="churn").dataset(0).names
    assert any(each.startswith(f"{name} = ") for each in names) != left_out
    assert name in table_of(data, target="churn", keep=(name,)).features


def test_a_time_split_tests_on_the_latest_and_learns_nothing_from_them(customers):
    table = table_of(customers.assign(clock=pd.to_datetime(customers.joined)), time="joined")
    data = table.dataset(0)
    at = data.names.index("clock")
    assert data.train.x[:, at].max() < data.test.x[:, at].min()
    assert (data.train.x[:, at].mean(), data.train.x[:, at].std()) == approx((0, 1), abs=1e-9)


def test_a_group_split_keeps_groups_whole(customers):
    data = table_of(customers.assign(shop=customers.id % 50), group="shop").dataset(0)
    assert not set(data.train.group) & set(data.test.outcomes.group)
    assert "shop" not in data.columns


def test_thousands_of_levels_stay_sparse():
    random = np.random.default_rng(0)
    data = pd.DataFrame({"shop": random.integers(3000, size=60_000).astype(str), "y": random.random(60_000) < 0.1})
    settings = Settings.of(table_of(data.assign(shop="s" + data.shop)))
    x = sample(settings).batch.x
    assert sparse.issparse(x) and x.shape[1] > 2000 and x.nnz <= x.shape[0]
    assert experiment.measure(settings, "full").level.ratio == approx(1, abs=0.02)


def test_the_fixed_intercept_trains_on_uncentred_features(customers):
    settings = Settings.of(table_of(customers[["share", "churn"]]), ratio=1)
    data = settings.table.dataset(42)
    uncentred = data.train.x + data.train.origin
    assert uncentred.min() == approx(0, abs=0.01)
    model = LogisticRegression(fit_intercept=False, class_weight="balanced", tol=1e-10).fit(uncentred, data.train.y)
    expected = model.decision_function(uncentred) + np.log(data.train.y.mean())
    assert train(settings, "fixed-intercept").logits(data.train.x) == approx(expected, abs=1e-4)


@pytest.mark.parametrize("key", ["prior", "reweight", "platt", "isotonic", "em", "full"])
@pytest.mark.parametrize("stated", ["kept", "true_rate"])
def test_a_table_that_is_already_downsampled_is_weighted_back(key, stated):
    random = np.random.default_rng(0)
    x = random.normal(size=1_000_000)
    y = random.random(len(x)) < expit(-5.5 + 2 * x)
    data = pd.DataFrame({"x": x, "y": y})[y | (random.random(len(x)) < 0.1)]
    settings = Settings.of(table_of(data, **{stated: 0.1 if stated == "kept" else y.mean()}), ratio=2)
    result = experiment.measure(settings, key)
    assert sample(settings).counts.beta == approx(0.05, rel=0.01)
    assert (result.level.rate, result.level.mean) == approx((y.mean(), y.mean()), rel=0.06)
    assert result.brier == approx(np.mean((expit(-5.5 + 2 * x) - y) ** 2), rel=0.03)
