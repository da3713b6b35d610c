"""Which levels an audit's report names."""

import numpy as np
import pandas as pd
import pytest
from privacy_support import find_level_numbers, format_level, make_scores, read_output
from pytest import approx
from scipy.stats import spearmanr

import ndsviz
from ndsviz.auditing.labelling import Labelling
from ndsviz.auditing.study import Audit
from ndsviz.cli import main
from ndsviz.files.dataframes import frame_of
from ndsviz.scores.recipe import Recipe


def run_audit(table, **options):
    return ndsviz.audit(table.y, table.p, by=table, **options)


@pytest.mark.parametrize(("level_count", "expected_count"), [(5, 5), (19, 19), (20, 0), (60, 0)])
def test_column_is_listed_only_under_20_levels(level_count, expected_count):
    result = run_audit(make_scores(0, level_count=level_count))
    assert len(find_level_numbers(result.to_html())) == expected_count


def test_unused_categories_do_not_count():
    table = make_scores(0, level_count=5)
    table["handled_by"] = pd.Categorical(table.handled_by, [format_level(number) for number in range(60)])
    assert find_level_numbers(run_audit(table).to_html()) == set(range(5))


@pytest.mark.parametrize("kept", [1, 0.2])
@pytest.mark.parametrize("seed", range(3))
def test_only_the_failing_level_is_named(seed, kept):
    """A wrong `kept` puts most segments off, which is no failure of their own."""
    result = run_audit(make_scores(seed, level_count=25 + 10 * seed, shifted=[17]), kept=kept)
    assert find_level_numbers(result.to_html() + result._repr_html_() + result.plot().to_json()) == {17}


@pytest.mark.parametrize("level_count", [6, 40])
@pytest.mark.parametrize(("column", "template"), [("customerName", "Agent {}"), ("contact", "{}@example.org")])
def test_person_is_not_named_even_when_failing(column, template, level_count):
    table = make_scores(1, column, level_count, shifted=[3], template=template)
    result = ndsviz.audit(table.y, table.p, by=table[[column]])
    assert not find_level_numbers(result.to_html() + result._repr_html_())
    assert result.worst_segment["level"] == format_level(3, template)
    assert set(result.frame().level) >= set(table[column])


def test_numeric_person_column_is_numbered():
    table = make_scores(0, level_count=8, shifted=[3])
    table["patient"] = 7_654_300 + table.pop("handled_by").str[8:11].astype(int)
    result = run_audit(table)
    assert result.worst_segment["level"] == "7654303"
    assert "7654303" not in result.to_html()


def test_series_names_its_column():
    table = make_scores(0, "customer", 30, shifted=[3])
    page = ndsviz.audit(table.y, table.p, by=table.customer).to_html()
    assert find_level_numbers(page) == set(range(30))
    assert "code is omitted" not in page


@pytest.mark.parametrize(("column", "level_count", "expected"), [("handled_by", 24, {4}), ("customer", 12, set())])
def test_pair_names_only_the_level_that_explains_its_fault(column, level_count, expected):
    """Every level is off on phones, but only level 4 is further off than phones are."""
    table = make_scores(2, column, level_count, 100_000)
    rng = np.random.default_rng(3)
    table["device"] = rng.choice(["phone", "tablet", "desktop", "watch"], len(table))
    on_phone = table.device == "phone"
    in_cell = on_phone & (table[column] == format_level(4))
    table["y"] = rng.random(len(table)) < table.p * np.select([in_cell, on_phone], [7, 1.5], 1)
    result = run_audit(table)
    assert f"{column} × device" in set(result.frame().column)
    assert find_level_numbers(result.to_html()) == expected


def test_numbers_are_reproducible_and_unrelated_to_the_names():
    def get_level_numbers(seed):
        table = make_scores(seed, level_count=100).sort_values("handled_by")
        audit = Audit.of(frame_of(table), Recipe("p"), Labelling("y"))
        return audit.columns.cut("handled_by").parts[0].level_numbers.tolist()

    level_numbers = get_level_numbers(0)
    assert sorted(level_numbers) == list(range(1, 101))
    assert abs(spearmanr(level_numbers, range(100)).statistic) < 0.35
    assert level_numbers == get_level_numbers(0)
    assert level_numbers != get_level_numbers(1)


def test_periods_written_as_text_are_listed():
    table = make_scores(0, level_count=2)
    table["month"] = [f"{2020 + index % 3}-{1 + index // 3 % 12:02}" for index in range(len(table))]
    assert "(level " not in run_audit(table).to_html()


def test_report_withholds_the_lookup_table_and_the_command_prints_it(tmp_path, capsys):
    table = make_scores(0, "customer", 8, shifted=[3])
    table.to_csv(tmp_path / "scores.csv", index=False)
    arguments = ["audit", str(tmp_path / "scores.csv"), "--score=p", "--label=y", "-o", str(tmp_path / "report.html")]
    assert main(arguments) == 1
    page = read_output(tmp_path / "report.html")
    assert not find_level_numbers(page)
    assert "ndsviz audit command with --code" in page

    capsys.readouterr()
    main([*arguments, "--code"])
    printed = capsys.readouterr().out
    assert not find_level_numbers(read_output(tmp_path / "report.html"))
    exec(printed[printed.index("import numpy") : printed.index("\n-- ")], {"df": table})
    shifted_rows = table[table.customer == format_level(3)]
    assert shifted_rows.p_corrected.mean() == approx(shifted_rows.y.mean(), rel=0.05)

    main([*arguments, "--by=Customer"])
    assert find_level_numbers(read_output(tmp_path / "report.html")) == set(range(8))
    assert main([*arguments, "--code", "--json"]) == 2
