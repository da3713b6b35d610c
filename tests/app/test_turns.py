"""Work that nobody waits for stops, heavy work queues, and only what is really slow is refused."""

import itertools
import threading
from dataclasses import replace
from types import SimpleNamespace

import pytest
from app_driver import visit, words
from sklearn.ensemble import RandomForestClassifier

from ndsviz import Settings
from ndsviz.app import live, state, turns
from ndsviz.pacing import watched_by, watcher
from ndsviz.present.choices import Choices
from ndsviz.present.pages import overview
from ndsviz.present.screen import Slider
from ndsviz.studies import cache, experiment
from ndsviz.studies.workbench import sample, train


class Overtaken(turns.Run):
    def checkpoint(self):
        raise InterruptedError


def test_an_overtaken_run_computes_nothing(fits):
    cache.shared.clear()
    with watched_by(Overtaken()), pytest.raises(InterruptedError):
        experiment.run(Settings.of(rows=500))
    assert not fits


def test_heavy_work_waits_its_turn_and_leaves_the_queue_when_overtaken():
    order = []

    def work():
        with turns.Run().turn(cache.HEAVY):
            order.append("second")

    with turns.Run().turn(cache.HEAVY):
        (second := threading.Thread(target=work)).start()
        with pytest.raises(InterruptedError), Overtaken().turn(cache.HEAVY):
            order.append("overtaken")
        with turns.Run().turn(cache.HEAVY - 1):
            order.append("light")
    second.join()
    assert order == ["light", "second"]


def test_a_forest_is_refused_by_its_measured_pace_and_only_on_a_page(monkeypatch):
    link = {"rows": 50_000, "ratio": 1, "model": "forest", "trees": 10, "min_leaf": 200}
    monkeypatch.setattr(turns.time, "thread_time", itertools.count(step=60).__next__)
    assert "more minutes" in words(visit(**link))
    settings = Settings.of(**link)
    rows = sample(settings).batch
    at_once = RandomForestClassifier(10, min_samples_leaf=200, random_state=42).fit(rows.x, rows.outcomes.y)
    assert (train(settings).model.estimator.predict_proba(rows.x) == at_once.predict_proba(rows.x)).all()


def test_work_made_ahead_waits_until_every_move_is_served(fits):
    cache.shared.clear()

    def ahead():
        with turns.running(ahead=True):
            experiment.run(Settings.of(rows=500))

    with turns.running():
        (worker := threading.Thread(target=ahead)).start()
        worker.join(0.2)
        assert not fits
        turns.served()
        worker.join()
    assert fits


def test_a_move_is_urgent_for_as_long_as_it_queues(monkeypatch):
    monkeypatch.setattr(turns, "_URGENT", 0)
    assert turns.Run().urgent and not turns.Run(ahead=True).urgent
    with turns.running():
        assert not watcher().urgent


def test_a_first_screen_goes_before_the_rest_of_another_page(monkeypatch):
    monkeypatch.setattr(turns, "_SLICE", 60)
    scheduler, first, order = turns.Scheduler(), turns.Run(), []

    def visit(name, delay):
        scheduler.take(run := turns.Run(), delay)
        order.append(name)
        scheduler.leave(run)

    scheduler.take(first)
    threads = [threading.Thread(target=visit, args=each) for each in (("rest", 60), ("first screen", 0))]
    for count, thread in enumerate(threads, 1):
        thread.start()
        while len(scheduler._due) < count:
            thread.join(0.01)
    assert not order
    scheduler.leave(first)
    for thread in threads:
        thread.join()
    assert order == ["first screen", "rest"]


@pytest.mark.parametrize(("visitors", "seconds", "crowded"), [(30, 0.1, True), (30, 0.01, False), (1, 4, False)])
def test_a_server_is_crowded_by_many_dear_moves_only(monkeypatch, visitors, seconds, crowded):
    monkeypatch.setattr(turns, "_spent", [(turns.time.monotonic(), str(at), seconds) for at in range(visitors)])
    assert turns.crowded() == crowded


def made_ahead(seconds_each, monkeypatch, last_slider="", follow_up=lambda made: None):
    """What a screen makes with nobody touching it, by a clock that moves only when a frame is made."""
    now, made = [0.0], []
    monkeypatch.setattr(turns, "time", SimpleNamespace(monotonic=lambda: now[0], thread_time=lambda: 0.0))
    monkeypatch.setattr(turns, "_ahead", turns.Scheduler())
    monkeypatch.setattr(state.visit(), "last_slider", last_slider)

    def make(choices):
        now[0] += seconds_each
        made.extend(name for name in ("ratio", "positive_weight") if choices.value(name) != 1)
        yield {"complete": True}

    sliders = [Slider(name, name, dict.fromkeys(range(1, 10), ""), 1) for name in ("ratio", "positive_weight")]
    page = replace(overview.PAGE, make=make, follow_up=lambda choices: follow_up(made))
    screen = live.Live(page, Choices.of(Settings.of(ratio=1)), sliders)
    screen._took = seconds_each
    while screen.next_frames([])[1]:
        pass
    return made


def test_work_ahead_ends_with_its_budget_which_goes_to_the_slider_in_the_hand_or_the_ratio(monkeypatch):
    assert made_ahead(0.01, monkeypatch) == ["ratio"] * 8 + ["positive_weight"] * 8
    assert made_ahead(turns.BUDGET / 2.5, monkeypatch) == ["ratio"] * 3
    assert made_ahead(turns.BUDGET / 2.5, monkeypatch, "positive_weight") == ["positive_weight"] * 3


@pytest.mark.parametrize(("seconds_each", "stops_before"), [(0.01, 4), (8, 0)])
def test_a_next_step_waits_for_the_nearest_stops_only_if_they_are_quick(monkeypatch, seconds_each, stops_before):
    seen = []
    made_ahead(seconds_each, monkeypatch, follow_up=lambda made: seen.append(len(made)))
    assert seen == [stops_before]


def test_a_next_step_that_outlasts_its_budget_stops_and_says_so(monkeypatch):
    monkeypatch.setattr(turns, "BUDGET", -1)
    screen = live.Live(overview.PAGE, Choices.of(Settings.of(data="risk", seed=1)), [])
    screen._current = {"remark": {}}
    with turns.running(ahead=True):
        assert "takes long" in screen._followed_up()["remark"]["action"]["label"]


def test_one_visitors_slow_advice_does_not_hold_up_anothers_frames():
    done = threading.Event()

    def frames():
        with turns.running(ahead=True):
            done.set()

    with turns.running(ahead=True):
        threading.Thread(target=frames).start()
        assert done.wait(30)
