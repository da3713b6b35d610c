import json
import os
import shutil
import uuid

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, settings
from optional import optional
from scipy.special import expit

from benchmarks.browser import CHROMIUM, chromium, new_page, served
from ndsviz.cli import main
from ndsviz.engine.logistic import Logistic

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def customers():
    """A made-up table with an id, numbers, gaps, categories, dates and a rare yes."""
    random, rows = np.random.default_rng(0), 2_000
    table = pd.DataFrame(
        {
            "id": np.arange(rows) + 1,
            "amount": random.lognormal(7, 1, rows).round(2),
            "share": random.random(rows).round(3),
            "city": random.choice(["Zürich", "São Paulo", "New York", "Köln"], rows),
            "joined": (pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(0, 500, rows), "D")).strftime(
                "%Y-%m-%d"
            ),
        }
    )
    table["churn"] = np.where(random.random(rows) < expit(-4 + 3 * table["share"]), "yes", "no")
    table.loc[5::40, "amount"] = np.nan
    return table


@pytest.fixture
def scores():
    """Scores of a model that is right, but was trained with β = 0.1."""
    random = np.random.default_rng(1)
    logits = random.normal(-3, 1.2, 20_000)
    label = (random.random(len(logits)) < expit(logits)).astype(int)
    ids = [f"{each:07}" for each in range(len(logits))]
    return pd.DataFrame({"id": ids, "score": expit(logits + np.log(10)), "label": label})


@pytest.fixture
def command(capsys):
    """Run `ndsviz`, and get its JSON, its text, or with `fails` its message."""

    def run(*words, fails=False):
        code = main([str(each) for each in words])
        out, err = capsys.readouterr()
        assert code == (2 if fails else 0), err
        return json.loads(out, parse_constant=pytest.fail) if "--json" in words and not fails else out + err

    return run


@pytest.fixture
def fits(monkeypatch):
    """A list that grows by one with each logistic fit."""
    calls, real = [], Logistic.fit
    monkeypatch.setattr(Logistic, "fit", lambda *args: calls.append(1) or real(*args))
    return calls


@pytest.fixture(scope="session")
def browser():
    if not (CHROMIUM or os.environ.get("CI")):
        pytest.skip("Chromium is not on the PATH")
    with chromium() as each:
        yield each


@pytest.fixture(scope="session")
def url():
    with served() as server:
        yield server.url


@pytest.fixture
def visitor(browser):
    pages = []

    def arrive(address):
        pages.append(new_page(browser))
        pages[-1].set_default_timeout(40_000)
        pages[-1].goto(address)
        return pages[-1]

    yield arrive
    for page in pages:
        assert page.is_closed() or not page.get_by_test_id("stException").count()
        page.close()


@pytest.fixture(scope="session")
def spark():
    pyspark = optional("pyspark.sql")
    if not (shutil.which("java") or os.environ.get("CI")):
        pytest.skip("Spark needs Java on the PATH")
    settings = {"ui.enabled": "false", "driver.host": "127.0.0.1", "driver.bindAddress": "127.0.0.1"}
    builder = pyspark.SparkSession.builder.master("local[1]")
    session = builder.config(map={f"spark.{name}": value for name, value in settings.items()}).getOrCreate()
    yield session
    session.stop()


@pytest.fixture(params=["DuckDB", "Spark SQL"])
def query(request, tmp_path):
    """Runs the query for one engine, out of those by dialect, on tables by name."""

    def run(queries, **tables):
        arrows = {name: pa.table(each) for name, each in tables.items()}
        if request.param == "DuckDB":
            with duckdb.connect() as database:
                for name, table in arrows.items():
                    database.register(name, table)
                return database.sql(queries["DuckDB"]).df()
        session = request.getfixturevalue("spark")
        for name, table in arrows.items():
            pq.write_table(table, path := tmp_path / f"{uuid.uuid4().hex}.parquet")
            session.read.parquet(str(path)).createOrReplaceTempView(name)
        session.sql(queries["Spark SQL"]).write.parquet(str(path := tmp_path / uuid.uuid4().hex))
        return pd.read_parquet(path)

    return run


@pytest.fixture
def run(query):
    """Runs a correction's code on a table of scores, in Python and in one engine, which must agree."""

    def both(code, scores):
        df = pa.table(scores).to_pandas()
        exec(code["Python"], {"df": df})
        found = query(code, scores=scores)
        assert found.iloc[:, -1].to_numpy(float) == pytest.approx(df.iloc[:, -1].to_numpy(), abs=1e-8, nan_ok=True)
        return found

    return both
