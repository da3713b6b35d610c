"""The audit, the written file and the generated code agree on which spellings are one level."""

import io
import unicodedata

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
from ndsviz.data.table import Roles, Table
from ndsviz.engine.pipeline import Plan
from ndsviz.files.cells import fold
from ndsviz.files.hints import Hints
from ndsviz.files.reading import read
from ndsviz.present import formulas
from ndsviz.present.level_code import SqlLevelMatcher, format_python_fold
from ndsviz.present.sql import DIALECTS
from ndsviz.present.warehouse import sql
from ndsviz.scores.recipe import Recipe
from ndsviz.scores.rewriting import rewrite


def decompose_text(text):
    return unicodedata.normalize("NFD", text)


def to_full_width(text):
    return "".join(chr(ord(letter) + 0xFEE0) if "!" <= letter <= "~" else letter for letter in text)


def make_scores(shifted_spellings, other_spellings, row_count=12_000):
    """Return scores whose true log-odds are higher by 1.3 where `region` is one of `shifted_spellings`."""
    rng = np.random.default_rng(len(shifted_spellings))
    logits = rng.normal(-2, 1, row_count)
    region = rng.choice([*shifted_spellings, *other_spellings], row_count)
    true_proba = expit(logits + 1.3 * np.isin(region, shifted_spellings))
    return pd.DataFrame({"region": region, "p": expit(logits), "y": rng.binomial(1, true_proba)}), true_proba


def fit_repair(table):
    """Return the CSV file of `table`, the code of its segment repair, and the column that the command writes."""
    data = table.to_csv(index=False).encode()
    frame = read(data)
    recipe = Audit.of(frame, Recipe("p"), Labelling("y", by=("region",))).recipe("segment")
    output = io.BytesIO()
    rewrite(io.BytesIO(data), output, recipe, Hints())
    return data, formulas.code(formulas.Fix.of(recipe, frame)), read(output.getvalue()).columns["p_corrected"].values


SPELLINGS = {
    "spaces": (["New York", "New\u00a0York", " NEW\u202fYORK "], ["Paris", "Rome", "Oslo"]),
    "accents": (
        ["Việt Nam", decompose_text("VIỆT NAM"), "Viê\u0323t Nam"],
        [decompose_text("Liên"), decompose_text("Côte"), "x"],
    ),
    "full width": ([to_full_width("Kobe"), "kobe", "ｺｳﾍﾞ"], ["Nara", to_full_width("Oboe"), "東京"]),
    "Hangul": (
        ["서울", decompose_text("서울")],
        [decompose_text("울산"), decompose_text("부산"), decompose_text("서산")],
    ),
    "region code": (["NA", "na", " NA"], ["EU", "APAC", "", "N/A", "null"]),
    "None": (["None", "NONE"], ["Gold", "Silver", "", "NULL"]),
}


@pytest.mark.parametrize("case", SPELLINGS)
def test_repair_reaches_every_spelling(case, run):
    table, true_proba = make_scores(*SPELLINGS[case])
    _, code, written = fit_repair(table)
    for spelling in table.region.unique():
        is_selected = (table.region == spelling).to_numpy()
        assert written[is_selected].mean() == approx(true_proba[is_selected].mean(), rel=0.2), spelling
    assert run(code, scores=table).p_corrected.to_numpy() == approx(written, abs=1e-7)


@pytest.mark.parametrize("missing_spellings", [[], [""]], ids=["no empty cells", "empty cells"])
@pytest.mark.parametrize("spellings", [["NA"], ["None"], ["none", "none", "None"], ["#NA"]], ids=str)
def test_level_loaded_as_null_raises(spellings, missing_spellings, query):
    table, _ = make_scores(spellings, ["EU", "APAC", "LATAM", "MEA", *missing_spellings])
    data, code, written = fit_repair(table)
    default_load = pd.read_csv(io.BytesIO(data))
    with pytest.raises(ValueError, match="keep_default_na=False"):
        exec(code["Python"], {"df": default_load})
    with pytest.raises(Exception, match="keep_default_na=False"):
        query(code, scores=default_load)
    text_load = pd.read_csv(io.BytesIO(data), keep_default_na=False, na_values=[""])
    assert query(code, scores=text_load).p_corrected.to_numpy() == approx(written, abs=1e-7)
    exec(code["Python"], {"df": text_load})
    assert text_load.p_corrected.to_numpy() == approx(written, abs=1e-7)


@pytest.mark.parametrize("level", ["NA", "null", "N/A", ""])
def test_data_frame_level_loaded_as_null_raises(level):
    table, _ = make_scores([level], ["a", "b", "c"])
    code = ndsviz.audit(table.y, table.p, by=table.region).code["Python"]
    exec(code, {"df": table})
    with pytest.raises(ValueError, match="loaded as missing"):
        exec(code, {"df": pd.read_csv(io.StringIO(table.to_csv(index=False)))})


def test_query_raises_for_a_spelling_that_it_cannot_normalize(query):
    table, _ = make_scores(["Zürich"], ["Bern", "Basel", "Chur"])
    _, code, _ = fit_repair(table)
    new_rows = pd.DataFrame(
        {"region": ["Zürich", decompose_text("ZÜRICH"), "São Tomé", "Côte d’Ivoire", "東京"], "p": 0.1}
    )
    corrected = query(code, scores=new_rows).p_corrected
    assert corrected[0] == corrected[1] > 2 * corrected[2:].max()
    with pytest.raises(Exception, match="NFKC"):
        query(code, scores=new_rows.assign(region=to_full_width("Zürich")))


def test_code_agrees_with_fold_on_random_spellings(query):
    rng = np.random.default_rng(0)
    pieces = [
        *'aAiIİ\u0131ßẞΣσςéÉệKk\uff4b\uff2b\u212aﬁfｶﾞカガ한 \u00a0\u2009\u3000\t"\u0301\u0307\u0323\u0302™²2',
        decompose_text("한"),
    ]
    spellings = pd.Series(["".join(rng.choice(pieces, rng.integers(1, 4))) for _ in range(3_000)])
    expected = pd.Series(fold(pa.array(spellings, pa.string())).to_pylist())
    for series in (spellings, spellings.astype(object)):
        assert eval(format_python_fold("series"), {"series": series}).tolist() == expected.tolist()

    matcher = SqlLevelMatcher(tuple(expected[:200].unique()), tuple(spellings[:100]))
    queries = {
        dialect: f"SELECT {matcher.format_level('spelling', mark)} AS level, "
        f"{matcher.format_undecidable_condition('spelling', mark)} AS is_undecidable FROM cells"
        for dialect, mark in DIALECTS.items()
    }
    result = query(queries, cells=pd.DataFrame({"spelling": spellings}))
    assert not result.is_undecidable[:100].any()
    is_listed = expected.isin(matcher.levels) | result.level.isin(matcher.levels)
    is_decided = is_listed & ~result.is_undecidable
    assert result.level[is_decided].tolist() == expected[is_decided].tolist()


def test_sampling_query_keeps_every_spelling_of_the_positive_label(query):
    rng = np.random.default_rng(0)
    is_positive = rng.random(4_000) < 0.1
    spellings = rng.choice(["a résilié", decompose_text("a résilié"), "A\u00a0RÉSILIÉ"], len(is_positive))
    table = pd.DataFrame({"x": rng.normal(size=len(is_positive)), "y": np.where(is_positive, spellings, "actif")})
    settings = Settings.of(Table(read(table.to_csv(index=False).encode()), Roles("y")))
    sample = query(sql(settings, Plan(5)), training=table.assign(id=table.index))
    assert (sample.y != "actif").sum() == is_positive.sum()
