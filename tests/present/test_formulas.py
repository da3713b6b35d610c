"""Every snippet is run, and its numbers are compared."""

import io
import re
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pytest import approx
from scipy.special import expit

import ndsviz
from ndsviz import Settings
from ndsviz.auditing.labelling import Labelling
from ndsviz.auditing.study import Audit
from ndsviz.engine.cuts import Cut, Grouping
from ndsviz.engine.newton import to_logits
from ndsviz.files.dataframes import frame_of
from ndsviz.files.hints import Hints
from ndsviz.files.reading import read
from ndsviz.present import formulas
from ndsviz.scores.recipe import SCALES, Recipe
from ndsviz.scores.rewriting import rewrite
from ndsviz.scores.segment_shifts import SegmentShifts
from ndsviz.studies.workbench import train

RAW = np.r_[0, np.linspace(0.001, 0.999, 200), 1]


def results(fix, table, run):
    """The corrected column, by the code for one language."""
    return run(formulas.code(fix), scores=table)[fix.recipe.score + "_corrected"].to_numpy(float)


@pytest.mark.parametrize("key", ["prior", "platt", "isotonic", "em"])
@pytest.mark.parametrize("model", ["logistic", "forest"])
def test_snippets_of_a_strategy(key, model, run):
    correction = train(Settings.of(rows=10_000, positive_weight=3, model=model), key).correction
    assert results(formulas.Fix((correction,)), pd.DataFrame({"score": RAW}), run) == approx(
        expit(correction(to_logits(RAW))), abs=1e-8
    )


@pytest.mark.parametrize("name", ["order", "my score", "a\"b`c'); DROP TABLE scores; --\n{x}"])
@pytest.mark.parametrize("scale", SCALES)
def test_snippets_of_a_file_keep_names_as_names(name, scale, run):
    recipe = Recipe(name, positive_weight=2, beta_column="1 in", one_in=True, scale=scale)
    every = np.arange(len(RAW)) + 1.0
    found = results(formulas.Fix.of(recipe), pd.DataFrame({name: RAW, "1 in": every}), run)
    assert found == approx(recipe.apply([RAW, every], str)[1], abs=1e-9)


@pytest.mark.parametrize("key", ["prior", "platt", "isotonic"])
def test_a_nan_score_stays_missing(key, run):
    fix = formulas.Fix((train(Settings.of(rows=10_000), key).correction,))
    table = pa.table({"score": [float("nan"), None, 0.5]})
    assert np.isnan(results(fix, table, run)).tolist() == [True, True, False]


@pytest.mark.parametrize("cells", [["0.5", None], [Decimal("0.5"), None]])
def test_snippets_run_on_numbers_stored_otherwise(cells, run):
    data = pd.DataFrame({"id": [1, 2], "p": cells}).to_parquet()
    found = results(formulas.Fix.of(Recipe("p", 0.25), read(data)), pd.read_parquet(io.BytesIO(data)), run)
    assert found == approx([0.2, np.nan], nan_ok=True)


def test_snippets_say_what_to_do_first(run):
    fix = formulas.Fix.of(Recipe("p", 0.25, scale="percent"), read(b"Title\nid;p\n1;50,0%\n2;100%\n"))
    for code in formulas.code(fix).values():
        assert all(words in code for words in ("semicolon", "header in row 2", "“50,0%”", "50% must load as 0.5"))
    found = results(fix, pd.DataFrame({"p": [0.5, 1]}), run)
    assert found == approx([0.2, 1])


AWKWARD = "a\"b`c'); DROP TABLE scores; --\\{x}"
SEGMENTS = {
    "text": ["O'Hare", "back\\slash\\", "${x} {y}", "two\nlines", 'say "hi"', "İzmir\u00a0", "ΒΟΛΟΣ", "'; --"],
    "regions": ["NA", "EU", "APAC"],
    "flags": [True, False],
    "codes": ["007", "070", "7"],
    "numbers": [-1.5, 0, 0.1, 7],
    "bands": np.linspace(-1, 1, 1_001),
}


