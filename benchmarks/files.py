"""Large files beside pandas: correcting and auditing ten million scores, and a wide table's first chart."""

import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv as arrow_csv
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

from benchmarks.browser import chromium, new_page, served, use_table
from benchmarks.measuring import COMMAND, cell, peak_megabytes, process, write_scores, write_table

_PANDAS = """
import sys, pandas as pd
table = pd.read_csv(sys.argv[1])
table["score_corrected"] = 0.2 * table.score / (0.2 * table.score + 1 - table.score)
table.to_csv(sys.argv[2], index=False)
"""
_PANDAS_AUDIT = """
import sys, numpy as np, pandas as pd
from scipy.special import logit
from sklearn import linear_model, metrics
table = pd.read_csv(sys.argv[1])
table["p"] = p = 0.2 * table.score / (0.2 * table.score + 1 - table.score)
y = table.label
for measure in metrics.log_loss, metrics.brier_score_loss, metrics.roc_auc_score, metrics.average_precision_score:
    print(measure(y, p))
print(p.mean() / y.mean(), linear_model.LogisticRegression(C=np.inf).fit(logit(p).to_frame(), y).coef_)
table["amount"] = pd.qcut(table.amount, 5)
for column in "country", "device", "shop", "day", "amount":
    print(table.groupby(column).agg(rows=("p", "size"), mean=("p", "mean"), rate=("label", "mean")))
"""


def write_segmented(path: Path, rows: int, off: float = 1.0) -> Path:
    """Scores of a model trained at β = 0.2, with five columns to cut by. One country's rate is `off` times theirs."""
    random = np.random.default_rng(0)
    score = random.beta(2, 6, rows).round(6)
    levels = {
        "country": [f"C{at}" for at in range(20)],
        "device": ["phone", "tablet", "desktop"],
        "shop": [f"shop-{at}" for at in range(200)],
        "day": [f"2024-06-{at:02}" for at in range(1, 31)],
    }
    codes = {name: random.integers(len(each), size=rows) for name, each in levels.items()}
    chance = 0.2 * score / (0.2 * score + 1 - score) * np.where(codes["country"] == 7, off, 1)
    columns = {name: pa.array(each).take(codes[name]) for name, each in levels.items()}
    columns |= {"amount": random.lognormal(3, 1, rows).round(2), "score": score}
    columns["label"] = (random.random(rows) < chance).astype(int)
    arrow_csv.write_csv(pa.table(columns), path, arrow_csv.WriteOptions(quoting_style="none"))
    return path


def _read_and_fit(path: Path) -> float:
    started = time.perf_counter()
    table = pd.read_csv(path)
    numbers = make_pipeline(SimpleImputer(), StandardScaler()), make_column_selector(dtype_include="number")
    encode = make_column_transformer(numbers, remainder=OneHotEncoder())
    with threadpool_limits(1):
        make_pipeline(encode, LogisticRegression()).fit(table.drop(columns="y"), table.y)
    return time.perf_counter() - started


def run() -> Iterator[Sequence[str]]:
    yield "Job", "ndsviz", "pandas", "Share", "Goal"
    with tempfile.TemporaryDirectory() as name:
        scores, out = write_scores(Path(name, "scores.csv"), 10_000_000), Path(name, "out.csv")
        mine = process(*COMMAND, "correct", scores, "--score", "score", "--kept", 0.2, "-o", out)
        theirs = process(sys.executable, "-c", _PANDAS, scores, out)
        yield (
            "`ndsviz correct`, 10,000,000 rows",
            cell(*mine),
            cell(*theirs),
            f"{mine[0] / theirs[0]:.2f}",
            "0.5, 500 MB",
        )

        for kind, off in ("sound", 1.0), ("faulty", 1.6):
            write_segmented(scores, 10_000_000, off)
            flags = "--score", "score", "--label", "label", "--kept", 0.2
            mine = process(*COMMAND, "audit", scores, *flags, allowed=[off != 1])
            theirs = process(sys.executable, "-c", _PANDAS_AUDIT, scores)
            job = f"`ndsviz audit`, 10,000,000 {kind} scores by five columns"
            yield job, cell(*mine), cell(*theirs), f"{mine[0] / theirs[0]:.2f}", "0.5, less memory"

        table = write_table(Path(name, "table.csv"), 1_000_000)
        with served() as server, chromium() as browser:
            page = new_page(browser)
            page.goto(server.url + "/data")
            page.wait_for_selector("input[type=file]", state="attached")
            started = time.perf_counter()
            use_table(page, table)
            mine = time.perf_counter() - started, peak_megabytes(server.pid)
        plain = _read_and_fit(table)
        yield "Upload to first chart, 1,000,000 × 30", cell(*mine), f"{plain:.1f} s", f"{mine[0] / plain:.2f}", "3"
