import re
from functools import partial

import numpy as np
import pytest
from app_driver import answer, charts, enter, frame, labelled, move, send, slider, sound, visit, words
from pytest import approx

from ndsviz import Settings
from ndsviz.app.navigation import PAGES
from ndsviz.present import report
from ndsviz.present.choices import Choices
from ndsviz.present.pages import drift
from ndsviz.studies import cache
from ndsviz.studies.decisions import EXAMPLES
from ndsviz.studies.workbench import train

STUDIES = {"overview": 5, "drift": 4, "compare": 3, "tuning": 3, "decisions": 1}


@pytest.mark.parametrize("page", PAGES)
@pytest.mark.parametrize("presenter", [False, True])
def test_every_page_opens_with_an_answer(page, presenter):
    app = visit(page, rows=10_000, presenter=presenter)
    assert answer(app) and not app.warning


@pytest.mark.parametrize(("samplers", "drawn"), [("undersample,hard", "1 negative in"), ("uniform", "1 row in")])
def test_compare_and_the_report_advise_only_samples_that_tuning_may(samplers, drawn):
    link = {"data": "clicks", "rows": 50_000, "sampler": "nearmiss"}
    advised = answer(visit("compare", **link, samplers=samplers)).partition(", keep")[2].rstrip(".")
    tuning = visit("tuning", **link, samplers=samplers)
    assert answer(tuning).startswith(f"Keep{advised}") and drawn in advised
    assert advised in report.build(Choices.of(Settings.of(**link), samplers=tuple(samplers.split(","))))
    assert "Sampler" not in [each.label for each in tuning.selectbox]


def test_the_finding_is_in_counts_and_in_the_data_sets_own_nouns():
    app = visit()
    # Recipe A: 0.27346, 0.10525 and 0.10083.
    assert (
        answer(app)
        == "Uncorrected, the model expects 273 of every 1,000 cases to be positive. 105 are. Corrected: 101."
    )
    assert [each["size"] for each in frame(app)["sample"]["parts"]] == [8_272, 8_272, 71_728 - 8_272]
    assert "of every 1,000 flights to be cancelled. 25 are." in answer(visit(data="flights"))
    assert "of every 10,000 ads to be clicked. 50 are." in answer(visit(data="clicks", prevalence=0.005, rows=100_000))


def test_nothing_is_green_or_called_corrected_without_remark_while_it_has_a_fault():
    assert frame(visit())["remark"]["tone"] == "good"
    app = visit(data="risk")
    assert answer(app).endswith("but with a fault.") and frame(app)["remark"]["tone"] == "fault"
    assert "Likely cause: with only 52 positives" in frame(app)["remark"]["more"]
    assert frame(visit(data="health"))["remark"]["tone"] != "good"


@pytest.mark.parametrize(
    "link",
    [{"ratio": 1, "positive_weight": 0.1}, {"ratio": 1000, "positive_weight": 100}, {"model": "tree", "ratio": 8}],
)
def test_the_current_point_is_on_its_chart(link):
    for name in ("means", "drift"):
        chart = frame(visit(rows=20_000, **link))[name]
        marked, axis = chart["data"][-1], chart["layout"]["yaxis"]
        low, high = 10 ** np.array(axis["range"]) if axis.get("type") == "log" else axis["range"]
        assert set(marked["x"]) == {link["ratio"]} and all(low <= each <= high for each in marked["y"])


def test_a_trees_formula_gives_its_plotted_probabilities():
    app = visit(rows=20_000, model="tree", strategy="platt")
    slope, bound, shift = map(float, re.findall(r"([\d.]+)\\,.*, ([\d.]+)\) ([-+\d.]+)", app.latex[0].value)[0])
    logits, _ = train(Settings.of(rows=20_000, model="tree", strategy="platt")).on("test")
    assert np.unique(logits) == approx([shift - slope * bound, shift + slope * bound], abs=1e-3)


def test_a_link_may_give_a_value_between_the_stops():
    app = visit(ratio=8, C=0.37, rows=12_345)
    assert [slider(app, name)["value"] for name in ("ratio", "C", "rows")] == ["8", "0.37", "12345"]


