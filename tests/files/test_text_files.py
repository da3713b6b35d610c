"""Headers, encodings and archives, as other programs write them."""

import bz2
import gzip
import io
import lzma
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from ndsviz.data.table import Roles, Table
from ndsviz.errors import Problem
from ndsviz.files import opening, reading, text
from ndsviz.files.hints import Hints
from ndsviz.files.reading import read
from ndsviz.scores.recipe import Recipe
from ndsviz.scores.rewriting import rewrite
from ndsviz.words import speaking_to


def corrected(data, score="p", hints=None, **recipe):
    target = io.BytesIO()
    rewrite(io.BytesIO(data), target, Recipe(score, 0.2, **recipe), hints or Hints())
    return target.getvalue()


def archive(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, data in members.items():
            packed.writestr(name, data)
    return stream.getvalue()


@pytest.mark.parametrize("separator", ["\t", " ", ","])
@pytest.mark.parametrize("names", [["p0", "p1"], ["p1"]])
def test_the_header_of_r_starts_at_the_second_column(separator, names):
    table = pd.DataFrame({"p0": [0.4, 0.9, 0.8], "p1": [0.6, 0.1, 0.2]}, index=["1", "2", "3"])[names]
    data = table.to_csv(sep=separator, index_label=False, quoting=2).encode()
    assert read(data).use("p1").values == approx(table.p1)
    after = pd.read_csv(io.BytesIO(corrected(data, "p1")), sep=separator)
    assert list(after.p1_corrected) == approx([0.230769, 0.021739, 0.047619], abs=1e-6)


def test_a_short_header_without_row_names():
    assert list(read(b"a,b\n1,2,\n3,4,\n").columns) == ["a", "b"]
    with pytest.raises(Problem, match="one name short"):
        read(b"a,b\n1,2,3\n1,4,5\n")
    assert read(b"n\n1 200\n2 300\n").use("n").values == approx([1200, 2300])


@pytest.mark.parametrize(
    "save",
    [
        lambda t: t.to_csv().encode(),
        lambda t: t.to_csv(sep=" ", index_label=False, na_rep="NA").encode(),
        lambda t: t.reset_index().to_csv(index=False).encode(),
        lambda t: t.to_parquet(),
    ],
)
def test_the_index_of_sampled_rows_is_no_feature(customers, save):
    table = Table(read(save(customers.drop(columns="id").sample(700, random_state=0))), Roles("churn"))
    assert table.features == ("amount", "share", "city", "joined")


@pytest.mark.parametrize(
    ("data", "names", "rows"),
    [
        (b"0,1\n0.7,0.3\n1.0,0.0\n", ["0", "1"], 2),
        (b",0,1\n0,0.7,0.3\n1,0.6,0.4\n", ["column_1", "0", "1"], 2),
        (b"0,1\n0.7,0\n0.6,1\n", ["column_1", "column_2"], 3),
        (b"0,1\n1,0.3\n2,0.4\n", ["column_1", "column_2"], 3),
        (b"0,1\n0.7,0.3\n1,0\n", ["column_1", "column_2"], 3),
    ],
)
def test_zero_and_one_as_a_header_or_as_data(data, names, rows):
    assert (list(read(data).columns), len(read(data))) == (names, rows)


@pytest.mark.parametrize(
    ("scale", "cells"), [("percent", "50% 90% 10%"), ("probability", "50% 90% 10%"), ("percent", "50% 90 10")]
)
def test_percent_cells_are_divided_once(scale, cells):
    data = ("id,p\n" + "".join(f"a,{cell}\n" for cell in cells.split())).encode()
    right, recipe = approx([0.166667, 0.642857, 0.021739], abs=1e-6), Recipe("p", 0.2, scale=scale)
    assert list(pd.read_csv(io.BytesIO(corrected(data, scale=scale))).p_corrected) == right
    assert recipe.apply([recipe.values(read(data), "p")], str)[1] == right


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1250", "Łódź Kraków Gdańsk"),
        ("cp1251", "Москва Казань Самара"),
        ("cp1252", "Besançon Nîmes Orléans"),
        ("cp1254", "İstanbul Muğla Eskişehir"),
        ("gb18030", "北京 上海 广州"),
        ("cp949", "서울 부산 인천"),
        ("utf-16-be", "Łódź Kraków Gdańsk"),
        ("utf-32", "Łódź Kraków Gdańsk"),
    ],
)
def test_reader_and_writer_decode_alike(encoding, words):
    name = words.split()[0]
    before = f"city,{name}\n" + "".join(f"{word},1\n" for word in words.split() * 5)
    assert set(read(before.encode(encoding)).columns["city"].levels.to_pylist()) == set(words.split())
    after = before.replace(",1", ",1,1").replace(f"{name}\n", f"{name},{name}_corrected\n")
    assert corrected(before.encode(encoding), name) == after.encode(encoding)


