"""The code that is handed over gives the very fit that the study measured."""

import gc
import json
import pickle
import re
import sys
import tracemalloc
from functools import partial
from hashlib import md5
from types import ModuleType

import joblib
import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from pytest import approx
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier

import ndsviz
from ndsviz import Settings
from ndsviz.app import exploring
from ndsviz.data.description import Description
from ndsviz.data.own import OwnData
from ndsviz.data.table import Roles, Table
from ndsviz.engine.pipeline import Plan
from ndsviz.files.reading import read, read_path
from ndsviz.library import own_rows
from ndsviz.present import handover
from ndsviz.present.warehouse import sql
from ndsviz.studies.setup import OwnSetup
from ndsviz.studies.workbench import train

pytestmark = pytest.mark.filterwarnings("ignore::ndsviz.errors.CalibrationWarning")

RANDOM, ROWS = np.random.default_rng(0), 4_000
FRAME = pd.DataFrame(RANDOM.normal(size=(ROWS, 2)), columns=["a", "b"])
Y = (RANDOM.random(ROWS) < expit(-2.6 + FRAME.a - FRAME.b / 2)).to_numpy(int)
ACCOUNT, DAY, WEIGHT = RANDOM.integers(400, size=ROWS), RANDOM.integers(60, size=ROWS), RANDOM.uniform(0.5, 3, ROWS)
LIGHT = LGBMClassifier(n_estimators=8, num_leaves=4, n_jobs=1, verbose=-1)
MODELS = {
    "balanced": make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced")),
    "ours": ndsviz.LogisticModel("l1", 0.5),
    "LightGBM": LIGHT,
    "XGBoost": XGBClassifier(n_estimators=5, max_depth=2, n_jobs=1),
}
ROLES = {
    "plain": (FRAME, Y, {}),
    "groups": (FRAME, Y, {"groups": ACCOUNT}),
    "named groups": (FRAME.assign(account=[f"u{each}" for each in ACCOUNT]), Y, {"groups": "account"}),
    "time": (FRAME.assign(day=pd.to_datetime(DAY, unit="D").astype(str)), Y, {"time": "day"}),
    "kept": (FRAME, 1 - Y, {"kept": 0.05}),
    "positive": (FRAME, np.where(Y, "ok", "fraud"), {"positive": "fraud"}),
    "weights": (FRAME, np.where(Y, "fraud", "ok"), {"sample_weight": WEIGHT}),
    "all": (FRAME.assign(w=WEIGHT), Y == 1, {"sample_weight": "w", "time": DAY, "kept": 0.5, "positive": True}),
}
PLANS = [
    Plan(4, sampler, strategy)
    for sampler in ("undersample", "uniform", "hard", "groups")
    for strategy in ("prior", "reweight", "platt")
] + [Plan(1, strategy="full"), Plan(3, "smote", "isotonic"), Plan(4, positive_weight=3)]


def assert_is_the_studys_fit(setup, plan, X, y, tolerance=1e-6, **names):
    """The code runs on the study's training rows, and predicts its test rows."""
    table = setup.table
    tested = table._tested(setup.seed, table.splitter.fields(table.index) if table.splitter else {})
    if table.zero_weight_count:
        X = X.iloc[table.index]
        y = y[table.index]
        names = {name: value[table.index] if isinstance(value, np.ndarray) else value for name, value in names.items()}
    names = {name: each[~tested] if isinstance(each, np.ndarray) else each for name, each in names.items()}
    exec(code := handover.python(setup, plan), names := names | {"X": X[~tested], "y": y[~tested]})
    assert set(re.findall(r"ndsviz\.(\w+)", code)) <= set(ndsviz.__all__) and "from ndsviz" not in code
    model, new = names["model"], X[tested]
    if "features" in names:
        new = new[list(names["features"])].astype(names["features"].dtypes)
    label = (model[-1] if hasattr(model, "steps") else model).positive_label_
    measured = expit(train(setup.but(**plan._asdict())).on("test")[0])
    found = model.predict_proba(new)[:, list(model.classes_).index(label)]
    assert np.abs(found - measured).mean() < tolerance, plan


