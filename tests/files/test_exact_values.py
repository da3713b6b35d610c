"""Reading keeps every row, every digit of an id, and every fraction of a second."""

import io
import warnings
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ndsviz
from ndsviz.data.description import Description
from ndsviz.data.table import Roles, Table
from ndsviz.files.dataframes import as_categories, column_of
from ndsviz.files.hints import Hints
from ndsviz.files.reading import read


def write_table(table, path):
    if path.suffix == ".csv":
        table.to_csv(path, index=False, na_rep="NA")
    elif path.suffix == ".xlsx":
        table.to_excel(path, index=False, na_rep="NA")
    else:
        table.to_parquet(path)
    return path


def rank_densely(values):
    return np.unique(values, return_inverse=True)[1].tolist()


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize("column_count", [1, 3])
@pytest.mark.parametrize("missing_index", [0, 7, 19])
def test_row_of_missing_values_is_kept(tmp_path, suffix, column_count, missing_index):
    table = pd.DataFrame(np.random.default_rng(0).random((20, column_count)).round(4)).add_prefix("x")
    table.loc[missing_index] = np.nan
    pd.testing.assert_frame_equal(ndsviz.read_table(write_table(table, tmp_path / f"table.{suffix}")), table)


@pytest.mark.parametrize("block_size", [200, 2**20])
@pytest.mark.parametrize(
    ("header", "value", "missing_lines", "blank_lines"),
    [
        ("a", "{}.5", ["NA", '""', "null"], ["", "  "]),
        ("a,b", "{}.5,1", ["NA,NA", "NA,", ",N/A"], ["", ","]),
        ("a,b", "{}.5,word", ["NA,NA", "NA,", ",N/A"], ["", ",", " , "]),
    ],
)
def test_only_blank_lines_are_dropped(monkeypatch, block_size, header, value, missing_lines, blank_lines):
    monkeypatch.setattr("ndsviz.files.reading._BLOCK", block_size)
    lines = [header]
    expected = []
    for index in range(600):
        lines.append(value.format(index))
        expected.append(index + 0.5)
        if index % 70 == 69:
            lines.append(missing_lines[index // 70 % len(missing_lines)])
            expected.append(np.nan)
        if index % 45 == 44:
            lines.append(blank_lines[index // 45 % len(blank_lines)])
    np.testing.assert_array_equal(read("\n".join(lines).encode()).columns["a"].values, expected)


def test_long_cell_is_read():
    long_text = "word " * 100_000
    assert len(read(f'a,b\n1,"{long_text}"\n2\n3,x\n'.encode())) == 3


ID_STARTS = [-(2**63), -(2**60), -(2**53) - 20, 2**53 - 20, 2**63 - 40, 2**64 - 40, -(10**30), 10**30, 10**13]


@pytest.mark.parametrize("start", ID_STARTS)
def test_ids_from_python_stay_distinct(start):
    ids = list(range(start, start + 40))
    containers = [ids, [*ids, None], pd.Series(ids), pd.Series(map(Decimal, ids)), pl.Series(ids, dtype=pl.Int128)]
    containers.append(pl.Series(ids, dtype=pl.Decimal(38, 2)))
    for container in containers:
        column = column_of(container)
        assert len(set(column.values[:40])) == 40
        assert len(set(as_categories(column, fold_case=False).values[:40])) == 40


@pytest.mark.parametrize("start", ID_STARTS)
@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_ids_in_files_keep_every_digit(tmp_path, start, suffix):
    ids = list(range(start, start + 40))
    convert = Decimal if suffix == "parquet" else str
    table = pd.DataFrame({"id": [*map(convert, ids), None], "x": 0.5})
    loaded = ndsviz.read_table(write_table(table, tmp_path / f"table.{suffix}"))
    assert list(map(int, loaded.id.dropna())) == ids


@pytest.mark.parametrize("line_format", ["{},1", " {} ,1", "{}.0,1"])
@pytest.mark.parametrize("block_size", [2_000, 2**20])
@pytest.mark.parametrize("sign", [1, -1])
def test_long_ids_after_short_ones_stay_distinct(monkeypatch, line_format, block_size, sign):
    monkeypatch.setattr("ndsviz.files.reading._BLOCK", block_size)
    ids = [*range(6_000), *(sign * (2**60 + offset) for offset in range(40))]
    data = "\n".join(["id,x", *map(line_format.format, ids)]).encode()
    assert len(set(read(data).columns["id"].values)) == len(ids)


@pytest.mark.parametrize("cells", [["1,243.56-", "7.50", "588-"], ["1.243,56-", "7,50", "588-"]], ids=str)
def test_trailing_minus_is_a_sign(cells):
    data = "amount;x\n" + "".join(f"{cell};1\n" for cell in cells)
    assert read(data.encode()).numbers("amount").values.tolist() == [-1243.56, 7.5, -588]


def test_grade_with_a_minus_is_a_category():
    assert read(b"grade;x\n2-;1\n1;1\n3-;1\n").columns["grade"].kind == "text"


def test_large_measurements_stay_numbers():
    assert read(b"mass,x\n1e20,1\n-3.5e22,2\n5,3\n").columns["mass"].values.tolist() == [1e20, -3.5e22, 5]


@given(
    unit=st.sampled_from(["ms", "us", "ns"]),
    origin=st.sampled_from(["1700-01-01", "1969-12-31T23:59:59.999", "2026-03-01", "2250-01-01"]),
    offsets=st.lists(st.integers(0, 3_000), min_size=2, max_size=50),
)
def test_time_order_is_exact(unit, origin, offsets):
    timestamps = np.datetime64(origin, unit) + np.array(offsets)
    series = pd.Series(timestamps)
    for container in (timestamps, series, series.dt.tz_localize("UTC"), pl.Series(timestamps), series.astype(str)):
        splitter = Description(time=container).splitter(None, len(offsets))
        assert rank_densely(splitter.fields()["time"]) == rank_densely(offsets)


@pytest.mark.parametrize(
    ("suffix", "unit"),
    [("xlsx", "ms"), *((suffix, unit) for suffix in ("csv", "parquet") for unit in ("ms", "us", "ns"))],
)
def test_file_timestamps_are_exact(tmp_path, suffix, unit):
    offsets = np.random.default_rng(0).permutation(200)
    table = pd.DataFrame(
        {"time": np.datetime64("2026-03-01T12:00", unit) + offsets, "x": offsets % 7, "y": offsets % 2}
    )
    path = write_table(table, tmp_path / f"table.{suffix}")
    assert ndsviz.read_table(path).time.tolist() == table.time.tolist()
    splitter = Table(read(path.read_bytes()), Roles("y", time="time")).splitter
    assert rank_densely(splitter.fields()["time"]) == offsets.tolist()


def test_int96_timestamps_keep_nanoseconds():
    timestamps = np.datetime64("2026-03-01", "ns") + np.arange(5)
    stream = io.BytesIO()
    pq.write_table(pa.table({"time": timestamps}), stream, use_deprecated_int96_timestamps=True)
    assert read(stream.getvalue()).columns["time"].timestamps.to_numpy().tolist() == timestamps.tolist()


@pytest.mark.parametrize("order", ["auto", "day-first", "month-first"])
@pytest.mark.parametrize("template", ["{}/{}/2024", "{} {} 2024", "Mon, {}-{}-2024 10:30", "2024-{}-{}", "{}.{}.24"])
def test_date_parsing_emits_no_warning(order, template):
    with warnings.catch_warnings(action="error"):
        for first, second in [("13", "01"), ("01", "13"), ("02", "03"), ("05", "05"), ("00", "14"), ("40", "02")]:
            read(f"day;x\n{template.format(first, second)};1\n".encode(), Hints(dates=order, header=1))