@pytest.mark.parametrize(("by_row", "from_file"), [(False, True), (True, True), (True, False)])
@pytest.mark.parametrize(
    ("key", "kind"), [("platt", "text"), ("isotonic", "text"), *(("segment", kind) for kind in SEGMENTS)]
)
def test_snippets_of_a_repair_give_what_the_command_writes(key, kind, by_row, from_file, run):
    random, levels = np.random.default_rng(0), SEGMENTS[kind]
    logits, codes, beta = random.normal(-1, 1, 4_000), random.integers(len(levels), size=4_000), [0.2, 0.5] * 2_000
    y = random.random(4_000) < expit(0.7 * logits + 2 * codes / len(levels) - 1)
    table = pd.DataFrame({"my score": expit(logits), "β": beta, AWKWARD: np.array(levels)[codes], "y": y})
    table.loc[:1, "my score"] = [0, 1]
    if by_row:  # and with gaps, which have a shift of their own
        table[AWKWARD] = table[AWKWARD].astype(object).where(table.index < 3_400, None)
    recipe = Recipe("my score", 0.3, 2, "β" if by_row else None)
    frame = read(table.to_parquet()) if from_file else frame_of(table)
    recipe = Audit.of(frame, recipe, Labelling("y", by=(AWKWARD,))).recipe(key)
    if key == "segment":
        assert max(map(abs, recipe.segments.shifts.values())) > 0.4

    new = table[:300].assign(**{AWKWARD: table[AWKWARD][:300].astype(object)})
    new.loc[2, "my score"], new.loc[3, AWKWARD] = np.nan, None
    new.loc[4, AWKWARD] = {"text": "unseen", "regions": "LATAM", "codes": "0007", "flags": None}.get(kind, 99)
    written = io.BytesIO()
    rewrite(io.BytesIO(new.to_parquet()), written, recipe, Hints())
    expected = pd.read_parquet(written)
    found = results(formulas.Fix.of(recipe), expected.drop(columns="my score_corrected"), run)
    assert found == approx(expected["my score_corrected"].to_numpy(), abs=1e-8, nan_ok=True)


def test_a_data_frames_segments_are_taken_as_they_are(run):
    random = np.random.default_rng(0)
    logits, grade = random.normal(-2, 1, 30_000), random.choice(["a", "A", "NA", "007", "7", " a"], 30_000)
    for bad in "a", "NA", "007":
        truth = expit(logits + 1.2 * (grade == bad))
        result = ndsviz.audit(random.random(30_000) < truth, expit(logits), by=pd.Series(grade, name="grade"))
        assert result.worst_segment["level"] == bad
        found = run(result.code, scores=pd.DataFrame({"score": expit(logits), "grade": grade})[:3_000])
        ratios = (
            found.score_corrected.groupby(grade[:3_000]).mean() / pd.Series(truth[:3_000]).groupby(grade[:3_000]).mean()
        )
        assert ratios.tolist() == approx([1] * 6, abs=0.12)


def test_na_among_region_codes_keeps_its_shift_in_a_block_that_has_no_other_code():
    regions = Cut((Grouping("region", np.arange(3), ["EU", "NA", "(missing)"]),))
    shifts = SegmentShifts.of(regions, np.array([0.1, 0.2, 0.3]))
    assert shifts([pa.array(["NA", "NA", "", None, "n/a"])], None, Hints()).tolist() == [0.2, 0.2, 0.3, 0.3, 0.3]


def repaired_file(tmp_path, columns, shift, separator=","):
    """A file in which `shift` is missing from the scores; its repair's code; and the download's numbers."""
    random, rows = np.random.default_rng(0), 12_000
    logits = random.normal(-1.5, 1, rows)
    table = pd.DataFrame({name: random.choice(cells, rows) for name, cells in columns.items()})
    table = table.assign(p=expit(logits), y=1 * (random.random(rows) < expit(logits + shift(table))))
    table.to_csv(path := tmp_path / "scores.csv", index=False, sep=separator)
    frame, written = read(path.read_bytes()), io.BytesIO()
    recipe = Audit.of(frame, Recipe("p"), Labelling("y")).recipe("segment")
    assert recipe.segments.columns == list(columns) and max(map(abs, recipe.segments.shifts.values())) > 0.4
    rewrite(io.BytesIO(path.read_bytes()), written, recipe, Hints())
    return path, formulas.code(formulas.Fix.of(recipe, frame)), read(written.getvalue()).columns["p_corrected"].values


