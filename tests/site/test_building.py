"""What the site holds, and what a build does to its folder."""

import base64
import gzip
import json
import re
import time
from dataclasses import replace
from itertools import count, product

import pytest
from sklearn.tree import DecisionTreeClassifier

import ndsviz
from ndsviz import Settings
from ndsviz.app import publishing
from ndsviz.errors import Problem
from ndsviz.present import site
from ndsviz.present.choices import Choices
from ndsviz.present.pages import lesson, overview


@pytest.fixture
def quick(monkeypatch):
    """Only the main pages, with one stop for each slider."""
    monkeypatch.setattr(site, "BUDGETS", dict.fromkeys(site.BUDGETS, 0))
    monkeypatch.setattr(site, "EXAMPLES", ())
    monkeypatch.setattr(lesson, "STEPS", lesson.STEPS[1:2])


def contents(folder):
    return {each.relative_to(folder): each.read_bytes() for each in folder.rglob("*") if each.is_file()}


def unpacked(folder):
    packed = (re.match(rb'document.currentScript.packed = "(.*)"', each) for each in contents(folder).values())
    runs = [gzip.decompress(base64.b64decode(each[1])) for each in packed if each]
    return b"\n".join([*runs, *(each.read_bytes() for each in folder.glob("*.html"))]).decode()


def made_with(make):
    page = replace(overview.PAGE, make=make, parts=lambda _: {}, follow_up=lambda _: None)
    return site._variants(page, Choices.of(Settings.of(ratio=8, strategy="reweight")))[0]


def test_the_overview_has_every_combination_and_the_reports_own_ratio():
    variant, files = made_with(lambda each: iter([{"answer": repr(each.settings.plan)}])), {}
    assert len(list(variant.fit())) == 21 * 20 * 10 and not variant.notes
    runs = variant.published(files)["runs"]
    for weight, strategy in product((0.1, 7, "balanced"), ("none", "full")):
        packed = files[f"{site.ASSETS}/{runs[f'{weight}|{strategy}']}"].split(b'"')[1]
        frames = json.loads(gzip.decompress(base64.b64decode(packed)))
        assert frames["8"]["answer"] == repr(Settings.of(ratio=8, positive_weight=weight, strategy=strategy).plan)


def test_a_slow_model_gets_fewer_stops_within_the_budget_and_is_told(monkeypatch):
    clock, ticks = [0], count(1)

    def one_second(choices):
        clock[0] = next(ticks)
        yield {}

    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    variant = made_with(one_second)
    list(variant.fit())
    ratio, weight, strategy = (list(each.stops) for each in variant.sliders)
    assert clock[0] <= site.BUDGETS["overview"] + 1 and variant.published({})
    assert {1, 8, 1000} <= set(ratio) and len(weight) > 1 and {"none", "prior", "reweight"} <= set(strategy)
    assert f"“Downsampling ratio” has {len(ratio)} of its 21 stops" in variant.notes[0]


def test_a_site_on_a_users_table_holds_no_row_and_their_text_stays_text(customers, tmp_path, command, quick, reader):
    attack = "</script><img src=x onerror=alert(1)>"
    table = customers.assign(name=[f"Person-{at}" for at in range(2000)]).rename(columns={"city": attack})
    table.to_csv(tmp_path / "private.csv", index=False)
    said = command("site", "--data", tmp_path / "private.csv", "--target", "churn", "-o", tmp_path / "out")
    held = unpacked(tmp_path / "out")
    assert "slow to fit" in said and "Person-" not in held and "private.csv" not in held
    assert not any(f"{amount:.2f}" in held for amount in customers.amount if amount > 5000)
    page = reader((tmp_path / "out" / "drift.html").as_uri())
    page.locator("#below td", has_text=attack).first.wait_for()
    assert not page.locator("img").count()


def test_python_publishes_a_users_own_model(customers, tmp_path, quick):
    frame, model = customers[["share", "churn"]], DecisionTreeClassifier(max_depth=2)
    first = ndsviz.site(frame, "churn", tmp_path / "a" / "b", model=model, settings={"ratio": 3, "miss_cost": 7})
    assert first == tmp_path / "a" / "b" / "index.html" and "with DecisionTreeClassifier" in unpacked(first.parent)
    for settings, message in (
        ({"ratoi": 3}, "no setting “ratoi”"),
        ({"depth": 3}, "no effect"),
        ({"ratio": 0}, "must be"),
    ):
        with pytest.raises(Problem, match=message):
            ndsviz.site(frame, "churn", tmp_path, model=model, settings=settings)


def test_a_new_build_replaces_its_own_files_and_no_others(tmp_path, command, quick):
    command("site", "--rows=1000", "--seed=1", "-o", tmp_path / "a")
    mine = ["notes.html", f"{site.ASSETS}/mine.js", f"{site.ASSETS}/{'0' * 20}.js"]
    for name in mine:
        (tmp_path / "a" / name).write_text("mine")
    for name in "ab":
        command("site", "--rows=1000", "-o", tmp_path / name)
    assert set(map(str, contents(tmp_path / "a"))) == {*map(str, contents(tmp_path / "b")), *mine}


@pytest.mark.parametrize("writes", [0, 3, 9])
def test_an_interrupted_build_leaves_every_page_with_all_its_files(tmp_path, command, quick, monkeypatch, writes):
    command("site", "--rows=1000", "--seed=1", "-o", tmp_path)
    before, real, done = contents(tmp_path), publishing.replacing, count()

    def failing(path):
        if next(done) == writes:
            raise OSError(28, "No space left on device")
        return real(path)

    monkeypatch.setattr(publishing, "replacing", failing)
    assert "No space left" in command("site", "--rows=1000", "-o", tmp_path, fails=True)
    assert before.items() <= contents(tmp_path).items()


def test_a_page_that_it_did_not_write_is_never_replaced(tmp_path, command, fits):
    (tmp_path / "index.html").write_text("My course")
    assert "“index.html”, which ndsviz did not write" in command("site", "-o", tmp_path, fails=True)
    assert "not a folder" in command("site", "-o", tmp_path / "index.html" / "x", fails=True)
    assert list(contents(tmp_path).values()) == [b"My course"] and not fits
