"""Every page, command and Python entry point at three sizes, each in a fresh process."""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from playwright.sync_api import Browser, Page

from benchmarks.browser import CHART, chromium, new_page, served, use_scores, use_table
from benchmarks.files import write_segmented
from benchmarks.measuring import COMMAND, cell, peak_megabytes, process, write_scores, write_table

SIZES = (10_000, 100_000, 1_000_000)
PAGES = ("", "drift", "compare", "tuning", "decisions")
_PYTHON = {
    "`ndsviz.correct`": "import ndsviz, numpy; ndsviz.correct(numpy.linspace(0, 1, {0}), kept=0.2)",
    "`DownsampledClassifier`": (
        "import ndsviz, numpy; r = numpy.random.default_rng(0); x = r.normal(size=({0}, 10));"
        "ndsviz.DownsampledClassifier().fit(x, x[:, 0] + r.logistic(size={0}) > 4).predict_proba(x)"
    ),
}


def _page(browser: Browser, start: str, act: Callable[[Page, str], object]) -> str:
    """Until the first screen is whole, on a server that has loaded its libraries and computed nothing."""
    with served() as server:
        page = new_page(browser)
        page.goto(server.url + start)
        page.wait_for_selector("input[type=file]", state="attached")
        started = time.perf_counter()
        act(page, server.url)
        page.wait_for_selector(CHART)
        page.wait_for_function("!document.querySelector('.waiting')")
        result = cell(time.perf_counter() - started, peak_megabytes(server.pid))
        page.close()
    return result


def _visit(link: str) -> Callable[[Page, str], object]:
    return lambda page, url: page.goto(url + link)


def _send(send: Callable[[Page, Path], None], path: Path) -> Callable[[Page, str], object]:
    return lambda page, url: send(page, path)


def run() -> Iterator[Sequence[str]]:
    yield "What", *(f"{rows:,} rows" for rows in SIZES)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        scores = [write_scores(folder / f"scores{rows}.csv", rows) for rows in SIZES]
        tables = [write_table(folder / f"table{rows}.csv", rows) for rows in SIZES]
        with chromium() as browser:
            for page in PAGES:
                yield f"`/{page}`", *(_page(browser, "/data", _visit(f"/{page}?rows={rows}")) for rows in SIZES)
            yield "`/data`, 30 mixed columns", *(_page(browser, "/data", _send(use_table, each)) for each in tables)
            yield "`/scores`", *(_page(browser, "/scores", _send(use_scores, each)) for each in scores)
            yield "`/lesson`, step 8", "", _page(browser, "/data", _visit("/lesson?step=8")), ""

        def command(*words: object) -> str:
            return cell(*process(*COMMAND, *words, allowed=(0, 1) if words[0] == "audit" else (0,)))

        yield "`ndsviz run`", *(command("run", "--rows", rows) for rows in SIZES)
        yield (
            "`run`, 0.1% positives",
            *(command("run", "--data=clicks", "--prevalence=0.001", "--rows", rows) for rows in SIZES),
        )
        yield "`run`, 30 mixed columns", *(command("run", "--data", each) for each in tables)
        shapes = {"`run`, 5,000-level categories": (3, (5_000, 5_000, 50)), "`run`, wide: 80 numbers": (80, ())}
        for title, (numbers, levels) in shapes.items():
            yield (
                title,
                *(command("run", "--data", write_table(folder / "t.csv", rows, numbers, levels)) for rows in SIZES),
            )
        yield "`ndsviz report`", *(command("report", "--rows", rows, "-o", folder / "r.html") for rows in SIZES)
        for name in "tune", "drift":
            yield f"`ndsviz {name}`", *(command(name, "--rows", rows) for rows in SIZES)
        sound = (write_segmented(folder / "s.csv", rows) for rows in SIZES)
        yield (
            "`ndsviz audit`",
            *(command("audit", each, "--score=score", "--label=label", "--kept=0.2") for each in sound),
        )
        yield (
            "`ndsviz correct`",
            *(command("correct", each, "--score=score", "--kept=0.2", "-o", folder / "o.csv") for each in scores),
        )
        for title, code in _PYTHON.items():
            yield title, *(cell(*process(sys.executable, "-c", code.format(rows))) for rows in SIZES)
        yield "`ndsviz --help`", command("--help"), "", ""