@pytest.mark.parametrize("role", ROLES)
@pytest.mark.parametrize("model", MODELS)
def test_for_every_model_sampler_and_role(model, role):
    X, y, given = ROLES[role]
    setup = OwnSetup(*own_rows(MODELS[model], X, y, Description(**given)), 7)
    for plan in PLANS:
        assert_is_the_studys_fit(setup, plan, X, y, estimator=MODELS[model], **given)


@pytest.mark.parametrize("roles", [{}, {"group": "shop", "kept": 0.3}, {"time": "joined", "weight": "share"}], ids=str)
@pytest.mark.parametrize(
    "given",
    [{}, {"penalty": "l1", "C": 0.1, "penalize_intercept": True}, *({"model": each} for each in ("tree", "boosting"))],
    ids=str,
)
def test_for_a_file_with_text_dates_and_gaps_and_a_built_in_model(customers, given, roles):
    frame = customers.assign(shop=customers.id // 10)
    settings = Settings.of(Table(read(frame.to_csv(index=False).encode()), Roles("churn", **roles)), rounds=5, **given)
    settings = settings.but(min_leaf=40)
    for plan in Plan(3, "hard"), Plan(2, strategy="platt", positive_weight=2), Plan(3, strategy="reweight"):
        assert_is_the_studys_fit(settings, plan, frame, frame.churn.to_numpy(), 1e-4)


@pytest.mark.parametrize("model", ["logistic", "forest"])
def test_for_generated_rows(model):
    settings = Settings.of(rows=20_000, model=model, min_leaf=50, ratio=5, sampler="hard")
    data = settings.dataset()
    exec(handover.python(settings, settings.plan), names := {"X": data.train.x, "y": data.train.y})
    difference = names["model"].predict_proba(data.test.x)[:, 1] - expit(train(settings).on("test")[0])
    # A forest draws its bootstraps by the rows' order, so it is the same recipe but not the same trees.
    assert np.abs(difference).mean() < (1e-9 if model == "logistic" else 0.02)


@pytest.mark.parametrize("model", [LIGHT, LogisticRegression()], ids=["categories", "encoded"])
def test_for_a_model_on_the_pages(customers, monkeypatch, model):
    monkeypatch.setattr(exploring, "Dashboard", lambda table, classifier, _: Settings.of(table, classifier))
    customers = customers.assign(share=customers.share + 1)  # weights that are neither 0 nor rescaled
    given = {"groups": customers.id.to_numpy() // 10, "sample_weight": "share", "kept": 0.5}
    settings = ndsviz.explore(customers, "churn", model=model, drop="joined", open_browser=False, **given)
    assert settings.table.features == ("amount", "city")
    for plan in Plan(3, "hard", "reweight"), Plan(2, strategy="platt"):
        assert_is_the_studys_fit(settings, plan, customers, customers.churn.to_numpy(), estimator=model, **given)


def population(seed, rows):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 3))
    truth = expit(-4 + x @ [1, -0.6, 0.3])
    return x, (random.random(rows) < truth).astype(int), truth


@pytest.mark.parametrize("study", [ndsviz.tune, ndsviz.compare])
@pytest.mark.parametrize("how", ["kept", "sample_weight"])
def test_the_advised_code_gives_the_true_rate_from_sampled_rows(study, how):
    (x, y, _), (new, _, truth) = population(1, 60_000), population(2, 20_000)
    keep = (y == 1) | (np.arange(len(y)) % 10 == 0)
    x, y = x[keep], y[keep]
    given = {"kept": 0.1} if how == "kept" else {"sample_weight": 10 - 9 * y}
    model = LogisticRegression(class_weight="balanced")
    exec(study(model, x, y, random_state=0, **given).code, names := {"estimator": model, "X": x, "y": y, **given})
    assert names["model"].predict_proba(new)[:, 1].mean() == approx(truth.mean(), rel=0.1)