def test_another_data_set_keeps_what_was_chosen_and_reset_returns_to_its_recipe():
    chosen = {"model": "tree", "sampler": "hard", "strategy": "platt", "positive_weight": "2"}
    app = visit(rows=5000, **chosen)
    enter(app, "Data set", "clicks")
    assert app.query_params == {"data": "clicks", **chosen}
    assert [slider(app, name)["value"] for name in ("rows", "ratio", "noise")] == ["10000", "100", "10"]
    assert app.button(key="reset").click().run().query_params == {"data": "clicks"}


def test_nonsense_in_a_link_is_named_and_the_rest_is_used():
    app = visit(ratio="[x](y)", rows="-1", data="clicks")
    assert r"\[x\]" in app.warning[0].value and "rows must be" in app.warning[0].value
    assert "ads to be clicked" in answer(app)


def test_controls_that_do_not_apply_are_disabled_with_the_reason():
    app = visit(data="health", strategy="reweight", penalty="none")
    for name, reason in {"prevalence": "Real data", "positive_weight": "its own weights", "C": "no penalty"}.items():
        assert slider(app, name)["disabled"] and reason in slider(app, name)["help"]


def test_a_strategy_or_an_earlier_value_refits_nothing(fits):
    cache.shared.clear()
    visit(rows=5000), visit(rows=5000, positive_weight=2)
    before = len(fits)
    for link in {"strategy": "rough-beta"}, {"strategy": "em"}, {"strategy": "none"}, {"positive_weight": 2}:
        visit(rows=5000, **link)
    assert len(fits) == before > 0


def test_drift_shows_the_stuck_intercept_in_one_click():
    assert "exactly zero" in words(sound(visit("drift", rows=2500).button(key="stuck").click().run()))


def test_drift_of_trees_and_of_a_hundred_features():
    assert "Slopes are read only from" in words(visit("drift", model="boosting", rows=2500, rounds=5, repeats=2))
    assert len(charts(visit("drift", rows=5000, noise=100, repeats=2))[-1]["data"][0]["z"]) == 104


def test_a_slow_sweep_fills_in_and_ends_as_the_same_page(monkeypatch):
    quick = visit("drift", rows=2500, repeats=2)
    monkeypatch.setattr(drift, "PATIENCE", 0)
    slow = visit("drift", rows=2500, repeats=2)
    assert frame(slow) == frame(quick) and len(slow.get("bidi_component")) == len(quick.get("bidi_component")) + 1


def test_decisions_leads_with_the_extra_cost_and_follows_the_costs():
    app = visit("decisions")
    # By hand on recipe A's test rows: 776,200 − 392,700.
    assert "costs 384,000 more" in answer(app) and "example figures for fraud" in words(app)
    enter(enter(app, "Cases", 1000), "Currency", "EUR")
    assert answer(app).endswith("costs 3,840 EUR more. They forecast 273 events where 105 happen.")
    assert "example figures for fraud" in words(app) and "your figures" in words(enter(app, "Cost of a miss", 90))
    assert app.query_params["currency"] == "EUR"


def test_decisions_calls_things_what_they_are():
    assert "Corrected" not in words(visit("decisions", rows=5000, strategy="none"))
    assert (
        "Flagging nothing costs"
        in frame(visit("decisions", data="risk", **EXAMPLES["Fraud"].figures))["warning"]["text"]
    )
    assert "The correction leaves a fault" in frame(visit("decisions", rows=5000, model="tree"))["warning"]["text"]


def test_example_costs_belong_to_the_data_set(customers):
    app = visit("decisions", data="clicks")
    assert "example figures for ad clicks" in words(app)
    assert "example figures for flights" in words(enter(app, "Data set", "flights"))
    send(move(app, "data"), customers).button(key="use_table").click().run()
    assert answer(move(app, "decisions")).startswith("Uncorrected scores forecast") and "placeholders" in words(app)
    assert "Deciding on" in answer(app.button(key="example_Fraud").click().run())


