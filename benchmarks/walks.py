"""Seeded random walks through the dashboard: `python -m benchmarks.walks FIRST_SEED VISITS`.

After each walk the screen and its downloads must equal those of a fresh browser on its link, given the same files.
"""

import difflib
import random
import re
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from playwright.sync_api import Browser, Download, Error, Locator, Page

from benchmarks.browser import IDLE, chromium, go, new_page, on_page, served, upload, use_scores, use_table
from benchmarks.measuring import write_scores, write_table

WALKS, MOVES = 5, 4  # in a visit, and in a walk
_STARTS = ("/?data=risk", "/?rows=2500&ratio=2", "/drift?data=clicks&seed=12", "/decisions?data=health", "/lesson")
_PAGES = ("Overview", "Overview", "Drift", "Compare", "Tuning", "Decisions", "Decisions", "Lesson")
_LISTS = {
    "Data set": ("Ad clicks", "Small clinical study", "Health survey (real)", "Gaussian clusters"),
    "Sampler": ("Random undersampling", "Hard negatives", "Uniform sampling"),
    "Model": ("Logistic regression", "Logistic regression", "Decision tree"),
}
_FIGURES = ("7", "150", "5000", "12")
_BUTTONS = re.compile("^(Example: |Use these|Switch to|Keep |Show the stuck|Next$|Back$)")
_SCREEN = """() => {
  const parts = [...document.querySelectorAll("[data-testid=stMain], [data-testid=stPopoverBody]")];
  const all = selector => parts.flatMap(part => [...part.querySelectorAll(selector)]);
  const busy = ".waiting, [data-stale=true], [data-testid=stSpinner], [role=progressbar], [data-testid=stSkeleton]";
  if (!all("h3, [data-testid=stAlert]").length || all(busy).some(each => each.checkVisibility())) return null;
  const later = all(".remark :is(button, em)").map(each => each.innerText);  // these come when the server has time
  return [
    ...parts.flatMap(part => part.innerText.split("\\n")).filter(line => line && !later.includes(line))
      .map(line => line.replace(/, and go back to .*/, "")),
    ...all("input:not([type=file])")
      .map(each => `${each.ariaLabel}: ${each.ariaValueText ?? each.value} ${each.checked}`),
    ...all("[aria-checked=true], [aria-pressed=true]").map(each => `on: ${each.innerText}`),
    ...all(".js-plotly-plot:not(.empty)").map(each => JSON.stringify(each.data.map(({x, y, z}) => [x, y, z]))),
  ];
}"""
_ARRIVE = """link => { history.replaceState({}, "", link); dispatchEvent(new PopStateEvent("popstate")); }"""


