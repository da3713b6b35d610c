import socket
import subprocess
import sys
import time

import polars as pl
import psutil
import pytest
from browser_driver import settle
from lightgbm import LGBMClassifier
from playwright.sync_api import expect
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression

import ndsviz
from ndsviz.app import exploring
from ndsviz.errors import Problem

LIGHT = LGBMClassifier(n_estimators=10, num_leaves=4, n_jobs=1, verbose=-1)


def test_the_pages_retrain_a_class_from_a_notebook_until_the_handle_stops_them(customers, visitor):
    class Stubborn(DummyClassifier):  # no other process can import it
        def predict_proba(self, X):
            assert list(X) == ["amount", "share", "city", "joined"]
            return 0 * super().predict_proba(X) + [0.377, 0.623]

    with ndsviz.explore(customers, "churn", model=Stubborn(), open_browser=False) as dashboard:
        server = psutil.Process(dashboard._process.pid)
        listening = {each.laddr for each in server.net_connections() if each.status == "LISTEN"}
        assert [f"http://{ip}:{port}" for ip, port in listening] == [dashboard.url]
        assert dashboard.url.startswith("http://127.0.0.1:") and dashboard.url in dashboard._repr_html_()
        page = visitor(dashboard.url)
        expect(page.get_by_text("62.3%").first).to_be_visible()
        page.goto(f"{dashboard.url}/compare")
        expect(page.get_by_role("heading").filter(has_text="Stubborn").first).to_be_visible()
        page.close()
    assert not server.is_running() and "stopped" in repr(dashboard)
    dashboard.stop()


def test_lightgbm_on_a_polars_frame(customers, visitor):
    with ndsviz.explore(pl.from_pandas(customers), "churn", model=LIGHT, open_browser=False) as dashboard:
        page = visitor(f"{dashboard.url}/tuning")
        expect(page.get_by_text("For LGBMClassifier, log loss changes")).to_be_visible()
        settle(page)
        assert not page.get_by_test_id("stException").count()
        page.close()


def test_it_ends_with_the_python_that_started_it():
    code = """
import ndsviz, pandas
frame = pandas.DataFrame({"x": [0.5, 1.5, 2.5] * 50, "y": [0, 0, 1] * 50})
print(ndsviz.explore(frame, "y", open_browser=False)._process.pid, flush=True)
input()
"""
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        server = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    for _ in range(200):
        try:
            if server.status() == psutil.STATUS_ZOMBIE:
                return
        except psutil.NoSuchProcess:
            return
        time.sleep(0.05)
    server.kill()
    pytest.fail("The server outlived its parent.")


@pytest.mark.parametrize("polars", [False, True])
def test_a_model_gets_the_plainest_form_that_it_fits(customers, monkeypatch, polars):
    monkeypatch.setattr(exploring, "Dashboard", lambda table, *_: table.native)

    def given(model, **roles):
        frame = pl.from_pandas(customers) if polars else customers
        return ndsviz.explore(frame, "churn", model=model, open_browser=False, **roles)

    assert type(given(DummyClassifier())).__module__.startswith("polars" if polars else "pandas")
    assert given(LIGHT, drop="joined").dtypes.astype(str).tolist() == ["float64", "float64", "category"]
    assert given(LogisticRegression(), drop=["joined", "city"]) is None  # encoded, as "amount" has gaps


def test_bad_input(customers):
    def refused(message, frame=customers, target="churn", **options):
        with pytest.raises(Problem, match=message):
            ndsviz.explore(frame, target, open_browser=False, **options)

    refused("not ndarray", customers.to_numpy())
    refused("no column “chum”", target="chum")
    refused(r"Pass frame.collect\(\)", pl.from_pandas(customers).lazy())
    refused("cannot be fitted .* not given “id”.* 'C' parameter", model=LogisticRegression(C=-1))
    refused("up to 65535", port=70_000)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused("cannot be used", port=taken.getsockname()[1])