def loaded_in_every_way(path, code, query, separator=","):
    """For each: the corrected column, or the error with which the code stopped."""
    said = {"ndsviz": ndsviz, "path": path}
    exec(re.search("df = ndsviz.*", code["Python"])[0], said)
    with duckdb.connect() as database:
        sniffed, as_text = (database.read_csv(str(path), all_varchar=each).to_arrow_table() for each in (False, True))

    def python(df):
        exec(code["Python"], {"df": df})
        return df

    ways = {
        "as the code says": lambda: python(said["df"]),
        "pandas": lambda: python(pd.read_csv(path, sep=separator)),
        "SQL, as text": lambda: query(code, scores=as_text),
        "SQL, guessed": lambda: query(code, scores=sniffed),
        "SQL, by pandas": lambda: query(code, scores=pd.read_csv(path, sep=separator)),
    }
    for way, load in ways.items():
        try:
            yield way, load().p_corrected.to_numpy(float)
        except Exception as error:
            yield way, error


AMOUNTS = np.random.default_rng(0).uniform(1, 3_000, 2_000)
SAVED = {
    "yes and no": ["Yes", "No", ""],
    "true and false": ["TRUE", "FALSE"],
    "codes": ["049", "001", "120", ""],
    "dollars": [f"${each:,.2f}" for each in np.sort(AMOUNTS)] + ["n/a"] * 100,
    "euros": [f"{each:_.2f} €".replace(".", ",").replace("_", ".") for each in np.sort(AMOUNTS)],
}


@pytest.mark.parametrize("kind", SAVED)
def test_the_code_gives_the_downloads_numbers_however_the_file_is_loaded(tmp_path, kind, query):
    cells, separator = SAVED[kind], ";" if kind == "euros" else ","
    first = cells[: len(cells) // 3 or 1]
    path, code, expected = repaired_file(tmp_path, {"k": cells}, lambda table: 1.2 * table.k.isin(first), separator)
    for way, found in loaded_in_every_way(path, code, query, separator):
        assert found == approx(expected, abs=1e-6), way


def test_the_code_of_a_pair_gives_the_downloads_numbers(tmp_path, query):
    columns = {"new": ["Yes", "No", ""], "amount": AMOUNTS.round(2)}
    path, code, expected = repaired_file(tmp_path, columns, lambda t: 1.0 * ((t.new != "Yes") ^ (t.amount > 1_800)))
    for way, found in loaded_in_every_way(path, code, query):
        assert found == approx(expected, abs=1e-6), way


@pytest.mark.parametrize("cells", [["007", "07", "7"], [f"{each:.1f}%" for each in np.sort(AMOUNTS) / 30]])
def test_where_loading_changes_the_cells_the_code_stops(tmp_path, cells, query):
    first = cells[: len(cells) // 3]
    path, code, expected = repaired_file(tmp_path, {"k": cells}, lambda table: 1.2 * table.k.isin(first))
    found = dict(loaded_in_every_way(path, code, query))
    assert found["as the code says"] == approx(expected, abs=1e-6) and "Load “k” as" in str(found["SQL, by pandas"])
    assert all(isinstance(each, Exception) or each == approx(expected, abs=1e-6) for each in found.values())


@pytest.mark.parametrize("key", ["platt", "isotonic"])
def test_the_code_keeps_the_order_of_large_log_odds(key, run):
    random = np.random.default_rng(0)
    logits = random.normal(-2, 1, 3_000)
    table = pd.DataFrame({"y": random.random(3_000) < expit(logits), "margin": 80 * (logits + 2)})
    recipe = Audit.of(frame_of(table), Recipe("margin", scale="logit"), Labelling("y")).recipe(key)
    margins = np.r_[table.margin[:200], -1e4, 1e4, np.nan]
    found = results(formulas.Fix.of(recipe), pd.DataFrame({"margin": margins}), run)
    assert found == approx(recipe.apply([margins], str)[1], abs=1e-8, nan_ok=True)
    assert found[:200] == approx(expit(logits[:200]), abs=0.25) and len(np.unique(found)) > 10
