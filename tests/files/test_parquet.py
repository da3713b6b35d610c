import io
import json
import subprocess
import sys
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pytest import approx

from ndsviz.errors import Problem
from ndsviz.files.hints import Hints
from ndsviz.files.reading import read
from ndsviz.scores.recipe import Recipe
from ndsviz.scores.rewriting import rewrite


def saved(columns, metadata=None, **options):
    stream = io.BytesIO()
    pq.write_table(pa.table(columns, metadata=metadata), stream, **options)
    return stream.getvalue()


def corrected(data):
    target = io.BytesIO()
    rewrite(io.BytesIO(data), target, Recipe("p", 0.25), Hints())
    return target


def from_polars(columns, kind):
    stream = io.BytesIO()
    pl.DataFrame(columns).cast(kind).write_parquet(stream, row_group_size=2)
    return stream.getvalue()


@pytest.mark.parametrize(
    "save",
    [
        lambda columns: pd.DataFrame(columns).to_parquet(),
        lambda columns: pd.DataFrame(columns, dtype="category").to_parquet(),
        lambda columns: from_polars(columns, pl.String),
        lambda columns: from_polars(columns, pl.Categorical),
        lambda columns: saved({name: pa.array(cells, pa.string_view()) for name, cells in columns.items()}),
        lambda columns: saved(columns, use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY"),
    ],
)
def test_text_columns_read_like_any_other(save):
    data = save({"p": ["50%", None, "N/A", "1"], "city": ["Bonn", "bonn ", None, "Ulm"], "zip": ["01", "02"] * 2})
    frame = read(data)
    assert frame.use("p").values == approx([0.5, np.nan, np.nan, 1], nan_ok=True)
    assert [frame.use("city").spell(each) for each in frame.use("city").values] == ["Bonn", "Bonn", "", "Ulm"]
    assert frame.use("zip").kind == "text"
    assert pq.read_table(corrected(data))["p_corrected"].to_pylist() == [approx(0.2), None, None, 1]


@pytest.mark.parametrize(("decimal", "by_comma", "by_point"), [("comma", 1.25, 1250), ("point", 1250, 1.25)])
def test_a_decimal_mark_that_is_given_settles_numbers_stored_as_text(decimal, by_comma, by_point):
    data, hints = saved({"a": ["1,250", "2,500"], "b": ["1.250", "2.500"], "c": [0.5, 1.5]}), Hints(decimal=decimal)
    assert [each.values[0] for each in read(data, hints).columns.values()] == [by_comma, by_point, 0.5]
    rewrite(io.BytesIO(data), target := io.BytesIO(), Recipe("a", 1, scale="logit"), hints)
    assert pq.read_table(target)["a_corrected"][0].as_py() == approx(1 / (1 + np.exp(-by_comma)))


def test_sparks_types_and_values_stay():
    key, times = "org.apache.spark.sql.parquet.row.metadata", [datetime(9999, 12, 31), datetime(1, 1, 1), None]
    columns = {"p": [0.5] * 3, "until": times, "price": [Decimal("1.25")] * 3}
    options = {"use_deprecated_int96_timestamps": True, "store_decimal_as_integer": True}
    data = saved(columns, {key: json.dumps({"type": "struct", "fields": []})}, **options)
    after = pq.ParquetFile(corrected(data), coerce_int96_timestamp_unit="us")
    assert [leaf.physical_type for leaf in after.schema] == ["DOUBLE", "INT96", "INT32", "DOUBLE"]
    assert after.read(list(columns)).to_pydict() == columns
    assert json.loads(after.metadata.metadata[key.encode()])["fields"][-1]["name"] == "p_corrected"
    until = read(data).use("until")
    assert until.spell(until.values[0]) == "9999-12-31"


def test_nanoseconds_stay():
    times = pa.array([1_700_000_000_123_456_789], pa.timestamp("ns"))
    data = saved({"p": [0.5], "at": times}, use_deprecated_int96_timestamps=True)
    assert pq.read_table(corrected(data))["at"].combine_chunks() == times


@pytest.mark.parametrize("cells", [[[0.5]], [datetime(2024, 1, 1)], [b"\xff"], [True]])
def test_a_score_of_another_type(cells):
    with pytest.raises(Problem, match="“p” holds"):
        corrected(saved({"p": cells}))


@pytest.mark.parametrize("use", [read, corrected])
def test_repeated_long_texts_take_little_memory(use):
    rows = 200_000  # 400 MB of text
    texts = pa.DictionaryArray.from_arrays(np.arange(rows) % 5, [letter * 2000 for letter in "abcde"])
    data = saved({"p": np.full(rows, 0.5), "note": texts}, store_schema=False)
    script = (
        "import io, sys, pyarrow as pa; from test_parquet import read, corrected\n"
        f"{use.__name__}(sys.stdin.buffer.read()); print(pa.default_memory_pool().max_memory())"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], input=data, capture_output=True, cwd=Path(__file__).parent, check=True
    )
    assert int(done.stdout) < 200 * 2**20
