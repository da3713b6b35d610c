"""A file as people really save it gives the same table as a clean one."""

import gzip
import io

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from ndsviz.data.table import Roles, Table
from ndsviz.errors import Problem
from ndsviz.files import opening
from ndsviz.files.hints import Hints
from ndsviz.files.reading import read


def csv(table, encoding="utf-8", **options):
    return table.to_csv(index=False, **options).encode(encoding)


def excel(table, **options):
    stream = io.BytesIO()
    with pd.ExcelWriter(stream, engine="openpyxl") as book:
        pd.DataFrame({"About": ["Made up"]}).to_excel(book, sheet_name="Notes", index=False)
        table.to_excel(book, sheet_name="Data", index=False, **options)
    return stream.getvalue()


def dated(table, form):
    return table.assign(joined=pd.to_datetime(table.joined).dt.strftime(form))


def grouped(table):
    return table.assign(amount=table.amount.map("{:,.2f}".format, na_action="ignore"))


FORMS = {
    "tab": lambda t: csv(t, sep="\t"),
    "pipe": lambda t: csv(t, sep="|"),
    "space": lambda t: csv(t, sep=" ", na_rep="NA"),
    "decimal commas": lambda t: csv(t, sep=";", decimal=","),
    "quoted decimal commas": lambda t: csv(t, decimal=","),
    "thousands": lambda t: csv(grouped(t)),
    "German thousands": lambda t: csv(grouped(t), sep=";").translate(bytes.maketrans(b",.", b".,")),
    "percent": lambda t: csv(t.assign(share=t.share.map("{:.1%}".format))),
    "all quoted": lambda t: csv(t, quoting=1),
    "padded": lambda t: csv(t, quoting=1).replace(b'","', b'", "'),
    "BOM": lambda t: csv(t, "utf-8-sig"),
    "UTF-16": lambda t: csv(t, "utf-16", sep="\t"),
    "Windows-1252": lambda t: csv(t, "cp1252"),
    "CRLF": lambda t: csv(t, lineterminator="\r\n"),
    "CR": lambda t: csv(t, lineterminator="\r"),
    "title": lambda t: b"Customers, all regions\nExported today\n\n" + csv(t),
    "padded title": lambda t: b"Customers,,,,,\n,,,,,\n" + csv(t),
    "two headers": lambda t: b",X1,X2,X3,X4,Y\n" + csv(t),
    "units row": lambda t: csv(t).replace(b"churn\n", b"churn\n,EUR,share,,,\n"),
    "empty rows": lambda t: csv(t).replace(b"\n7,", b"\n\n,,,,,\n7,") + b"\n\n",
    "footnote": lambda t: csv(t) + b"Source: made up\n",
    "trailing separators": lambda t: csv(t).replace(b"\n", b",\n"),
    "uneven trailing separators": lambda t: csv(t).replace(b"yes\n", b"yes,,\n"),
    "N/A": lambda t: csv(t, na_rep="N/A"),
    "dashes": lambda t: csv(t, na_rep="-"),
    "label case": lambda t: csv(
        t.assign(churn=[f" {v.upper()}" if at % 3 == 0 else v for at, v in enumerate(t.churn)])
    ),
    "booleans": lambda t: csv(t.assign(churn=t.churn.map({"yes": "TRUE", "no": "FALSE"}))),
    "minus one": lambda t: csv(t.assign(churn=t.churn.map({"yes": "1.0", "no": "−1"}))),
    "day first": lambda t: csv(dated(t, "%d/%m/%Y")),
    "month first": lambda t: csv(dated(t, "%m/%d/%y")),
    "month names": lambda t: csv(dated(t, "%b %d, %Y")),
    "times": lambda t: csv(dated(t, "%Y-%m-%dT00:00:00Z")),
    "gzip": lambda t: gzip.compress(csv(t)),
    "parquet": lambda t: t.assign(joined=pd.to_datetime(t.joined), city=t.city.astype("category")).to_parquet(),
    "excel": lambda t: excel(t.assign(joined=pd.to_datetime(t.joined)), startrow=2, startcol=1),
}


@pytest.mark.parametrize("form", FORMS)
def test_same_as_the_clean_file(customers, form):
    table = Table(read(FORMS[form](customers)), Roles())
    columns = table.frame.columns
    assert (table.target, table.features) == ("churn", ("amount", "share", "city", "joined"))
    assert list(table.labels.y) == list(customers.churn == "yes")
    assert columns["amount"].values == approx(customers.amount.to_numpy(), nan_ok=True)
    assert columns["share"].values == approx(customers.share.to_numpy())
    for name in ("city", "joined"):
        assert [columns[name].spell(each) for each in columns[name].values] == list(customers[name])