class Visit:
    def __init__(self, page: Page, url: str, seed: int, folder: Path) -> None:
        self.page, self.url, self.chance, self.folder = page, url, random.Random(seed), folder
        self.steps: list[str] = []
        self.files: dict[str, Callable[[Page], None]] = {}  # how a fresh browser gets each file that is held
        page.goto(url + self.chance.choice(_STARTS))
        page.locator("h3").first.wait_for()
        self.first_entry = page.evaluate("navigation.currentEntry.index")

    def walk(self) -> None:
        moves = [self.drag, self.drag, self.keys, self.more, self.back, self.turn, self.choose, self.type, self.click]
        for _ in range(MOVES):
            move = self.bring if self.chance.random() < 0.06 else self.chance.choice(moves)
            self.steps.append(move.__name__)
            self.page.set_default_timeout(20_000 if move == self.bring else 1_500)
            if move == self.bring:
                move()
            else:
                with suppress(Error):  # a visitor in a hurry may reach for a control that is gone
                    move()
            self.page.mouse.up()
            self.page.wait_for_timeout(self.chance.choice([0, 0, 50, 300, 700]))
        self.page.set_default_timeout(60_000)

    def _any(self, found: Locator) -> Locator:
        chosen = found.nth(self.chance.randrange(max(found.count(), 1)))
        self.steps[-1] += " " + chosen.evaluate("each => each.ariaLabel ?? each.innerText")
        return chosen

    def drag(self) -> None:
        """Away, a pause, and often back to where it started."""
        slider, mouse = self._any(self.page.locator(".ndsviz input:enabled")), self.page.mouse
        slider.scroll_into_view_if_needed()
        if box := slider.bounding_box():
            start, y = slider.evaluate("each => each.value / each.max"), box["y"] + box["height"] / 2
            shares = [start, self.chance.uniform(0, 0.7), *[start] * (self.chance.random() < 0.6)]
            for at, share in enumerate(shares):
                mouse.move(box["x"] + 9 + share * (box["width"] - 18), y, steps=3)
                mouse.down() if at == 0 else self.page.wait_for_timeout(self.chance.choice([0, 250, 600]))

    def keys(self, within: str = ".ndsviz") -> None:
        slider = self._any(self.page.locator(f"{within} input[type=range]:enabled"))
        for key in self.chance.choice(["Right Left", "Left", "Right", "Left Left Right"]).split():
            slider.press(f"Arrow{key}")

    def more(self) -> None:
        self.page.get_by_role("button", name="More").click()
        inside, what = self.page.get_by_test_id("stPopoverBody"), self.chance.randrange(5)
        try:
            if what == 0:
                self._type_in(inside.get_by_role("textbox", name="Seed"))
            elif what == 1:
                self._any(inside.get_by_text(re.compile("^(L1|L2|SVG|Penalise the intercept|Presenter mode)$"))).click()
            elif what == 2:
                self.keys("[data-testid=stPopoverBody]")
            elif what == 3:
                self._any(inside.get_by_role("button", name="Reset")).click()
        finally:
            self.page.keyboard.press("Escape")

    def back(self) -> None:
        if self.page.evaluate("navigation.currentEntry.index") > self.first_entry:
            self.page.evaluate("history.back()")
            if self.chance.random() < 0.2:
                self.page.wait_for_timeout(100)
                self.page.evaluate("history.forward()")

    def turn(self) -> None:
        self.steps[-1] += " " + (title := self.chance.choice(_PAGES))
        go(self.page, title)

    def choose(self) -> None:
        label = self.chance.choice([*_LISTS, "Data set"])
        self.steps[-1] += " " + (option := self.chance.choice(_LISTS[label]))
        try:
            self.page.get_by_role("combobox", name=label).click()
            self.page.get_by_role("option", name=option).click()
        finally:
            self.page.keyboard.press("Escape")

    def type(self) -> None:
        if "/decisions" not in self.page.url:
            go(self.page, "Decisions")
        for _ in range(2):
            self._type_in(self._any(self.page.get_by_role("textbox", name=re.compile("Cost|Cases|Value|Currency"))))

    def _type_in(self, box: Locator) -> None:
        box.fill(self.chance.choice(_FIGURES))
        box.press(self.chance.choice(["Enter", "Tab"]))

    def click(self) -> None:
        main = self.page.get_by_test_id("stMain")
        others = main.locator("[data-testid=stRadio] label, [data-testid=stCheckbox] label, button[role=radio]")
        self._any(main.get_by_role("button", name=_BUTTONS).or_(others)).click()

    def bring(self) -> None:
        """A good file, and often a wrong one over it."""
        title, use, name = self.chance.choice([("Your data", use_table, "t.csv"), ("Your scores", use_scores, "s.csv")])
        self.steps[-1] += " " + name

        def give(page: Page) -> None:
            go(page, title)
            on_page(page, "one row for each case" if name == "t.csv" else "A file of scores").wait_for()
            page.wait_for_selector(IDLE)  # nobody picks a file before the menu's own run has ended
            use(page, self.folder / name)

        if title not in self.files:
            give(self.page)
            self.files[title] = give
        if self.chance.random() < 0.6:
            go(self.page, title)
            on_page(self.page, f"“{name}”: ").wait_for()
            upload(self.page, self.folder / "wrong.csv")
            self.page.get_by_role("button", name="Dismiss").click()

    def check(self, fresh: Page) -> None:
        link, deadline, matches = "", time.monotonic() + 90, 0
        while matches < 3:
            if link != self.page.url:
                link, matches = self.page.url, 0
                self._open(fresh, link)
            mine, theirs = (each.evaluate(_SCREEN) for each in (self.page, fresh))
            matches = matches + 1 if mine and mine == theirs else 0
            if time.monotonic() > deadline:
                lines = difflib.unified_diff(mine or ["busy"], theirs or ["busy"], "walked", "fresh", n=0)
                raise AssertionError("\n".join([link, *self.steps, *(line[:200] for line in lines)][:60]))
            if matches == 1 and self.page.get_by_role("button", name="More").count():
                matches += _open_more(self.page, fresh) - 1
            self.page.wait_for_timeout(150)
        for name in ("every fit as CSV", "corrected file", *["Download report"] * (self.chance.random() < 0.2)):
            mine, theirs = (_download(each, name) for each in (self.page, fresh))
            assert mine == theirs, f"“{name}” differs on {link} after {self.steps}"
        self.page.keyboard.press("Escape")
        fresh.goto("about:blank")

    def _open(self, fresh: Page, link: str) -> None:
        fresh.goto(link)
        if self.files:
            for give in self.files.values():
                give(fresh)
                fresh.locator(".js-plotly-plot").first.wait_for()
            fresh.evaluate(_ARRIVE, link)


def _open_more(*pages: Page) -> bool:
    """Whether it was open already. Its widgets are compared too."""
    closed = [each for each in pages if not each.get_by_test_id("stPopoverBody").is_visible()]
    for page in closed:
        page.get_by_role("button", name="More").click()
    return not closed


def _download(page: Page, name: str) -> bytes | None:
    button = page.get_by_role("button", name=name)
    if not (button.count() and button.is_enabled()):
        return None
    page.keyboard.press("Escape")
    downloads: list[Download] = []
    page.once("download", lambda each: downloads.append(each))
    button.click()
    refusal = page.locator(".st-key-notices [data-testid=stAlertContentWarning]")  # as when there is no fit
    for _ in range(600):
        if downloads or refusal.count():
            return downloads[0].path().read_bytes() if downloads else refusal.inner_text().encode()
        page.wait_for_timeout(100)
    raise AssertionError(f"“{name}” gave nothing on {page.url}")


def visit(browser: Browser, url: str, seed: int, walks: int = WALKS) -> None:
    with tempfile.TemporaryDirectory() as name, new_page(browser) as page, new_page(browser) as fresh:
        write_table((folder := Path(name)) / "t.csv", 2_000, 3, (3,), 0.1)
        write_scores(folder / "s.csv", 2_000)
        (folder / "wrong.csv").write_bytes(b"\x89PNG\0\0")
        visitor = Visit(page, url, seed, folder)
        for _ in range(walks):
            try:
                visitor.walk()
                visitor.check(fresh)
            except Error as error:
                screens = [each.evaluate("document.body.innerText")[:800] for each in (page, fresh)]
                raise AssertionError(f"{error} on {page.url} after {visitor.steps}; screens: {screens}") from error


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    with chromium() as browser, served() as server:
        for seed in range(first, first + count):
            try:
                visit(browser, server.url, seed)
                print(f"Seed {seed}: {WALKS} walks agree.", flush=True)
            except AssertionError as error:
                print(f"Seed {seed}: {error}", flush=True)
