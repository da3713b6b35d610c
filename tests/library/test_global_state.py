"""Importing and calling the library leaves process-wide settings unchanged.

The checks run in a subprocess, since pytest replaces the warning filters and earlier tests may have set the others.
"""

import subprocess
import sys

SCRIPT = """
import csv
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

# Third-party packages may add filters when they are imported. Any other change is recorded, even a temporary one.
filter_changes = []


def record_caller(function):
    def wrapper(*args, **kwargs):
        module_name = sys._getframe(1).f_globals["__name__"]
        if module_name.partition(".")[0] == "ndsviz":
            filter_changes.append(module_name)
        return function(*args, **kwargs)

    return wrapper


warnings.filterwarnings = record_caller(warnings.filterwarnings)
warnings.simplefilter = record_caller(warnings.simplefilter)
warnings.resetwarnings = record_caller(warnings.resetwarnings)
warnings.catch_warnings.__enter__ = record_caller(warnings.catch_warnings.__enter__)


def list_pandas_options(options, prefix=""):
    for name, value in options.items():
        if isinstance(value, dict):
            yield from list_pandas_options(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def get_state():
    _, key, *position = np.random.get_state()
    return {
        "csv field size limit": csv.field_size_limit(),
        "numpy error state": np.geterr(),
        "numpy random state": (key.tobytes(), position),
        "pandas options": dict(list_pandas_options(pd.options.d)),
    }


directory = Path(sys.argv[1])
rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(1_500, 2)), columns=["a", "b"])
y = (X.a + rng.logistic(size=len(X)) > 2).astype(int)
scores = 1 / (1 + np.exp(2 - X.a))
table = X.assign(day=rng.choice(["13/01/2024", "02/03/2024"], len(X)), y=y)
table.to_csv(directory / "table.csv", index=False)
initial_state = get_state()

import ndsviz


def write_small_site():
    from ndsviz.present import site
    from ndsviz.present.pages import lesson

    site.BUDGETS = dict.fromkeys(site.BUDGETS, 0)
    site.EXAMPLES = ()
    lesson.STEPS = lesson.STEPS[1:2]
    ndsviz.site(X.assign(y=y), "y", directory / "site", settings={"repeats": 2, "ratios": "1,2"})


calls = {
    "read_table": lambda: ndsviz.read_table(directory / "table.csv", dates="month-first"),
    "correct": lambda: ndsviz.correct(scores, kept=0.1),
    "audit": lambda: ndsviz.audit(y, scores, by=table.day).write_html(directory / "audit.html"),
    "Encoder": lambda: ndsviz.Encoder(["a", "day"]).fit_transform(table),
    "LogisticModel": lambda: [ndsviz.LogisticModel(penalty).fit(X, y).predict(X) for penalty in ("l1", "l2")],
    "DownsampledClassifier": lambda: ndsviz.DownsampledClassifier(ratio=2, random_state=0).fit(X, y).predict(X),
    "Settings": lambda: ndsviz.Settings.of(rows=2_500).dataset(),
    "compare": lambda: ndsviz.compare(LogisticRegression(), X, y, random_state=0).to_html(),
    "tune": lambda: ndsviz.tune(LogisticRegression(), X, y, samplers="undersample", random_state=0).to_html(),
    "drift": lambda: ndsviz.drift(LogisticRegression(), X, y, ratios=[1, 2], repeats=1, random_state=0).to_html(),
    "site": write_small_site,
}
assert set(calls) == set(ndsviz.__all__) - {"explore"}
for name, call in calls.items():
    call()
    assert get_state() == initial_state, name
    filters = list(warnings.filters)
    call()
    assert warnings.filters == filters, name
    assert filter_changes == [], name
"""


def test_public_calls_leave_global_state_unchanged(tmp_path):
    result = subprocess.run([sys.executable, "-c", SCRIPT, tmp_path], capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stderr


def test_errors_module_is_available_after_import():
    code = "import ndsviz; assert issubclass(ndsviz.errors.Problem, ValueError); assert 'errors' in dir(ndsviz)"
    subprocess.run([sys.executable, "-c", code], check=True)
