"""Every page as static files, with a real frame for each combination of its sliders. They hold aggregates only."""

import hashlib
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

from ndsviz.engine.strategies import STRATEGIES
from ndsviz.options import spell
from ndsviz.pacing import watcher
from ndsviz.present import document, report, screen, sliders
from ndsviz.present.caveats import get_data_caveats
from ndsviz.present.choices import OPTIONS, Choices, among
from ndsviz.present.pages import PAGES, lesson
from ndsviz.present.pages.page import Page
from ndsviz.present.pages.teaching import EXAMPLES, Example
from ndsviz.present.screen import Frame, Slider
from ndsviz.settings import Settings
from ndsviz.studies import experiment
from ndsviz.words import listing

ASSETS = "ndsviz-files"
MARK = '<meta name="generator" content="ndsviz site">'  # by which a later build knows these pages for its own
BUDGETS = {"overview": 150.0, "drift": 75.0, "compare": 30.0, "tuning": 20.0, "decisions": 30.0}  # seconds
_ALL = {**PAGES, "lesson": lesson.PAGE}
_STRIDES = (8, 4, 2, 1)


def file_of(page: str) -> str:
    return "index.html" if page == "overview" else f"{page}.html"


PAGE_FILES = tuple(map(file_of, _ALL))


def asset_name(content: bytes) -> str:
    """By its content, so that no browser keeps a stale one, and a later build can tell that it wrote it."""
    return f"{hashlib.sha256(content).hexdigest()[:20]}.js"


@dataclass(frozen=True)
class Site:
    files: dict[str, bytes]  # by path; the pages come last
    notes: list[str]  # on sliders that got fewer stops


@dataclass
class _Variant:
    """One page at some fixed settings, which a link asks for with the parameters in `link`."""

    page: Page
    choices: Choices
    sliders: list[Slider]
    link: dict[str, Any] = field(default_factory=dict)
    title: str = ""
    budget: float = math.inf
    _frames: dict[tuple[Any, ...], Frame] = field(default_factory=dict)
    cut: list[str] = field(default_factory=list)  # how its sliders were thinned out

    @property
    def size(self) -> int:
        return math.prod(len(each.stops) for each in self.sliders)

    def fit(self) -> Iterator[None]:
        """Make the frames, and yield once for each. Stops are added from coarse to fine while the budget lasts."""
        end, size = time.monotonic() + self.budget, self.size
        stops: list[Sequence[Any]] = [[each.value] for each in self.sliders]
        yield from self._make(stops, math.inf)
        open_sliders = list(range(len(stops)))
        for stride, at in product(_STRIDES if self.budget < math.inf else [1], range(len(stops))):
            if at in open_sliders:
                finer = [*stops[:at], _thinned(self.sliders[at], stride), *stops[at + 1 :]]
                yield from self._make(finer, end)
                if all(each in self._frames for each in product(*finer)):
                    stops = finer
                else:
                    open_sliders.remove(at)
        for at, (slider, kept) in enumerate(zip(self.sliders, stops, strict=True)):
            self.sliders[at] = replace(slider, stops={each: slider.stops[each] for each in kept})
            if len(kept) < len(slider.stops):
                self.cut.append(f"“{slider.label}” has {len(kept)} of its {len(slider.stops)} stops")
        yield from [None] * (size - len(self._frames))

    def _make(self, stops: Sequence[Sequence[Any]], end: float) -> Iterator[None]:
        """It gives up once its own pace shows that it would not be done by `end`."""
        started, missing = time.monotonic(), [each for each in product(*stops) if each not in self._frames]
        for done, values in enumerate(missing):
            spent = time.monotonic() - started
            if started + spent >= end or (spent > self.budget / 5 and spent * len(missing) > done * (end - started)):
                return
            choices = self.choices.but(**{each.name: value for each, value in zip(self.sliders, values, strict=True)})
            frame = self.page.frame(choices)
            below = [] if "problem" in frame else self.page.sections(choices)
            self._frames[values] = _packed_away(frame | {"below": document.piece("sections", below)})
            yield None

    def published(self, files: dict[str, bytes]) -> dict[str, Any]:
        """What the page's script is told. Its frames go into `files`, one for each run of the first slider."""
        first, *others = self.sliders
        runs = {}
        for rest in product(*(each.stops for each in others)):
            frames = {spell(stop): self._usable(self._frames[stop, *rest]) for stop in first.stops}
            script = f'document.currentScript.packed = "{document.packed(document.as_json(frames))}";\n'.encode()
            runs[screen.key(rest)] = name = asset_name(script)
            files[f"{ASSETS}/{name}"] = script
        moving = {each.name for each in self.sliders}
        settings, own = self.choices.settings, self.page is not lesson.PAGE
        caveats = get_data_caveats(settings)
        shown_warnings = next(iter(self._frames.values())).get(screen.LEAKAGE.name, {}).get("text", "")
        other_warnings = [warning for warning in caveats.warnings if warning not in shown_warnings]
        context = [*other_warnings, *caveats.notes, *self.notes]
        return {
            "link": {name: spell(value) for name, value in self.link.items()},
            "fixed": {name: spell(self.choices.value(name)) for name in self.page.options if name not in moving},
            "spec": screen.spec(self.page.slots, self.sliders, self.page.name),
            "runs": runs,
            "title": self.title,
            "about": " ".join([report.described(settings), *context]) if own else "",
            "credit": report.credit(settings) if own else report.credit(Settings.of(data="flights")),
        }

    @property
    def notes(self) -> list[str]:
        return [f"This model is slow to fit, so on {self.page.title} {listing(self.cut)}."] if self.cut else []

    def _usable(self, frame: Frame) -> Frame:
        """A button must lead to a frame. A next step that cannot stays as words, and any other button goes."""
        stops = {each.name: set(map(spell, each.stops)) for each in self.sliders}
        for name in ("remark", "warning"):
            step = frame.get(name, {}).get("action", {})
            if any(value not in stops.get(option, ()) for option, value in step.get("values", {}).items()):
                words = (
                    {"action": {"label": f"{step['label']}. This site has no control for it."}}
                    if self.page.name not in ("compare", "tuning")
                    else {}
                )
                frame = frame | {name: {key: each for key, each in frame[name].items() if key != "action"} | words}
        return frame