def test_on_a_users_table_the_shortcuts_are_folded_away(customers):
    app = send(visit("data"), customers)
    app.button(key="use_table").click().run()
    assert "rough-beta" not in [stop for stop, *_ in slider(move(app, "overview"), "strategy")["stops"]]
    assert "rough-beta" in [
        stop for stop, *_ in slider(app.toggle(key="shortcuts").set_value(True).run(), "strategy")["stops"]
    ]


def test_the_overviews_third_chart_names_its_slopes():
    named = [each["hovertext"] for each in frame(visit(data="interaction"))["drift"]["data"] if "hovertext" in each]
    assert named == ["history", "diet", ["history", "diet"]]


@pytest.mark.parametrize("slot", ["table", "scores"])
def test_each_upload_page_has_an_example(slot):
    app = sound(visit("data" if slot == "table" else slot).button(key=f"example_{slot}_file").click().run())
    assert "30,000 rows, of which" in words(app) if slot == "table" else "“Germany”" in words(app)


def test_an_upload_runs_on_every_page_and_survives_a_bad_file(customers):
    app = send(visit("data"), customers)
    assert f"2,000 rows, of which {(customers.churn == 'yes').sum()} are positive" in app.success[0].value
    app.button(key="use_table").click().run()
    for page, figures in STUDIES.items():
        assert len(charts(move(app, page))) == figures
        assert app.query_params == {"data": "upload"}
    verdict = answer(move(app, "overview"))
    assert "picture" in send(move(app, "data"), b"\x89PNG\r\n\x1a\n\0\0\0").error[0].value
    labelled(send(app, customers.assign(churn="no")), "Target").set_value("churn").run()
    assert "only one class" in words(app)
    assert answer(move(app, "overview")) == verdict


@pytest.mark.parametrize("page", STUDIES)
def test_a_link_to_an_upload_asks_for_the_file(page):
    app = visit(page, data="upload")
    assert "never carries the file" in app.info[0].value and not charts(app)


def test_the_calculator():
    app = visit("scores")
    assert app.metric[0].value == "0.166667"
    enter(app, "Sampling in training", "counts")
    assert app.metric[0].value == "0.075" and "β = 0.0810811" in words(app)


def test_scores_with_labels_reach_the_decisions(scores):
    app = send(visit("scores", source="scores"), scores)
    assert "Say how the model was trained" in app.warning[0].value
    assert "too high" in words(enter(app, "Share kept", 0.2))
    sound(enter(app, "Share kept", 0.1))
    assert not app.warning and "No fault found" in words(app)
    happen = re.search(r"where ([\d,]+) happen", answer(move(app, "decisions")))[1]
    assert int(happen.replace(",", "")) == approx(scores.label.mean() * 100_000, abs=5)


def test_an_ambiguous_file_is_asked_about_and_the_answers_survive_a_page_change(customers):
    table = customers.assign(joined=[f"0{1 + at % 9}/0{1 + at % 7}/2024" for at in range(2000)])
    app = send(visit("data"), table)

    box = partial(labelled, app)
    assert "day first or month first" in app.warning[0].value
    box("Date order").set_value("day-first").run()
    assert next(each for each in app.expander if each.label == "Read it differently").proto.expanded
    box("Split").set_value("time").run()
    box("Time column").set_value("joined").run()
    box("Is it already downsampled?").set_value("kept").run()
    enter(app, "Share kept (β)", 0.1)
    app.button(key="use_table").click().run()
    assert "with the earlier sampling" in words(move(app, "overview"))
    move(app, "data")
    assert (box("Date order").value, box("Time column").value, app.text_input[0].value) == (
        "day-first",
        "joined",
        "0.1",
    )


def test_the_ratio_is_described_as_its_sampler_uses_it():
    app = visit(rows=2500, sampler="smote")
    assert frame(app)["means"]["layout"]["xaxis"]["title"]["text"].startswith("Multiply the positives by")
    assert ["2", "positives ×2", ""] in slider(app, "ratio")["stops"]


def test_a_zero_intercept_is_not_blamed_on_a_penalty_that_it_does_not_have():
    assert "penalty holds" not in words(visit("drift", data="clicks", C=0.001, positive_weight="balanced"))
