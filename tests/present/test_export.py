"""The script is run, and the report is checked for what it holds."""

import html
import json
import re
import shlex
import sys

import pytest

from ndsviz import Settings
from ndsviz.data.table import Roles, Table
from ndsviz.engine.strategies import STRATEGIES
from ndsviz.errors import Problem
from ndsviz.files.hints import Hints
from ndsviz.files.reading import read
from ndsviz.present import report, snippets
from ndsviz.present.charts import style
from ndsviz.present.choices import Choices
from ndsviz.present.pages import PAGES
from ndsviz.studies import experiment


def readable(page):
    """Without its scripts and styles."""
    return page.split("<main>")[1].split("</main>")[0]


def test_the_script_reproduces_the_experiment(customers, tmp_path, monkeypatch, capsys):
    path = tmp_path / "table.csv"
    customers.to_csv(path, sep=";", index=False)
    monkeypatch.setattr(sys, "argv", ["script", str(path)])
    table = Table(read(path.read_bytes(), Hints(separator="semicolon")), Roles("churn", drop=("city",), kept=0.5))
    for settings in (
        Settings.of(data="clicks", C=0.3, strategy="platt", positive_weight="balanced"),
        Settings.of(table, ratio=3),
    ):
        exec(snippets.script(settings), {})
        assert capsys.readouterr().out.splitlines() == [
            experiment.run(settings).verdict,
            str(experiment.measure(settings, settings.strategy)),
        ]


def test_the_report_is_small_and_holds_no_rows(customers, tmp_path, command):
    attack = "</script><img src=x onerror=alert(1)>"
    customers.assign(name=[f"Person-{at}" for at in range(2000)]).rename(columns={"share": attack}).to_csv(
        tmp_path / "private.csv", index=False
    )
    command("report", "--data", tmp_path / "private.csv", "-o", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert len(page.encode()) < 2_450_000
    assert "<img src=x" not in page and "Person-" not in page and "private.csv" not in page
    body = readable(page)
    assert not any(f"{amount:.2f}" in body for amount in customers.amount if amount > 5000)
    assert body.count('<div class="figure">') == 17


@pytest.mark.parametrize("costs", [{}, {"volume": 777, "currency": "R$", "miss_cost": 100}])
def test_the_reports_command_reproduces_it(tmp_path, command, costs):
    view = {"tolerance": 5, "repeats": 2, "ratios": (1, 10), "overlay": ("reweight",), "axes": "log", "split": True}
    choices = Choices.of(Settings.of(data="clicks", ratio=20, penalize_intercept=True), folds=2, **view, **costs)
    command(*shlex.split(report.command(choices))[1:-1], tmp_path / "again.html")
    assert (tmp_path / "again.html").read_text(encoding="utf-8") == report.build(choices)


def test_the_report_has_every_page_as_the_screen_shows_it():
    choices = Choices.of(Settings.of(data="risk", ratio=30), repeats=3, ratios=(2, 20), axes="linear", split=True)
    page = readable(report.build(choices))
    specs = [json.loads(each) for each in re.findall(r'application/json">(.*?)</script>', page)]
    frames = [frame for spec in specs for frame in spec["frames"].values()]
    drawn = [each["data"] for frame in frames for each in frame.values() if isinstance(each, dict) and "data" in each]
    for each in PAGES.values():
        shown = json.loads(json.dumps(each.frame(choices)))
        assert shown["answer"] in html.unescape(page) and shown["remark"]["text"] in html.unescape(page)
        assert all(chart["data"] in drawn for chart in shown.values() if isinstance(chart, dict) and "data" in chart)
    assert specs[1]["sliders"][0]["value"] == "30"


def first_page(**given):
    return html.unescape(readable(report.build(Choices.of(Settings.of(**given), repeats=1, folds=2)))).split("chapter")[
        0
    ]


def test_the_first_page_on_flights_is_in_proportion_and_in_plain_words():
    page = first_page(data="flights")
    assert "345 of every 1,000 flights to be cancelled. 25 are. Corrected: 26." in page
    assert "example figures for flights" in page and "no class weight" in page and " inches" in page
    assert "Switch to gradient boosting with Platt scaling: that passes every check." in page
    assert not re.search("failed|fraud|log loss|sound strategy|segment check|Also:", page, re.IGNORECASE)


@pytest.mark.parametrize("given", [{"model": "tree", "strategy": "none"}, {"data": "risk"}, {"ratio": 1000}])
def test_no_first_page_has_jargon_or_hides_the_class_weight(given):
    page = first_page(rows=5000, positive_weight=3, **given)
    assert "a class weight of 3" in page and not re.search("log loss|sound strategy|segment check", page, re.IGNORECASE)


def test_a_report_on_a_users_table_has_money_only_at_their_own_costs(customers):
    settings = Settings.of(Table(read(customers.to_csv(index=False).encode()), Roles("churn")))
    plain, priced = (readable(report.build(Choices.of(settings, **costs))) for costs in ({}, {"miss_cost": 100}))
    assert "No costs were given" in plain and "Deciding on" not in plain and "fraud" not in plain
    assert "Deciding on" in priced and "No costs were given" not in priced
    shown, _, folded = plain.partition("<summary>Heuristics")
    assert "(mistake)" not in shown and "(mistake)" in folded


def test_with_no_fit_there_is_no_report():
    with pytest.raises(Problem, match="No negatives are left"):
        report.build(Choices.of(Settings.of(rows=200, ratio=1000)))


def test_each_strategy_and_sampler_has_a_colour_of_its_own(monkeypatch):
    monkeypatch.setitem(STRATEGIES, "half", STRATEGIES["prior"])
    assert len({*map(style.colour, STRATEGIES), *style.SAMPLER_COLOURS.values()}) == len(STRATEGIES) + 4
