"""The default site: the time to build it, what comes before its first picture, and a move."""

import gzip
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

from playwright.sync_api import Browser

from benchmarks.browser import CHART, chromium, new_page
from benchmarks.sliders import WATCH

MOVES = {
    "index": ("ratio", "positive_weight", "strategy"),
    "drift": ("C",),
    "compare": ("ratio",),
    "tuning": ("tolerance",),
    "decisions": ("ratio", "miss_cost"),
}


def first_download(browser: Browser, file: Path) -> int:
    """Bytes in gzip that have been asked for when the first chart is there."""
    page, asked = new_page(browser), []
    page.on("request", lambda request: asked.append(request.url))
    page.add_init_script("window.setTimeout = () => {}")  # what the page puts off comes after the first picture
    page.goto(file.as_uri())
    page.wait_for_selector(CHART)
    page.close()
    paths = (Path(url2pathname(urlparse(each).path)) for each in asked if each.startswith("file:"))
    return sum(len(gzip.compress(each.read_bytes(), 6)) for each in paths)


def move(browser: Browser, file: Path, name: str) -> float:
    """The median, in milliseconds, from a key press to the last repaint of the first screen."""
    page, times = new_page(browser), []
    page.goto(file.as_uri())
    page.wait_for_selector(CHART)
    page.wait_for_timeout(1500)
    page.evaluate(WATCH.replace('".js-plotly-plot")].filter', '"#screen .js-plotly-plot")].filter'))
    for key in ["ArrowRight"] * 4 + ["ArrowLeft"] * 5:
        page.locator(f".st-key-{name} input").press(key)
        page.wait_for_timeout(700)
        times.append(page.evaluate("window.moment.painted - window.moment.pressed || null"))
    page.close()
    return statistics.median(each for each in times if each)


def run() -> Iterator[Sequence[str]]:
    yield "The default site", "ndsviz", "Goal"
    with tempfile.TemporaryDirectory() as name, chromium() as browser:
        folder, started = Path(name), time.perf_counter()
        subprocess.run([sys.executable, "-m", "ndsviz", "site", "-o", folder], check=True, capture_output=True)
        size = sum(each.stat().st_size for each in folder.rglob("*") if each.is_file())
        yield "To build", f"{time.perf_counter() - started:.0f} s, for {size / 1e6:.0f} MB", "180 s"
        sizes = sorted(first_download(browser, each) / 1e6 for each in folder.glob("*.html"))
        yield "Before a page's first picture, in gzip", f"{sizes[0]:.2f} to {sizes[-1]:.2f} MB", "1.7 MB"
        for page, names in MOVES.items():
            times = ", ".join(f"`{each}` {move(browser, folder / f'{page}.html', each):.0f} ms" for each in names)
            yield f"A move on `{page}.html`", times, "50 ms"
