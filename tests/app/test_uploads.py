import gc

import pandas as pd
import pytest
import streamlit as st
from app_driver import answer, enter, labelled, move, send, slider, sound, visit, words
from browser_driver import download
from playwright.sync_api import expect

from benchmarks.browser import NDSVIZ, go, on_page, served, upload, use_scores, use_table
from ndsviz.app import quota, uploads


def button(app, words):
    return next(each for each in app.button if words in each.label)


def test_weight_column_sets_the_true_rate_and_is_no_feature(customers):
    is_positive = customers.churn == "yes"
    table = customers.assign(
        design=is_positive.map({True: 1, False: 4}), balancing=is_positive.map({True: 9, False: 1})
    )
    app = enter(send(visit("data"), table), "Weight column", "design")
    assert "design" not in labelled(app, "Features").value
    assert f"the true rate is {is_positive.sum() / table.design.sum():.2%}" in app.success[0].value
    assert "look like class weights" in words(enter(app, "Weight column", "balancing"))


def test_a_changed_answer_visibly_waits(customers):
    app = send(visit("data"), customers)
    app.button(key="use_table").click().run()
    labelled(move(app, "data"), "Is it already downsampled?").set_value("kept").run()
    enter(app, "Share kept (β)", 0.1)
    assert "Not in use yet" in app.info[0].value and not app.success
    assert "not in use yet" in move(app, "overview").info[0].value
    move(app, "data").button(key="use_table").click().run()
    positives = (customers.churn == "yes").sum()
    rate = positives / (positives + 10 * (2000 - positives))
    assert slider(move(app, "overview"), "prevalence")["value"] == f"{rate:.3g}"


def test_use_this_table_is_not_lost_with_a_run_that_is_overtaken(customers, monkeypatch):
    app = send(visit("data"), customers)
    with monkeypatch.context() as overtaken:
        overtaken.setattr(uploads, "preview", lambda frame: st.stop())
        app.button(key="use_table").click().run()
    assert app.query_params.get("data") != "upload"
    assert app.run().query_params["data"] == "upload"


def test_a_removed_table_is_no_longer_in_use(customers):
    app = send(visit("data"), customers)
    app.button(key="use_table").click().run()
    move(move(app, "overview"), "data").button(key="remove_table_file").click().run()
    assert "2,000 rows" not in words(app)
    assert move(app, "overview").query_params == {"data": "gaussian"}


def test_past_the_bound_the_next_upload_is_refused_and_nobody_loses_theirs(customers, monkeypatch):
    gc.collect()
    before = sum(quota._held.values())
    first = send(visit("data"), customers)
    monkeypatch.setattr(quota, "CAPACITY", before + 1.5 * (sum(quota._held.values()) - before))
    second = send(visit("data"), customers)
    assert "all visitors' uploads share" in second.error[0].value
    assert "2,000 rows" in first.run().success[0].value
    move(move(first, "scores"), "data").button(key="remove_table_file").click().run()
    assert "2,000 rows" in send(second, customers).success[0].value


def test_a_refused_file_gives_way_to_the_next_visitors(customers, monkeypatch):
    gc.collect()
    junk = b"\x89PNG" + bytes(1_000_000)
    monkeypatch.setattr(quota, "CAPACITY", sum(quota._held.values()) + len(junk) + 1_000)
    first = send(visit("data"), junk)
    assert "2,000 rows" in send(visit("data"), customers).success[0].value
    assert "picture" in sound(first.run()).error[0].value


@pytest.mark.parametrize("wrong", [b"\x89PNG\0\0", b"note,page\nhello,1\n"], ids=["unreadable", "readable"])
def test_a_wrong_file_over_a_good_one_loses_nothing(wrong, customers, scores):
    app = enter(send(visit("scores"), scores), "Share kept", "0,1")
    finding = answer(app)
    send(app, wrong, "wrong.csv")
    button(app, "Dismiss" if app.error else "go back to “secret.csv”").click().run()
    assert answer(app) == finding and labelled(app, "Share kept").value == "0,1"

    enter(send(move(app, "data"), customers), "Split", "group")
    enter(app, "Group column", "joined").button(key="use_table").click().run()
    finding = answer(move(app, "overview"))
    send(move(app, "data"), wrong, "wrong.csv")
    assert answer(move(app, "overview")) == finding
    move(app, "data")
    button(app, "Dismiss" if app.error else "go back").click().run()
    assert labelled(app, "Group column").value == "joined" and app.success


def test_no_file_is_corrected_with_another_files_beta(scores):
    app = sound(visit("scores").button(key="example_scores_file").click().run())
    for _ in range(2):  # after the example, and after a file of the visitor's own
        assert labelled(app, "Share kept").value == "0.1"
        send(app, scores)
        assert labelled(app, "Share kept").value == "" and "Say how the model was trained" in app.warning[0].value
        enter(app, "Share kept", 0.1)


def test_a_real_server_frees_uploads_once_their_visitor_has_left(visitor, customers, scores, tmp_path, monkeypatch):
    pd.concat([customers] * 10).to_csv(table := tmp_path / "table.csv", index=False)
    scores.to_csv(scored := tmp_path / "scores.csv", index=False)
    # By the documented rule they count 3.5 and 2.6 MB, so both must be freed if both are to fit again.
    monkeypatch.setenv("NDSVIZ_UPLOAD_MB", "7")
    with served([*NDSVIZ, "--server.disconnectedSessionTTL=2"]) as server:
        for _ in range(2):
            page = visitor(server.url + "/scores")
            use_scores(page, scored)
            download(page, page.get_by_role("button", name="corrected file"))
            go(page, "Your data")
            expect(on_page(page, "table of your own")).to_be_visible()
            use_table(page, table)
            go(page, "Decisions")
            page.get_by_test_id("stMain").get_by_text("Your scores").click()
            page.wait_for_url("**source=scores*")

            other = visitor(server.url + "/scores")
            upload(other, scored)
            expect(on_page(other, "There is no room")).to_be_visible()
            page.close()
            other.wait_for_timeout(4000)  # the two seconds of grace, and some to spare


def test_a_page_names_its_own_controls(scores):
    app = send(visit("scores"), scores.assign(score=1 - scores.score))
    enter(app, "Share kept", 0.1)
    assert "“The scores are”" in words(app) and "--scale" not in words(app)


def test_undoing_a_reading_or_a_newer_table_brings_back_the_table_that_was_in_use(customers):
    app = send(visit("data"), customers)
    finding = answer(move(app.button(key="use_table").click().run(), "overview"))
    enter(enter(move(app, "data"), "Encoding", "cp1251"), "Encoding", "auto")
    assert app.success and not app.info
    send(app, customers[:1_000], "half.csv").button(key="use_table").click().run()
    assert answer(move(app, "overview")) != finding
    button(move(app, "data"), "go back to “secret.csv”").click().run()
    assert answer(move(app, "overview")) == finding and not app.info


def test_the_column_that_splits_is_not_shown_as_a_feature(customers):
    app = send(visit("data"), customers)
    assert labelled(app, "Features").value == ["amount", "share", "city", "joined"]
    enter(enter(app, "Split", "time"), "Time column", "joined")
    assert labelled(app, "Features").value == ["amount", "share", "city"]
    assert "joined" in labelled(enter(app, "Split", "random"), "Features").value
