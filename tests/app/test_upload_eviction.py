"""A rejected upload evicts no readable file, and no file is dropped without a message."""

import gc

import pytest
from app_driver import move, send, sound, visit, words
from browser_driver import settle
from playwright.sync_api import expect

from benchmarks.browser import on_page, upload
from ndsviz.app import quota

PROSE = b"Meeting notes\nAsk about the budget\nBook a room for Tuesday\n"


def list_file_names(app, slot):
    return [file.name for file in app.session_state["_visit"].uploads[slot] if file.frame]


def limit_free_capacity(monkeypatch, free_bytes):
    gc.collect()
    for spare in list(quota.spares):
        if spare.name != "first.csv":  # Sessions of earlier tests must not provide the room.
            quota.spares.discard(spare)
    monkeypatch.setattr(quota, "CAPACITY", sum(quota._held.values()) + free_bytes)


@pytest.mark.parametrize("path", ["data", "scores"])
def test_text_files_that_are_not_tables_are_rejected(visitor, url, scores, tmp_path, path):
    scores.to_csv(tmp_path / "good.csv", index=False)
    page = visitor(f"{url}/{path}")
    upload(page, tmp_path / "good.csv")
    expect(on_page(page, "“good.csv”: 20,000 rows")).to_be_visible()
    for index in range(3):
        settle(page)
        notes_path = tmp_path / f"notes{index}.txt"
        notes_path.write_bytes(PROSE)
        upload(page, notes_path)
        expect(on_page(page, f"“{notes_path.name}” could not be read. It is not a table")).to_be_visible()
    expect(on_page(page, "“good.csv”: 20,000 rows")).to_be_visible()


def test_number_of_readable_files_is_not_limited(customers):
    app = send(visit("data"), customers, "good.csv")
    for index in range(5):
        send(app, b"note,page\nhello,1\n", f"notes{index}.txt")
    for _ in range(5):
        app.button(key="remove_table_file").click().run()
    assert "“good.csv”: 2,000 rows" in words(app)


@pytest.mark.parametrize(
    "content",
    [
        b"\x89PNG" + bytes(50_000),
        b"".join(b"Line %d of a log\n" % index for index in range(3_000)),
        b"x\n" + b"1\n" * 50_000,
    ],
    ids=["binary", "prose", "table too large"],
)
def test_rejected_upload_does_not_evict_a_replaced_file(customers, monkeypatch, content):
    app = send(visit("data"), customers, "first.csv")
    send(app, customers, "second.csv")
    limit_free_capacity(monkeypatch, 1_000)
    assert send(app, content, "rejected.csv").error
    assert list_file_names(app, "table_file") == ["first.csv", "second.csv"]


def test_eviction_by_another_visitor_is_reported_until_dismissed(customers, monkeypatch):
    app = send(visit("data"), customers, "first.csv")
    send(app, customers, "second.csv")
    limit_free_capacity(monkeypatch, 1_000)
    assert send(visit("data"), customers).success

    move(move(app, "scores"), "data")
    assert "dropped “first.csv”" in words(app)
    assert list_file_names(app, "table_file") == ["second.csv"]
    sound(app.button(key="dismiss_evictions_table_file").click().run())
    assert "first.csv" not in words(app)