def test_a_studys_groups_reach_a_search_and_its_fit_parameters_reach_the_code():
    search = GridSearchCV(LogisticRegression(), {"C": [1]}, cv=GroupKFold(2))
    assert not ndsviz.drift(search, FRAME, Y, groups=ACCOUNT, ratios=[2], repeats=1).warnings
    params = {"categorical_feature": ["kind"]}
    frame = FRAME.assign(kind=ACCOUNT % 3)
    code = ndsviz.compare(LIGHT, frame, Y, params=params, random_state=0).code
    exec(code, names := {"estimator": LIGHT, "X": frame, "y": Y, "params": params})
    assert names["model"].estimator_.booster_.dump_model()["feature_infos"]["kind"]["values"]
    queries = sql(OwnSetup(*own_rows(LIGHT, frame, Y, Description(), params), 0), Plan(2))
    model = eval(re.search(r"-- (ndsviz.*)", queries["DuckDB"])[1], names | {"β": 1, "df": {"y": Y}})
    assert model.estimator_.booster_.dump_model()["feature_infos"]["kind"]["values"]


def advised(plan, X, y, **given):
    """The queries for a plan, as if it had been advised."""
    setup = OwnSetup(*own_rows(LogisticRegression(), X, y, Description(**given)), 0)
    return sql(setup, plan)


def commented(queries, at):
    """A query that stands, indented, among the comments."""
    blocks = {dialect: re.findall(r"(?m)(?:^--   .*\n)+", each) for dialect, each in queries.items()}
    return {dialect: re.sub(r"(?m)^--", "", each[at]) for dialect, each in blocks.items()}


def fitted(queries, rows, beta=None):
    names = {"ndsviz": ndsviz, "estimator": LogisticRegression(), "β": beta, "df": rows, "X": rows[list("abc")]}
    return eval(re.search(r"-- (ndsviz.*)", queries["DuckDB"])[1], names)