@pytest.mark.parametrize(
    ("encoding", "name", "words"),
    [
        ("cp1252", "Windows-1252", ["España", "Italia"]),
        ("cp1252", "Windows-1252", ["Málaga", "Logroño"]),
        ("cp1250", "Windows-1250", ["Gdańsk", "Łódź"]),
    ],
)
def test_a_few_letters_among_many_numbers_tell_the_code_page_and_the_guess_is_named(
    encoding, name, words, tmp_path, command
):
    data = ("id,city,p\n" + "".join(f"{at},{words[at % 2]},0.{at}\n" for at in range(500))).encode(encoding)
    frame = read(data)
    assert set(frame.columns["city"].levels.to_pylist()) == set(words)
    assert frame.notes[0] == f"{name} text (a guess, as in “{words[0]}”)"
    (tmp_path / "in.csv").write_bytes(data)
    said = command("correct", tmp_path / "in.csv", "--score=p", "--kept=.2", "-o", tmp_path / "out.csv")
    assert f"read as {name} text, as in “{words[0]}”" in said


@pytest.mark.parametrize("encoding", ["mac_roman", "cp850", "latin-1", "utf-16", "utf-8-sig", "cp500"])
def test_any_codec_can_be_named(tmp_path, command, encoding):
    (tmp_path / "in.csv").write_bytes("é,p\n1,1\n".encode(encoding))
    command("correct", tmp_path / "in.csv", "--score=é", "--kept=.2", "--encoding", encoding, "-o", tmp_path / "out")
    assert (tmp_path / "out").read_bytes() == "é,p,é_corrected\n1,1,1\n".encode(encoding)


@pytest.mark.parametrize(("encoding", "message"), [("rot13", "any other codec"), ("utf-8", "bytes e9")])
def test_a_wrong_codec(encoding, message):
    with pytest.raises(Problem, match=message):
        read(b"\xe9,p\n1,1\n", Hints(encoding=encoding))


