"""From a key press on a slider to the first screen's last repaint, in Chromium, beside the plain app."""

import statistics
import time
from collections.abc import Iterator, Sequence

from playwright.sync_api import Browser, Locator, Page

from benchmarks.browser import CHART, IDLE, NDSVIZ, PLAIN, chromium, drag, new_page, served

MOVES = 7
DRAGS = "/?ratio=1", "/?ratio=1&model=boosting", "/compare?ratio=1", "/decisions?ratio=1"
CASES = [  # our link and slider, the plain app's link, and the goal as a share of its time
    ("/?ratio=2", "positive_weight", "/?rows=100000", 3),
    ("/?ratio=2&rows=1000000", "positive_weight", "/?rows=1000000", 10),
    ("/drift?data=clicks", "C", "/?view=drift&rows=10000", 10),
    ("/drift?data=clicks&rows=100000", "C", "/?view=drift&rows=100000", 100),
]

WATCH = """() => {
  const inView = chart => chart.checkVisibility() && chart.getBoundingClientRect().top < innerHeight - 100;
  const picture = () => [...document.querySelectorAll(".js-plotly-plot")].filter(inView)
    .flatMap(chart => [...chart.querySelectorAll(".trace path")])
    .map(path => path.getAttribute("d") + path.getAttribute("transform")).join();
  let last = picture();
  [window.moment, window.repaints] = [{}, 0];
  addEventListener("keydown", () => { window.moment = {pressed: performance.now()} }, true);
  new MutationObserver(changes => {
    if (!changes.some(change => change.target.closest?.(".js-plotly-plot"))) return;
    const time = performance.now(), now = picture();
    if (now && now !== last) { last = now; window.moment.painted = time; window.repaints++ }
  }).observe(document.body, {subtree: true, childList: true, attributeFilter: ["d", "transform"]});
}"""
_SETTLED = """() => window.moment.painted && performance.now() - window.moment.painted > 400
  && !document.querySelector(".waiting") && document.querySelector("[data-test-script-state=notRunning]")"""


def _rested(page: Page, url: str, key: str, seconds: int = 3) -> Locator:
    """The slider, this long after the page is done."""
    page.goto(url)
    page.wait_for_selector(CHART)
    page.wait_for_selector(IDLE)
    page.wait_for_timeout(1000 * seconds)
    page.evaluate(WATCH)
    return page.locator(f".st-key-{key}").get_by_role("slider").first


def drawn_in_a_drag(page: Page, url: str) -> str:
    stops = len(drag(_rested(page, url, "ratio", 10))) - 1
    return f"{page.evaluate('window.repaints')} of {stops} stops"


def moves(page: Page, url: str, key: str) -> float:
    """The median time in milliseconds. Each move is to a value that nobody has asked for yet."""
    slider, times = _rested(page, url, key), []
    for _ in range(MOVES):
        slider.press("ArrowRight")
        page.wait_for_function(_SETTLED, polling=100)
        times.append(page.evaluate("window.moment.painted - window.moment.pressed"))
    page.close()
    return statistics.median(times)


def _start_up(browser: Browser, command: Sequence[str]) -> float:
    page, started = new_page(browser), time.perf_counter()
    with served(command) as server:
        page.goto(server.url)
        page.wait_for_selector(CHART)
        seconds = time.perf_counter() - started
    page.close()
    return seconds


def run() -> Iterator[Sequence[str]]:
    yield "Move", "ndsviz", "Plain app", "Share", "Goal"
    with chromium() as browser:
        with served() as ours, served(PLAIN) as plain:
            for link in DRAGS:
                page = new_page(browser)
                yield (
                    f"Drawn in a drag of the ratio, `{link}`",
                    drawn_in_a_drag(page, ours.url + link),
                    "none",
                    "",
                    "9 in 10",
                )
                page.close()
            for link, key, plain_link, goal in CASES:
                mine = moves(new_page(browser), ours.url + link, key)
                theirs = moves(new_page(browser), plain.url + plain_link, "step")
                yield (
                    f"`{link}`, `{key}`",
                    f"{mine:,.0f} ms",
                    f"{theirs:,.0f} ms",
                    f"1/{theirs / mine:.1f}",
                    f"1/{goal}",
                )
        mine, theirs = (statistics.median(_start_up(browser, each) for _ in range(3)) for each in (NDSVIZ, PLAIN))
        yield "From the command to the first chart", f"{mine:.1f} s", f"{theirs:.1f} s", f"1/{theirs / mine:.1f}", "1/1"
