"""Groups, weights and counts; and what the audit makes of the other columns."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit

import ndsviz
from benchmarks import audits
from ndsviz.errors import Problem


def made(rows=40_000, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame({"p": expit(random.normal(-3.3, 1, rows)), "luck": random.random(rows)})
    columns = {"country": list("ABCDE"), "device": ["phone", "tablet", "desktop"], "age": range(18, 80)}
    return table.assign(**{name: random.choice(each, rows) for name, each in columns.items()})


def audited(table, times=1, **more):
    return ndsviz.audit(table.luck < table.p * times, table.p, by=table.drop(columns="luck"), **more)


@pytest.mark.parametrize("kind", audits.SOUND)
def test_at_most_one_sound_model_in_twenty_fails(kind):
    assert audits.false_alarms(kind, 6_000, range(40)) <= 2


def test_five_copies_of_each_row_in_a_group_tell_what_one_does():
    table = made(8_000)
    once = audited(table).frame()
    copied = audited(table.loc[table.index.repeat(5)], groups=table.index.repeat(5)).frame()
    assert copied[["low", "high"]].to_numpy() == approx(once[["low", "high"]].to_numpy(), rel=0.03)


@pytest.mark.parametrize("spell", ["A{}".format, int])
def test_an_id_whose_rows_move_together_is_the_group_and_is_named(spell):
    table = made(4_000).assign(account=[spell(at + 10_000) for at in range(4_000)])
    table = table.loc[table.index.repeat(5)]
    found, named = audited(table), audited(table, groups="account")
    assert "Rows with the same “account” move together" in found.details
    assert found.to_dict()["ratio_interval"] == approx(named.to_dict()["ratio_interval"])


def test_neither_independent_accounts_nor_faulty_shops_are_taken_for_groups():
    table = made().assign(account=np.arange(40_000) // 5, shop=[f"s{at % 500}" for at in range(40_000)])
    result = audited(table, np.where(table.shop == "s7", 12, 1))
    assert (result.to_dict()["group"], result.worst_segment["level"]) == (None, "s7")


def test_an_amount_that_repeats_is_no_id():
    table, random = made(), np.random.default_rng(1)
    table["paid"] = np.where(random.random(len(table)) < 0.2, 0, random.lognormal(6, 1, len(table)).round())
    result = audited(table, np.where(table.paid < 200, 2.5, 1))
    assert (result.to_dict()["group"], result.worst_segment["column"]) == (None, "paid")


@pytest.mark.parametrize(("name", "group"), [("account_id", "account_id"), ("shop", None)])
def test_large_accounts_are_groups_and_for_other_names_the_audit_says_how(name, group):
    table = made(30_000).assign(**{name: [f"A{at % 150}" for at in range(30_000)]})
    result = audited(table, np.random.default_rng(1).gamma(1.5, 1 / 1.5, 150)[table.index % 150])
    assert result.to_dict()["group"] == group and bool(result.faults) == (group is None)
    assert group or "If rows with the same “shop” belong together" in repr(result)


def test_counts_give_what_the_rows_themselves_give():
    table = made().assign(p=lambda t: t.p.round(2) + 0.001)
    table["y"] = table.luck < table.p * np.where(table.country == "C", 2, 1)
    lines = table.groupby(["p", "country", "y"]).size().rename("n").reset_index()
    lines["line"] = "L" + lines.index.astype(str)  # each holds one label, and is no group for that
    whole = ndsviz.audit(table.y, table.p, by=table.country)
    for counts in "n", lines.n.to_numpy():
        counted = ndsviz.audit(lines.y, lines.p, by=lines, counts=counts)
        pd.testing.assert_frame_equal(counted.frame(), whole.frame())
        assert (counted.cause, counted.strategy) == ("segment", "segment") and "40,000 rows" in counted.details
    assert "segment" not in ndsviz.audit(lines.y, lines.p, by=lines.country, sample_weight=lines.n).faults


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"counts": [1, 2.5, 1, 1]}, "2.5 in data row 2, where it needs a count"),
        ({"counts": [1, np.nan, 1, 1]}, "is empty in data row 2"),
        ({"counts": [1, 0, 1, 0]}, "all of one class"),
        ({"counts": "n"}, "no column “n”"),
        ({"groups": list("aabb")}, "under 5 groups"),
        ({"groups": [1, 2]}, "each of the 4 rows"),
        ({"true_rate": 5}, "such as 0.05 for 5%"),
        ({"true_rate": "low"}, "one number"),
    ],
)
def test_a_bad_description_is_a_problem(change, message):
    with pytest.raises(Problem, match=message):
        ndsviz.audit([0, 1, 0, 1], [0.1, 0.4, 0.5, 0.3], **change)


LEAKS = {
    "a number": lambda y, random: random.normal(10, 8, len(y)) + 25 * y,
    "whole days": lambda y, random: (random.normal(10, 8, len(y)) + 60 * y).round(),
    "a refund": lambda y, random: y * (random.random(len(y)) < 0.03) * random.lognormal(3, 1, len(y)),
    "a status": lambda y, random: np.where(
        y & (random.random(len(y)) < 0.3), "blocked", random.choice(["a", "b"], len(y))
    ),
    "a status that is nearly sure": lambda y, random: random.random(len(y)) < np.where(y, 0.6, 0.002),
    "a date": lambda y, random: pd.to_datetime(pd.Series(random.integers(300, size=len(y))).where(y), unit="D"),
}


@pytest.mark.parametrize("kind", LEAKS)
def test_a_column_recorded_with_the_outcome_is_set_aside_and_named(kind):
    table = made()
    result = audited(table.assign(later=LEAKS[kind](table.luck < table.p, np.random.default_rng(1))))
    assert (result.faults, result.to_dict()["group"]) == ([], None)
    assert "“later” (it gives the outcome away" in result.details


@pytest.mark.parametrize("times", [8, 0.02])
def test_a_segment_that_is_far_off_is_no_such_column(times):
    table = made()
    assert audited(table, np.where(table.country == "C", times, 1)).worst_segment["level"] == "C"


@pytest.mark.parametrize("rows", [12, 60, 200])
def test_one_small_level_with_only_positives_hides_nothing(rows):
    table = made()
    table.loc[: rows - 1, ["country", "luck"]] = "Z", 0.0
    assert "C" in set(audited(table, np.where(table.country == "C", 2, 1)).frame().query("off").level)


def test_a_fault_in_one_pair_is_found_and_repaired():
    table = made(100_000)
    bad = (table.country == "C") & (table.device == "phone")
    result = audited(table, np.where(bad, 1.7, np.where(table.country == "C", 0.65, 1)))
    assert result.finding.startswith("Where “country” is “C” and “device” is “phone”")
    exec(result.code["Python"], {"df": table})
    assert table.p_corrected[bad].mean() == approx(1.7 * table.p[bad].mean(), rel=0.1)


def test_finer_cuts_are_shown_only_if_they_find_more():
    table = made()
    for times in 1, np.where(table.country == "C", 2, 1), np.where(table.age > 60, 2, 1):
        assert len(audited(table, times).frame()) == 1 + 5 + 3 + 5
    assert audited(table, np.where(table.age == 41, 3, 1)).worst_segment["level"] == "41"


def test_no_fault_says_what_could_be_hidden_and_what_was_not_checked():
    results = [audited(made(rows).assign(id=range(rows), same="x")) for rows in (4_000, 64_000)]
    few, many = (each.to_dict()["could_hide"] for each in results)
    # Intervals shrink with the root of the number of rows.
    assert np.log(few["overall"]) / np.log(many["overall"]) == approx(4, rel=0.15)
    assert few["overall"] < few["typical_segment"] < few["smallest_segment"]
    assert f"could hide an error of up to {many['overall'] - 1:.0%} overall" in results[1].details
    assert "Not checked: “id” (an id); “same” (no two segments are large enough)." in results[1].details
