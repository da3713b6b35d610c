import io
import zipfile

import openpyxl
import pytest
from openpyxl.styles import Font
from pytest import approx

from ndsviz.data.table import Roles, Table
from ndsviz.errors import Problem
from ndsviz.files import opening
from ndsviz.files.hints import Hints
from ndsviz.files.reading import read
from ndsviz.scores.recipe import Recipe
from ndsviz.scores.rewriting import rewrite

RIGHT = approx([0.166667, 0.642857], abs=1e-6)


@pytest.fixture
def book():
    book = openpyxl.Workbook()
    book.active.title = "Scores"
    for row in ["id", "p"], [1, 0.5], [2, 0.9]:
        book.active.append(row)
    return book


def saved(book):
    stream = io.BytesIO()
    book.save(stream)
    return stream.getvalue()


def corrected(book, **recipe):
    target = io.BytesIO()
    rewrite(io.BytesIO(saved(book)), target, Recipe("p", 0.2, **recipe), Hints())
    return openpyxl.load_workbook(target)["Scores"]


def test_the_visible_sheet_is_corrected_and_named(book, tmp_path, command):
    old = book.create_sheet("old", 0)
    for row in [["id", "p"], *[[3, 0.1]] * 9]:
        old.append(row)
    old.sheet_state, book.active = "hidden", 1
    book.save(tmp_path / "in.xlsx")
    assert "“Scores”" in command("correct", tmp_path / "in.xlsx", "--score=p", "--kept=.2", "-o", tmp_path / "o.xlsx")
    assert [cell.value for cell in openpyxl.load_workbook(tmp_path / "o.xlsx")["Scores"]["C"][1:]] == RIGHT
    assert len(read(saved(book), Hints(sheet="old"))) == 9


@pytest.mark.parametrize("scale", ["percent", "probability"])
@pytest.mark.parametrize("form", ["0%", "0.000%"])
def test_the_percent_format(book, scale, form):
    book.active["B2"].number_format = book.active["B3"].number_format = form
    assert [cell.value for cell in corrected(book, scale=scale)["C"][1:]] == RIGHT
    book.active["B2"] = 0.12345
    recipe = Recipe("p", scale=scale)
    assert recipe.apply([recipe.values(read(saved(book)), "p")], str)[0] == approx([0.12345, 0.9])


def test_a_percent_sign_that_is_only_a_label(book):
    for name, value in ("B2", 50), ("B3", 90):
        book.active[name], book.active[name].number_format = value, '0"%"'
    assert [cell.value for cell in corrected(book, scale="percent")["C"][1:]] == RIGHT


def test_the_column_goes_next_to_the_data(book):
    for name in "C1", "C2", "H2", "XFD3":
        book.active[name].font = Font(bold=True)
    book.active["F3"] = "a note"
    sheet = corrected(book)
    assert (sheet["C1"].value, sheet["F3"].value, sheet["H2"].font.bold) == ("p_corrected", "a note", True)
    assert [cell.value for cell in sheet["C"][1:]] == RIGHT


@pytest.mark.parametrize("row", [2, 3, 4])
@pytest.mark.parametrize(("cell", "words"), [("#DIV/0!", "#DIV/0!"), ("#N/A", "#N/A"), ("=1/2", "no value")])
def test_errors_and_formulas_with_no_value_are_no_gaps(book, row, cell, words):
    book.active[f"B{row}"] = cell
    with pytest.raises(Problem, match=f"row {row} .*{words}"):
        corrected(book)
    with pytest.raises(Problem, match=f"row {row} .*{words}"):
        read(saved(book)).use("p")


def test_a_feature_of_formulas_with_no_value_is_not_left_out_in_silence(book):
    for at, cell in enumerate(["f", "=1+1", "=1+2"], 1):
        book.active[f"C{at}"] = cell
    with pytest.raises(Problem, match="no value"):
        Table(read(saved(book)), Roles("id", "2"))
    assert Table(read(saved(book)), Roles("id", "2", drop=("f",))).features == ("p",)


def test_a_formula_with_a_value_is_read(book):
    book.active["B2"], stream = "=1/2", io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(saved(book))) as old, zipfile.ZipFile(stream, "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"<v />", b"<v>0.5</v>").replace(b"<v></v>", b"<v>0.5</v>"))
    assert read(stream.getvalue()).use("p").values == approx([0.5, 0.9])


def test_what_is_small_only_in_the_file_is_refused(book, monkeypatch):
    monkeypatch.setattr(opening, "MAX_TEXTS", 50_000)
    for _ in range(100):
        book.active.append(["x" * 2000, 0.5])
    with pytest.raises(Problem, match="long texts"):
        read(saved(book))
    book.active["XFD1000000"] = 1
    with pytest.raises(Problem, match="16,384 columns"):
        read(saved(book))