def _packed_away(frame: Frame) -> Frame:
    """With its charts as JSON, which takes a tenth of the memory."""
    import orjson

    charts = (name for name, each in frame.items() if isinstance(each, dict) and "layout" in each)
    return frame | {name: orjson.Fragment(document.as_json(frame[name])) for name in charts}


def _thinned(slider: Slider, stride: int) -> list[Any]:
    """Its own value, and every so many stops. Of the strategies, the sound and simple ones come first."""
    stops = list(slider.stops)
    wanted = [*stops[::stride], stops[-1]]
    if slider.name == "strategy":
        wanted = sorted(stops, key=lambda key: STRATEGIES[key].effort)[: max(math.ceil(len(stops) / stride), 2)]
    return [each for each in stops if each in wanted or each == slider.value]


def _variants(page: Page, choices: Choices) -> list[_Variant]:
    if page is lesson.PAGE:
        return [
            _Variant(page, choices.but(step=number), [step.slider()], {"step": number} if number > 1 else {})
            for number, step in enumerate(lesson.STEPS, 1)
        ]
    names = [name for name in page.published if not choices.settings.unused(name)]
    usable = [replace(sliders.of(choices, name), disabled=False) for name in names]  # here the strategy moves too
    main = _Variant(page, choices, usable, budget=BUDGETS[page.name])
    return [main, *(_of_example(each) for each in EXAMPLES if each.page == page.name)]


def _of_example(example: Example) -> _Variant:
    link = dict(example.link)
    choices, shown = Choices.of(Settings.of(**among(link, Settings)), **link), []
    for name, stops in example.sliders.items():
        slider = sliders.of(choices, name)
        shown.append(replace(slider, stops={each: slider.stops[each] for each in stops or slider.stops}))
    return _Variant(PAGES[example.page], choices, shown, link, example.title)


def build(choices: Choices) -> Site:
    from plotly.offline import get_plotlyjs

    experiment.run(choices.settings)  # with no fit there is no site
    variants = {name: _variants(page, choices) for name, page in _ALL.items()}
    every = [each for some in variants.values() for each in some]
    for _ in watcher().fits((done for each in every for done in each.fit()), sum(each.size for each in every)):
        pass

    plotly = get_plotlyjs().encode()
    files, pages = {f"{ASSETS}/{asset_name(plotly)}": plotly}, {}
    for name, page in _ALL.items():
        told = {
            "page": name,
            "variants": [each.published(files) for each in variants[name]],
            "labels": {option: each.label for option, each in OPTIONS.items()},
            "assets": ASSETS,
            "plotly": asset_name(plotly),
        }
        html = document.template("site.html").render(
            page=page, pages=_ALL.values(), file_of=file_of, told=told, mark=MARK, lesson=lesson, examples=EXAMPLES
        )
        pages[file_of(name)] = html.encode()
    return Site(files | pages, [note for each in every for note in each.notes])
