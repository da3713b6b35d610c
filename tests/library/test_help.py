"""The library explains itself."""

import inspect
import re
import subprocess
import sys

import dask.dataframe
import duckdb
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression

import ndsviz
from ndsviz.errors import Problem

CALLS = [getattr(ndsviz, name) for name in ndsviz.__all__ if name != "Settings"]


@pytest.mark.parametrize("call", [*CALLS, ndsviz.DownsampledClassifier.fit], ids=lambda each: each.__name__)
def test_every_parameter_is_named_and_documented(call):
    section = re.search(r"Parameters\n-+\n(.*?)(\n\n|$)", inspect.getdoc(call), re.DOTALL)[1]
    documented = re.findall(r"^\**(\w+).*\n    \w|^\**(\w+).*\n    \W", section, re.MULTILINE)
    parameters = {name: each for name, each in inspect.signature(call).parameters.items() if name != "self"}
    assert {first or second for first, second in documented} == set(parameters)
    assert call.__name__ == "fit" or all(each.kind is not each.VAR_KEYWORD for each in parameters.values())


@pytest.mark.parametrize(
    ("lazy", "method"),
    [(pl.LazyFrame, "collect"), (dask.dataframe.from_pandas, "compute"), (duckdb.from_df, "fetchdf")],
)
def test_a_lazy_frame_is_told_what_to_do(lazy, method):
    frame, y = lazy(pd.DataFrame({"x": [0.1, 0.2]})), [0, 1]
    for call in (
        lambda: ndsviz.tune(LogisticRegression(), frame, y),
        lambda: ndsviz.DownsampledClassifier().fit(frame, y),
        lambda: ndsviz.audit(y, [0.1, 0.2], by=frame),
        lambda: ndsviz.explore(frame, "x"),
    ):
        with pytest.raises(Problem, match=rf"is a lazy .*\.{method}\(\) to load it.*kept="):
            call()


def test_the_health_data_needs_no_statsmodels():
    code = "import sys, ndsviz; sys.modules['statsmodels'] = None\n"
    code += "print(ndsviz.Settings.of(data='health').dataset().rows)"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"20190"