def test_no_header(customers):
    frame = read(csv(customers, header=False, lineterminator="\r"))
    assert (len(frame), Table(frame, Roles("last")).target, frame.find("2")) == (2000, "column_6", "column_2")


def test_shift_jis():
    table = pd.DataFrame(
        {"都市": ["東京", "大阪", "名古屋"] * 20, "解約": ["はい", "いいえ", "いいえ"] * 20, "年齢": range(60)}
    )
    assert Table(read(csv(table, "cp932")), Roles("解約")).labels.positive == "はい"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("word", ["Maë Bîdô-Meçgütô", "Müller", "café", "Größe", "£5 ’ok’"])
def test_a_few_accents_survive(encoding, word):
    assert read(f"name,y\n{word},1\nplain,0\n".encode(encoding)).columns["name"].levels.to_pylist().count(word) == 1


def test_short_rows_are_padded():
    assert read(b"y,a\n1,2\n0\n1,5\n").columns["y"].values == approx([1, 0, 1])
    assert read(b"y,a,b\n1,2,3\n0,4\n1,5,6\n").columns["b"].values == approx([3, np.nan, 6], nan_ok=True)


@pytest.mark.parametrize(
    ("data", "hints", "expected"),
    [
        (b"a;y\n1,234;0\n2,500;1\n", Hints(decimal="comma"), [1.234, 2.5]),
        (b"a;y\n1,234;0\n2,500;1\n", Hints(decimal="point"), [1234, 2500]),
        (b"a,y\n01/02/1970,0\n01/03/1970,1\n", Hints(dates="day-first"), [31, 59]),
        (b"a,y\n01/02/1970,0\n01/03/1970,1\n", Hints(dates="month-first"), [1, 2]),
    ],
)
def test_what_is_ambiguous_is_asked_and_not_guessed(data, hints, expected):
    with pytest.raises(Problem, match="could"):
        read(data).use("a")
    assert read(data, hints).use("a").values == approx(expected)


def test_overrides(customers):
    assert list(read(excel(customers), Hints(sheet="notes")).columns) == ["About"]
    assert list(read(b"2023,2024\n1,2\n", Hints(header=1)).columns) == ["2023", "2024"]
    assert read(b"zip,y\n10115,0\n80331,1\n", Hints(text=("zip",))).columns["zip"].kind == "text"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b" \n\n", "empty"),
        (b"a,b\n", "no rows"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "picture"),
        (b'{"a": [1, 2]}', "JSON"),
        (b"PK\x03\x04 broken", "not a workbook"),
        (b"PAR1 broken", "damaged"),
        (gzip.compress(b"a,b\n1,2\n" * 100)[:-9], "cut short"),
        (b"a,y\n1,0\n2,1\n3,0,9\n4,1\n", "Line 4 has 3 cells"),
        (b'a,y\n1,0\n2,1\n5,1\n"3,0\n4,1\n', "quote opens in line 5"),
        (b"a,y\n1,0\n2,0\n", "only one class"),
        (b"a,y\n1,x\n2,y2\n3,z\n", "3 different values"),
        (b"a,b\n1,0\n2,1\n", "no column “y”"),
        (",".join(f"c{at}" for at in range(2001)).encode() + b"\n", "2,001 columns"),
    ],
)
def test_bad_files_name_their_cause(data, message):
    with pytest.raises(Problem, match=message):
        Table(read(data), Roles("y"))


def test_limits_on_unpacked_size_and_rows(monkeypatch, customers):
    monkeypatch.setattr(opening, "MAX_ROWS", 100)
    for data in csv(customers), customers.to_parquet(), excel(customers):
        with pytest.raises(Problem, match="rows, and the limit is 100"):
            read(data)
    monkeypatch.setattr(opening, "MAX_UNPACKED", 10_000)
    for data in gzip.compress(csv(customers)), excel(customers):
        with pytest.raises(Problem, match="unpacks to more"):
            read(data)


def test_cells_far_down_a_file_still_decide_their_columns(monkeypatch):
    monkeypatch.setattr("ndsviz.files.reading._BLOCK", 2_000)
    rows = [f"{at}.50,1.0,00{at % 3},{at}" for at in range(2_000)] + ["?,fraud,001,2000"]
    amount, label, code, count = read("\n".join(["amount,label,code,count", *rows]).encode()).columns.values()
    assert (amount.values[1_999], amount.gaps, count.values.sum()) == (1_999.5, 1, 2_001_000)
    assert (label.levels.to_pylist(), code.levels.to_pylist()) == (["1.0", "fraud"], ["000", "001", "002"])
