"""Your scores gives the figures that Python gives, and asks what it cannot know."""

import numpy as np
from app_driver import answer, charts, enter, labelled, move, send, sound, visit, words
from scipy.special import expit, logit

import ndsviz
from ndsviz.app import examples
from ndsviz.app.show import plain


def test_the_example_has_the_finding_of_python_and_a_repair_to_choose():
    app, table = sound(visit("scores").button(key="example_scores_file").click().run()), examples.SCORES.make()
    result = ndsviz.audit(table.churn, table.score, kept=0.1, by=table[["country", "plan", "months"]])
    assert "“Germany”" in result.finding and app.subheader[0].value == plain(result.finding)
    assert plain(result.details) in words(app) and len(charts(app)) == 2
    assert "germany" not in app.code[0].value
    sound(labelled(app, "Correct with").set_value("segment").run())
    assert all("germany" in each.value for each in app.code)


def test_a_beta_for_each_row_is_asked_about_and_both_answers_are_checked(scores):
    table = scores.assign(beta=np.resize([0.02, 0.18], len(scores)))  # the scores are those of their mean, 0.1
    app = send(visit("scores"), table)
    enter(enter(app, "Sampling in training", "column"), "Column", "beta")
    assert "Say whether the model could see" in app.warning[0].value
    sound(app.radio[0].set_value("Yes").run())
    assert "The pooled β, 0.1, fits better" in app.warning[0].value
    assert sound(app.radio[0].set_value("No").run()).subheader[0].value.startswith("No fault found")


def test_a_segments_name_stays_text(scores):
    off = np.arange(len(scores)) % 4 == 0
    table = scores.assign(score=expit(logit(scores.score) - off), kind=np.where(off, "<b>**x**</b>|$y$", "plain"))
    app = enter(send(visit("scores"), table), "Share kept", 0.1)
    assert r"\<b\>\*\*x\*\*\</b\>\|\$y\$" in app.subheader[0].value
    assert "&lt;b&gt;**x**&lt;/b&gt;|$y$" in charts(app)[0]["layout"]["yaxis"]["ticktext"]


def test_decisions_follows_the_answers_as_they_now_stand(scores):
    app = enter(send(visit("scores", source="scores"), scores), "Share kept", 0.1)
    finding = answer(move(app, "decisions"))
    enter(move(app, "scores"), "Share kept", "")
    assert "Say how the model was trained" in move(app, "decisions").info[0].value
    # As when the visitor leaves before Your scores has run with the new answer.
    app.session_state["_visit"].uploads["scores_file"][-1].answers["kept_0"] = "0.1"
    assert answer(move(app, "decisions")) == finding


def test_the_page_takes_the_description_of_rows_that_python_takes(scores):
    table = scores[["score", "label"]].assign(account=scores.index // 3, w=1 + scores.index % 2, n=1 + scores.index % 3)
    app = enter(enter(send(visit("scores"), table), "Share kept", 0.1), "These rows are", "rate")
    assert "Give the true rate" in app.warning[0].value
    for title, given in (
        ("Their true rate", 0.04),
        ("Group column", "account"),
        ("Weight column", "w"),
        ("Count column", "n"),
    ):
        enter(app, title, given)
    rows = {"groups": "account", "sample_weight": "w", "counts": "n", "true_rate": 0.04}
    assert plain(ndsviz.audit(table.label, table.score, kept=0.1, by=table, **rows).details) in words(sound(app))