def warehouse(label):
    x, y, truth = population(3, 60_000)
    labels = np.where(y, label, "no") if isinstance(label, str) else y.astype(type(label))
    ids = np.arange(len(y))
    shop = pd.Series(ids // 3).map("s{}".format).where(x[:, 0] < 1)  # the riskiest rows have none
    others = {"my shop": shop, "day": pd.to_datetime(ids % 40, unit="D").astype(str), "third": ids % 3}
    others |= {"id": ids, "y": labels}
    return pd.DataFrame(x, columns=list("abc")).assign(**others), y == 1, truth


@pytest.mark.parametrize(
    ("sampler", "label", "kept"),
    [("undersample", 1, 1), ("undersample", "it's -- ${x}", 0.5), ("uniform", True, 1), ("groups", 1, 1)],
)
def test_the_query_draws_the_sample_and_says_how_to_count_beta(query, sampler, label, kept):
    training, y, truth = warehouse(label)
    queries = advised(Plan(5, sampler), training, training.y, groups="my shop", positive=label, kept=kept)
    sample = query(queries, training=training)
    chosen, beta = training.id.isin(sample.id), None
    key = training.id.astype(str)
    key = training["my shop"].astype("string").fillna("row " + key) if sampler == "groups" else key
    # By hashlib, so every engine draws the same rows
    hashed = np.array([int(md5(f"0:{len(training)}:{each}".encode()).hexdigest()[:8], 16) for each in key]) < 16**8 / 5
    assert chosen[~y].tolist() == hashed[~y].tolist()
    assert chosen[y].sum() == approx(y.sum() / (5 if sampler == "uniform" else 1), abs=0.5)
    assert chosen[~y].mean() == approx(1 / 5, rel=0.05)
    if sampler != "uniform":
        beta = query(commented(queries, 0), training=training, sample=sample).iloc[0, 0]
        assert beta == approx(kept * chosen[~y].mean())
    model = fitted(queries, sample, beta)
    found = model.predict_proba(training[list("abc")])[:, list(model.classes_).index(label)]
    assert found.mean() == approx(ndsviz.correct(truth, kept=kept).mean(), rel=0.12)


@pytest.mark.parametrize("given", [{}, {"groups": "my shop"}, {"time": "day"}, {"time": "third"}], ids=str)
def test_for_a_calibrator_a_second_query_adds_rows_that_were_not_sampled(query, given):
    training, _, truth = warehouse(1)
    queries = advised(Plan(200, strategy="platt"), training, training.y, **given)
    rows = query(commented(queries, 0), training=training, sample=query(queries, training=training))
    aside = training.id.isin(rows.id[rows.calibration])
    assert rows.id.is_unique and aside.mean() == approx(1 / 3 if "third" in given.values() else 1 / 4, abs=0.01)
    for column in given.values():
        assert not set(training[column][aside].dropna()) & set(training[column][~aside])
        assert "time" not in given or training[column][aside].min() > training[column][~aside].max()
    model = fitted(queries, rows)
    found = model.predict_proba(training[list("abc")])[:, 1]
    assert found[aside].mean() == approx(training.y[aside].mean(), rel=0.01)  # so they are what it was calibrated on
    assert found.mean() == approx(truth.mean(), rel=0.15)


def test_dates_that_sql_would_sort_as_text_are_an_error(query):
    training = warehouse(1)[0].assign(day=lambda each: pd.to_datetime(each.day).dt.strftime("%d/%m/%Y"))
    queries = advised(Plan(200, strategy="platt"), training, training.y, time=training.day)
    with pytest.raises(Exception, match=r"(?i)timestamp"):
        query(commented(queries, 0), training=training, sample=training[:10])


def loaded(settings, path):
    """X and y, by the lines that the code's comments give."""
    lines = re.findall(r"(?m)^#   (.*)", handover.python(settings, Plan()))
    exec("\n".join(lines), names := {"ndsviz": ndsviz, "path": path})
    return names["X"], names["y"].to_numpy()


def test_a_files_categories_are_the_same_in_its_code_however_they_are_spelled(tmp_path):
    frame = FRAME.assign(y=Y, code=RANDOM.choice(["001", "01", "7"], ROWS))
    frame["region"] = np.where(
        Y * RANDOM.random(ROWS) > 0.5, "NA", RANDOM.choice(["EU", "eu ", "NULL", "", "NA"], ROWS)
    )
    frame["city"] = RANDOM.choice(["İzmir", "izmir", "Zürich", "Zu\u0308rich", "\uff2bobe", "Kobe"], ROWS)
    frame.to_csv(path := tmp_path / "t.csv", index=False)
    settings = Settings.of(Table(read_path(path), Roles("y")))
    assert_is_the_studys_fit(settings, Plan(3), *loaded(settings, path))
    assert_is_the_studys_fit(settings, Plan(3), frame, Y)
    exec(handover.python(settings, Plan(3)), names := {"X": frame, "y": Y})
    with pytest.raises(ValueError, match="“code” held text"):
        names["model"].predict_proba(pd.read_csv(path))


def european():
    """As a German spreadsheet saves it, with untidy labels and some rows in no group."""
    random = np.random.default_rng(1)
    labels = np.where(Y, random.choice([" FRAUD", "Fraud"], ROWS), random.choice(["OK", "ok ", "OK", "NA", ""], ROWS))
    columns = {
        " amount": [f"{round(2_000 + 500 * each):,}".replace(",", ".") for each in FRAME.a],
        "b": FRAME.b.round(2).astype(str).str.replace(".", ","),
        "day": pd.to_datetime(DAY + 19_000, unit="D").strftime("%d/%m/%Y"),
        "shop": np.where(ACCOUNT % 3, "", ACCOUNT.astype(str)),
        "w": np.where(Y, "2,5", "1.000"),
    }
    return pd.DataFrame(columns | {"y": labels})


def saved(frame, path):
    writers = {".csv": partial(frame.to_csv, sep=";"), ".xlsx": frame.to_excel, ".parquet": frame.to_parquet}
    writers[path.suffix](path, index=False)
    return path


@pytest.mark.parametrize("roles", [{"group": "shop", "weight": "w"}, {"time": "day"}], ids=str)
@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_the_code_reads_a_file_as_the_study_did(tmp_path, roles, suffix):
    path = saved(european(), tmp_path / f"t.{suffix}")
    settings = Settings.of(Table(read_path(path), Roles("y", drop=("w",), **roles)))
    for plan in Plan(3, "groups"), Plan(2, strategy="platt"):
        assert_is_the_studys_fit(settings, plan, *loaded(settings, path))


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_new_row_is_read_the_same_alone_and_never_by_a_guess(tmp_path, suffix):
    frame = european().assign(visits=ACCOUNT % 7)
    frame.loc[0, ["b", "day", "y"]] = "1", "01/02/2022", "OK"
    path, alone = saved(frame, tmp_path / f"t.{suffix}"), saved(frame[:1], tmp_path / f"new.{suffix}")
    settings = Settings.of(Table(read_path(path), Roles("y", drop=("w", "shop"))))
    (X, y), (new, _) = loaded(settings, path), loaded(settings, alone)
    assert (new.amount[0], new.day[0]) == (round(2_000 + 500 * FRAME.a[0]), pd.Timestamp("2022-02-01"))
    exec(handover.python(settings, Plan(3)), names := {"X": X, "y": y})
    assert names["model"].predict_proba(new) == approx(names["model"].predict_proba(X)[:1])
    with pytest.raises(ValueError, match=r"“b” must hold numbers.*read_table"):
        names["model"].predict_proba(X.assign(b=frame.b))
    with pytest.warns(UserWarning, match="“day” is left out.*Set dates="):
        assert "day" not in ndsviz.read_table(alone)


@pytest.mark.parametrize("labels", [(1, 2), (2, 1), (1, 0), ("fraud", "ok")], ids=str)
def test_the_code_names_the_positive_column_of_any_labels(labels):
    y = np.where(Y, *labels)
    code = ndsviz.tune(LogisticRegression(), FRAME, y, samplers="undersample", random_state=0).code
    exec(code, names := {"estimator": LogisticRegression(), "X": FRAME, "y": y})
    assert eval(code.splitlines()[-1].removeprefix("# "), names).mean() == approx(Y.mean(), rel=0.1)


@pytest.mark.parametrize("later", [("Ja", "Nein"), ("ja", "NEIN")], ids=str)
def test_the_code_names_the_positive_column_however_a_later_file_spells_its_labels(tmp_path, later):
    path = saved(FRAME.assign(y=np.where(Y, "Ja", "Nein")), tmp_path / "t.csv")
    settings = Settings.of(Table(read_path(path), Roles("y")))
    X, y = loaded(settings, saved(FRAME.assign(y=np.where(Y, *later)), path))
    exec(code := handover.python(settings, Plan(3)), names := {"X": X, "y": y})
    probabilities = eval(code.splitlines()[-1].removeprefix("# "), names)
    assert len(probabilities) == ROWS and probabilities.mean() == approx(Y.mean(), rel=0.1)


def test_no_decimal_mark_is_fixed_for_a_file_that_has_both(tmp_path):
    frame = FRAME.round(2).assign(b=european().b, y=Y)
    settings = Settings.of(Table(read_path(path := saved(frame, tmp_path / "t.csv")), Roles("y")))
    assert loaded(settings, path)[0][["a", "b"]].to_numpy() == approx(FRAME[["a", "b"]].round(2).to_numpy())


@pytest.mark.parametrize(
    ("in_file", "in_warehouse"), [((" fraud", " ok"), (" FRAUD", "ok")), (("yes", "no"), (True, False))], ids=str
)
def test_the_query_for_a_file_keeps_its_positives_however_they_are_loaded(query, in_file, in_warehouse):
    training, y, truth = warehouse(1)
    data = training[list("abc")].assign(y=np.where(y, *in_file)).to_csv(index=False).encode()
    queries = sql(Settings.of(Table(read(data), Roles("y"))), Plan(5))
    sample = query(queries, training=training.assign(y=np.where(y, *in_warehouse)))
    assert (sample.y == in_warehouse[0]).sum() == y.sum()
    model = fitted(queries, sample, 0.2)
    found = model.predict_proba(training[list("abc")])[:, list(model.classes_).index(in_warehouse[0])]
    assert found.mean() == approx(truth.mean(), rel=0.12)


def test_a_label_with_a_line_break_stays_inside_its_quotes_and_comments(query):
    training, y, _ = warehouse(label := "a\nDROP TABLE training; --\r'")
    assert (query(advised(Plan(5), training, training.y), training=training).y == label).sum() == y.sum()


@pytest.mark.parametrize("sampler", ["undersample", "uniform", "groups"])
def test_samplers_limits_the_advice_and_the_query_follows_it(sampler):
    tuned = ndsviz.tune(
        LogisticRegression(), FRAME, Y, groups=ACCOUNT, tolerance=0.05, samplers=sampler, random_state=0
    )
    assert tuned.sampler == sampler and tuned.ratio > 1 and set(tuned.frame().sampler) == {sampler}
    assert tuned.sql == advised(Plan(tuned.ratio, sampler, tuned.strategy), FRAME, Y, groups=ACCOUNT)


def test_a_uniform_sample_with_a_handful_of_positives_is_advised_only_with_a_calibrator():
    random = np.random.default_rng(3)
    X = random.normal(size=(8_000, 1))
    y = 2 * X[:, 0] + random.logistic(size=8_000) > 4.5
    tuned = ndsviz.tune(LogisticRegression(), X, y, tolerance=0.5, samplers="uniform", random_state=0)
    plain = tuned.frame().query("strategy == 'prior'")
    assert 20 <= 0.7 * y.sum() / plain.ratio.max() < 60 and plain.excess_log_loss.max() < 0.1


def test_hard_negatives_are_a_second_answer_with_code_of_its_own():
    x, y, _ = population(4, 40_000)
    first, both = (
        ndsviz.tune(ndsviz.LogisticModel(), x, y, tolerance=0.003, samplers=each, random_state=0)
        for each in (None, ["undersample", "uniform", "hard"])
    )
    assert (first.stored, first.code, first.sql) == (None, both.code, both.sql)
    exec(both.stored["code"], names := {"estimator": ndsviz.LogisticModel(), "X": x, "y": y})
    assert names["model"].sampler == "hard" and both.stored["ratio"] > both.ratio and "<details>" in both.to_html()
    assert names["model"].predict_proba(x)[:, 1].mean() == approx(y.mean(), rel=0.05)


def test_a_call_keeps_nothing_and_neither_does_its_result():
    x, y, _ = population(4, 40_000)
    ndsviz.tune(LogisticRegression(), x[:4_000], y[:4_000])  # so that the imports are not counted
    tracemalloc.start()
    tuned = ndsviz.tune(LogisticRegression(), x, y, samplers="undersample", random_state=0)
    gc.collect()
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < x.nbytes / 2 and len(pickle.dumps(tuned)) < 50_000 and json.dumps(tuned.to_dict())


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::DeprecationWarning")  # Dask's own
@pytest.mark.parametrize("workers", [1, 2])
def test_a_dask_cluster_gets_the_table_once(monkeypatch, workers):
    from distributed import Client

    monkeypatch.setitem(sys.modules, "__main__", ModuleType("__main__"))  # or workers would run the last page tested
    sent, real = [], OwnData.__reduce__
    monkeypatch.setattr(OwnData, "__reduce__", lambda self: sent.append(1) or real(self))
    given = {"samplers": ["undersample"], "random_state": 0}
    local = {"n_workers": workers, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with Client(**local), joblib.parallel_config("dask"):
        spread = ndsviz.tune(LogisticRegression(), FRAME, Y, **given)
    assert len(sent) == (workers > 1)  # with one, joblib runs the tasks here
    pd.testing.assert_frame_equal(spread.frame(), ndsviz.tune(LogisticRegression(), FRAME, Y, **given).frame())
