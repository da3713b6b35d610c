"""A server on loopback and a real browser to visit it, for the benchmarks and the browser tests."""

import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import Browser, Locator, Page, sync_playwright

ROOT = Path(__file__).resolve().parent.parent
NDSVIZ = (sys.executable, "-m", "ndsviz", "serve")
PLAIN = (
    sys.executable,
    "-m",
    "streamlit",
    "run",
    "plain_app.py",
    "--server.address=127.0.0.1",
    "--browser.gatherUsageStats=false",
)
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
CHART = ".js-plotly-plot .main-svg"
IDLE = '.stApp[data-test-script-state="notRunning"]'
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]


class Server(NamedTuple):
    url: str
    pid: int


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def served(command: Sequence[str] = NDSVIZ, folder: Path = ROOT / "benchmarks", port: int = 0) -> Iterator[Server]:
    """The default folder holds no Streamlit config, so the plain app gets none of ours."""
    port = port or free_port()
    flags = [f"--server.port={port}", "--server.headless=true"]
    process = subprocess.Popen([*command, *flags], cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        for _ in range(3000):
            with socket.socket() as client:
                if client.connect_ex(("127.0.0.1", port)) == 0 or process.poll() is not None:
                    break
            time.sleep(0.02)
        yield Server(f"http://127.0.0.1:{port}", process.pid)
    finally:
        process.kill()
        process.wait()


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_QUIET)
        yield browser
        browser.close()


def new_page(browser: Browser) -> Page:
    """A new visitor, who shares no cookies or cache with any other."""
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.set_default_timeout(120_000)
    return page


def go(page: Page, title: str) -> None:
    page.get_by_test_id("stTopNavLink").filter(has_text=title).click()


def on_page(page: Page, words: str) -> Locator:
    """Not the copy that an earlier run of the page leaves behind until the present one has ended."""
    return page.get_by_text(words).and_(page.locator(":not([data-stale=true] *)"))


def upload(page: Page, path: Path) -> None:
    page.locator("input[type=file]").set_input_files(path)


def use_table(page: Page, path: Path) -> None:
    upload(page, path)
    on_page(page, f"“{path.name}”: ").wait_for()  # until then the button is that of an earlier file
    page.get_by_role("button", name="Use this table").click()
    page.wait_for_selector(CHART)


def use_scores(page: Page, path: Path) -> None:
    upload(page, path)
    on_page(page, "Say how the model was trained").wait_for()
    kept = page.get_by_role("textbox", name="Share kept")
    kept.fill("0.2")
    kept.press("Enter")


def drag(slider: Locator) -> dict[str, str]:
    """From the left end to the right in about two seconds, without letting go. Gives each stop's headline."""
    box, page, seen = slider.bounding_box(), slider.page, {}
    assert box
    left, width, y = box["x"] + 6, box["width"] - 12, box["y"] + box["height"] / 2
    page.mouse.move(left, y)
    page.mouse.down()
    for step in range(41):
        page.mouse.move(left + width * step / 40, y)
        page.wait_for_timeout(30)
        stop, headline = slider.evaluate(
            "input => [input.ariaValueText, input.closest('.ndsviz').firstChild.textContent]"
        )
        seen[stop] = headline
    return seen