def test_a_zip_archive_with_one_table():
    data = archive({"d/": "", "d/t.csv": "a,p\n1,0\n", "__MACOSX/d/._t.csv": "x"})
    assert list(read(data).columns) == ["a", "p"]
    assert zipfile.ZipFile(io.BytesIO(corrected(data))).read("d/t.csv") == b"a,p,p_corrected\n1,0,0\n"


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (b"% notes\n%\n\n@RELATION r\n@attribute a real\n@data\n1,2\n", "ARFF"),
        (b"@relation r\r\n@inputs a, b\r\n@data\r\n1, 2\r\n", "KEEL"),
        (b"-1 1:0.3 2:1\n+1 1:-2 3:4\n", "LIBSVM"),
        (b"-1 1:0.3\n+1 1:-2 3:4\n", "LIBSVM"),
        (b'{"p": 1}\n{"p": 0}\n', "JSON Lines"),
        (b"<html><table>", "HTML"),
        (b"<rows>\n  <row p='1'/>\n</rows>", "XML"),
        (b"ARROW1\0\0", "Feather"),
        (b"SQLite format 3\0", "SQLite"),
        (pickle.dumps([1]), "pickle"),
        (bz2.compress(b"a,p\n"), "bzip2"),
        (lzma.compress(b"a,p\n"), "xz"),
        (gzip.compress(b"X\n\0\0\0\3"), "R data"),
        (archive({"t.parquet": "PAR1"}), "inside an archive"),
        (archive({"a.csv": "", "b.csv": ""}), "“a.csv” and “b.csv”"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_other_formats_are_refused_by_name(data, name):
    for use in read, corrected:
        with pytest.raises(Problem, match=name):
            use(data)


@pytest.mark.parametrize("first", ["<id>,p", "{id},p", "ORC,p", "% done,p"])
def test_a_header_is_not_taken_for_another_format(first):
    assert len(read(f"{first}\n1,0.5\n2,0.25\n".encode())) == 2


def test_blocks_add_up_to_the_whole(customers, monkeypatch):
    notes = np.where(customers.id > 1000, "a long note\nof two lines" * 5, "short")
    data = customers.assign(note=notes).to_csv(index=False).encode()
    whole = read(data)
    monkeypatch.setattr(reading, "_BLOCK", 5000)
    for name, column in read(data).columns.items():
        assert column.values == approx(whole.columns[name].values, nan_ok=True)


def test_what_unpacks_to_too_much_is_refused(monkeypatch):
    monkeypatch.setattr(opening, "MAX_TEXTS", 10_000)
    assert read(gzip.compress(b"p,t\n" + (b"1," + b"x" * 2000 + b"\n") * 100)).nbytes < 5000
    with pytest.raises(Problem, match="long texts"):
        read(gzip.compress(b"p,t\n" + b"".join(b"1,%d%s\n" % (at, b"x" * 2000) for at in range(100))))
    monkeypatch.setattr(reading, "_BLOCK", 100)
    monkeypatch.setattr(text, "MAX_LINE", 1000)
    with pytest.raises(Problem, match="a line of more than"):
        read(archive({"t.csv": "x" * 2000}))


@pytest.mark.parametrize(
    ("interface", "decimal", "scale"),
    [
        ("page", "“Decimal mark” under “Read it differently”", "“The scores are”"),
        ("command", "--decimal", "--scale percent"),
        ("python", "Set decimal=", "divide them by 100"),
    ],
)
def test_a_message_names_the_control_of_its_place(interface, decimal, scale):
    frame = read(b"a;y\n1,234;0\n2,500;1\n")
    with speaking_to(interface):
        with pytest.raises(Problem, match=decimal):
            frame.use("a")
        with pytest.raises(Problem, match=scale):
            corrected(b"a,p\n1,50\n")


def test_the_row_and_value_at_fault():
    with pytest.raises(Problem, match=r"holds 1\.0000001 in line 3"):
        corrected(b"a,p\n1,0.5\n2,1.0000001\n")
    for cell in "high", "inf":
        with pytest.raises(Problem, match=f"“{cell}” in data row 2"):
            Recipe("p").values(read(f"a,p\n1,0.5\n,\n,{cell}\n".encode()), "p")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_the_first_accent_may_come_after_megabytes(encoding):
    rows = "city,n\n" + "Paris,1\n" * 400_000 + "Zürich,2\nKöln,3\nGießen,4\nMünchen,5\n" * 5
    assert "Gießen" in read(rows.encode(encoding)).columns["city"].levels.to_pylist()


def test_a_header_that_starts_with_a_tag_is_no_web_page():
    assert list(read(b"<b>price</b> now,y\n1,0\n2,1\n").columns) == ["<b>price</b> now", "y"]


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        ("EU NA APAC", ["APAC", "EU", "NA"]),
        ("DE NO NA n/a", ["DE", "NA", "NO"]),
        ("EU NA Asia Africa", ["Africa", "Asia", "EU", "NA"]),
        ("red NA blue", ["blue", "red"]),
        ("TRUE NA FALSE", ["FALSE", "TRUE"]),
        ("007 NA 012", ["007", "012"]),
    ],
)
@pytest.mark.parametrize("tail", ["", "1\n"], ids=["even rows", "a short row"])
def test_na_is_a_region_only_among_region_codes(cells, levels, tail):
    rows = "".join(f"{at},{cell}\n" for at, cell in enumerate(cells.split() * 20))
    column = read(f"n,place\n{rows}{tail}".encode()).columns["place"]
    assert sorted(map(column.spell, column.few)) == levels


def test_na_beside_two_labels_is_no_label():
    rows = "".join(f"{at % 7},{label}\n" for at, label in enumerate(["OK", "OK", "FRAUD", "NA"] * 20))
    labels = Table(read(f"x,status\n{rows}".encode()), Roles()).labels
    assert (labels.positive, len(labels.y)) == ("FRAUD", 60)


def test_a_first_row_with_a_stray_word_among_its_numbers_is_no_second_header():
    frame = read(("city,amount,score,y\nRome,,#DIV/0!,1\n" + "Rome,5,0.5,0\nOslo,7,0.2,1\n" * 10).encode())
    assert len(frame) == 21 and frame.columns["score"].stray == (0, "#DIV/0!")
