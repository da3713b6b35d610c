"""`ndsviz correct` adds one column, and changes nothing else."""

import gzip
import re

import openpyxl
import pandas as pd
import pytest
from pytest import approx

from ndsviz.files import appending


@pytest.fixture
def corrected(tmp_path, command):
    def run(data, *options, suffix=".csv"):
        source, target = tmp_path / f"in{suffix}", tmp_path / f"out{suffix}"
        source.write_bytes(data)
        command("correct", source, "--score", "p", *(options or ["--kept", 0.25]), "-o", target)
        return target.read_bytes()

    return run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("id,p\n007,0.50\nMüller,1\n", "id,p,p_corrected\n007,0.50,0.2\nMüller,1,1\n"),
        ("id;p\r\n007;0,5\r\n8;", "id;p;p_corrected\r\n007;0,5;0,2\r\n8;;"),
        ("id\tp\r1\t50%\r2\tN/A\r", "id\tp\tp_corrected\r1\t50%\t0.2\r2\tN/A\t\r"),
        (
            'Title\n\nid,p\n"a\nb, ""c""",0.5\n\n5" nail,0\n',
            'Title\n\nid,p,p_corrected\n"a\nb, ""c""",0.5,0.2\n\n5" nail,0,0\n',
        ),
        (
            "id,p,n\n1,0.5\n2,0,x\n3,1,y,,\n4,0,z\nThe end\n",
            "id,p,n,p_corrected\n1,0.5,,0.2\n2,0,x,0\n3,1,y,1\n4,0,z,0\nThe end\n",
        ),
        ("id,p\r\n1,0.5\n2,0\r\n", "id,p,p_corrected\r\n1,0.5,0.2\n2,0,0\r\n"),
        ("p,n\n0,x\n0.5\n1,y\n", "p,n,p_corrected\n0,x,0\n0.5,,0.2\n1,y,1\n"),
        ("p\n0.5\n\n0\n", "p,p_corrected\n0.5,0.2\n\n0,0\n"),
        ("p\n0,5\n0,0\n", "p;p_corrected\n0,5;0,2\n0,0;0\n"),
    ],
)
def test_every_original_byte_stays(corrected, before, after, encoding):
    assert corrected(before.encode(encoding)) == after.encode(encoding)


def test_blocks_never_cut_a_quoted_cell(corrected, monkeypatch):
    data = b"note,p\n" + b'plain,0.5\n"two\nlines",0.5\n' * 500
    monkeypatch.setattr(appending, "_BLOCK", 101)
    assert corrected(data) == data.replace(b"0.5", b"0.5,0.2").replace(b",p\n", b",p,p_corrected\n")


def test_other_terms_and_a_rate_for_each_row(corrected):
    assert corrected(b"p,n\n0.5,4\n0.5,1\n", "--one-in-column", "n").endswith(b"0.5,4,0.2\n0.5,1,0.5\n")
    assert corrected(b"p,n\n0.5,4\n", "--one-in", 2, "--class-weight", 1, 2).endswith(b",0.2\n")


def test_gzip_and_parquet(corrected, tmp_path):
    assert (
        gzip.decompress(corrected(gzip.compress(b"a,p\n1,0.5\n"), suffix=".csv.gz")) == b"a,p,p_corrected\n1,0.5,0.2\n"
    )
    table = pd.DataFrame({"id": ["007", "008"], "p": [0.5, None], "n": pd.array([1, None], "Int8")}, index=[5, 9])
    corrected(table.to_parquet(), suffix=".parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet"), table.assign(p_corrected=[0.2, None]))


def test_a_workbook_keeps_its_other_sheets_formulas_and_formats(corrected, tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = "=1+1"
    sheet = book.create_sheet("Scores")
    for row in ["Title"], [], ["id", "p"], ["007", 0.5], ["008", None], ["009", 1]:
        sheet.append(row)
    sheet["B4"].number_format = "0%"
    book.save(tmp_path / "book.xlsx")
    corrected((tmp_path / "book.xlsx").read_bytes(), suffix=".xlsx")
    after = openpyxl.load_workbook(tmp_path / "out.xlsx")
    assert list(after["Scores"].values)[2:] == [
        ("id", "p", "p_corrected"),
        ("007", 0.5, approx(0.2)),
        ("008", None, None),
        ("009", 1, 1),
    ]
    assert (after.worksheets[0]["A1"].value, after["Scores"]["B4"].number_format) == ("=1+1", "0%")


@pytest.mark.parametrize(("last", "message"), [("9,1.5", "1.5 in line 1,002"), ("9,high", "“high” in line 1,002")])
def test_a_late_fault_leaves_the_old_output_alone(tmp_path, command, monkeypatch, last, message):
    monkeypatch.setattr(appending, "_BLOCK", 500)
    (tmp_path / "in.csv").write_text("id,p\n" + "1,0.5\n" * 1000 + last)
    (tmp_path / "out.csv").write_text("old")
    assert message in command(
        "correct", tmp_path / "in.csv", "--score=p", "--kept=0.2", "-o", tmp_path / "out.csv", fails=True
    )
    assert (tmp_path / "out.csv").read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 2


def test_the_input_is_never_overwritten(tmp_path, command):
    (tmp_path / "in.csv").write_text("p\n0.5\n")
    (tmp_path / "link.csv").symlink_to(tmp_path / "in.csv")
    for name in ("in.csv", "link.csv"):
        assert "never overwritten" in command(
            "correct", tmp_path / "in.csv", "--score=p", "--kept=0.2", "-o", tmp_path / name, fails=True
        )
    assert (tmp_path / "in.csv").read_text() == "p\n0.5\n"


def test_labels_give_a_verdict_and_an_estimate(tmp_path, command, scores):
    scores.to_csv(tmp_path / "in.csv", index=False)
    common = "correct", tmp_path / "in.csv", "--score=score", "--label=label", "-o", tmp_path / "out.csv"
    assert f"24.8% where the truth is {scores.label.mean():.2%}" in command(*common, "--kept=0.5")
    assert float(re.search(r"β = ([\d.]+)", command(*common, "--estimate"))[1]) == approx(0.1, rel=0.05)
    assert pd.read_csv(tmp_path / "out.csv").score_corrected.mean() == approx(scores.label.mean())
