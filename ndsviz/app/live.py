"""`screen.js` as a Streamlit component: every slider and every chart, and the frames made ahead for them."""

import hashlib
import time
import uuid
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from importlib.resources import files
from itertools import islice
from typing import Any

import streamlit as st
import streamlit.components.v1 as components

from ndsviz.app import show, state, turns
from ndsviz.data.table import Table
from ndsviz.errors import Problem, TooSlow, attempt
from ndsviz.present import screen
from ndsviz.present.choices import Choices
from ndsviz.present.pages.page import Page
from ndsviz.present.screen import SLIDERS, Frame, Slider
from ndsviz.present.sliders import of as slider_of
from ndsviz.studies.cache import HEAVY
from ndsviz.words import speaking_to

_BATCH = 0.12  # seconds of frames in one message
_MANY = 2_000_000  # values, above which no other prevalence is generated ahead
_NEAREST = 4  # stops, after which a quick model's follow-up is made
_SLOW = 3.0  # seconds for a frame, from which the follow-up does not wait for those
_MOUNT = """
export default ({parentElement, data}) => {
  const onload = () => dispatchEvent(new Event("ndsviz-frames"));
  const script = () => Object.assign(document.createElement("script"), {src: data.plotly, onload});
  window.ndsvizPlotly ??= document.head.appendChild(script());
  const root = parentElement.querySelector(".ndsviz") ?? parentElement.appendChild(document.createElement("div"));
  (root.update ??= ndsvizScreen(root))(data, () => window.ndsvizPage?.send());
}"""
_DELIVER = """
export default ({data, setTriggerValue}) => {
  const store = (window.ndsvizFrames ??= new Map());
  for (const [key, part] of Object.entries(data.frames)) {
    const old = store.get(key);
    store.delete(key);  // the newest come last, and are dropped last
    store.set(key, part.complete ? part : old?.complete ? old : {...old, ...part});
  }
  for (const key of [...store.keys()].slice(0, -1000)) store.delete(key);
  dispatchEvent(new Event("ndsviz-frames"));
  if (data.more && window.ndsvizAsked !== data.more) {
    window.ndsvizAsked = data.more;
    setTriggerValue("has", [...store.keys()].filter(key => key.startsWith(data.context) && store.get(key).complete));
  }
}"""


def mount(key: str, spec: dict[str, Any]) -> None:
    # Only the older kind of component can serve a folder; this one is the installed plotly package's own script.
    folder = components.declare_component("plotly", str(files("plotly") / "package_data"))
    spec |= {"plotly": f"component/{folder.name}/plotly.min.js", "image": state.view().image}
    if spec["sliders"]:
        spec["confirmed"] = state.visit().last_move
    component = st.components.v2.component(
        "ndsviz_screen", js=screen.source("screen.js") + _MOUNT, isolate_styles=False
    )
    component(key=key, data=spec)


def sliders(*each: Slider) -> None:
    """Sliders with nothing made ahead: the page follows when one is released."""
    mount(f"sliders_{each[0].name}", screen.spec([SLIDERS], each))


class Live:
    """A page's first screen: its sliders, and the slots that follow them."""

    def __init__(self, page: Page, choices: Choices, sliders: Sequence[Slider]) -> None:
        self.page, self.choices, self.sliders = page, choices, sliders
        settings, moving = choices.settings, {each.name for each in sliders}
        fixed = [choices.value(name) for name in page.options if name not in moving]
        own = [each and each.token for each in (settings.table, settings.classifier)]
        self.context = hashlib.sha256(repr((page.name, fixed, own, choices.stakes.priced)).encode()).hexdigest()[:16]
        self._current: Frame = {}
        self._took = 0.0  # seconds for the current frame
        self._pending = self._ahead()
        self._in_browser: set[str] | None = None  # the keys of the frames that it has, once it has been asked

    def show(self) -> bool:
        """The sliders at once, and then the current frame bit by bit. False if there is only a problem to show.

        Once this run has ended, the other stops' frames are made, for as long as the browser asks and the budget lasts.
        """
        mount("screen", screen.spec(self.page.slots, self.sliders, self.page.name, context=self.context))
        with st.container(key="outbox"):
            started = time.monotonic()
            for number, part in enumerate(self._frame({})):
                self._current |= part  # each message has all of it so far, as a browser may open them in any order
                _deliver(f"part_{number}", {self._key({}): self._current})
            self._took = time.monotonic() - started
            turns.served()
            state.visit().screen = self
            _courier()
        return "problem" not in self._current

    def next_frames(self, in_browser: Iterable[str]) -> tuple[dict[str, Frame], bool]:
        """Some more frames, and whether any are left. The page's own run makes none, and only has the browser ask."""
        frames: dict[str, Frame] = {}
        asked, self._in_browser = self._in_browser is not None, set(in_browser)
        if asked:
            with speaking_to("page"), turns.running(ahead=True):
                due = time.monotonic() + _BATCH
                for made in self._pending:
                    frames |= made
                    if time.monotonic() > due or not made:
                        return frames, True
        return frames, not asked

    def _key(self, moved: dict[str, Any]) -> str:
        return f"{self.context}|{screen.key(moved.get(each.name, each.value) for each in self.sliders)}"

    def _frame(self, moved: dict[str, Any]) -> Iterator[Frame]:
        try:
            yield from self.page.generate_frame_parts(self.choices.but(**moved))
        except Problem as problem:
            if moved and isinstance(problem, TooSlow):
                raise
            yield screen.problem(self.page.slots, problem)

    def _ahead(self) -> Iterator[dict[str, Frame]]:
        """The slider that was moved last comes first, or else the first. The others get what time is left."""
        values, last = self.choices.settings.values, state.visit().last_slider
        usable = [each for each in self.sliders if not each.disabled and values < HEAVY]
        usable = [each for each in usable if each.name != "prevalence" or values <= _MANY]
        usable.sort(key=lambda each: each.name != last)
        budget = turns.Budget()
        first = self._stops(usable[:1], budget)
        learner = attempt(lambda: self.choices.settings.learner)
        nearest = _NEAREST if self._took < _SLOW else 0
        yield from islice(first, nearest if getattr(learner, "linear", False) else None)
        if "problem" not in self._current:
            yield {}  # so that the frames so far are sent before the wait
            yield {self._key({}): self._followed_up()}
        yield from first
        yield from self._stops(usable[1:], budget)

    def _followed_up(self) -> Frame:
        try:
            with turns.Budget().spending():
                return self.page.followed_up(self.choices, self._current)
        except TooSlow:
            step = screen.action("Finding a next step takes long here. The report has it")
            return screen.with_action(self._current, step, self.page.follows)

    def _stops(self, sliders: list[Slider], budget: turns.Budget) -> Iterator[dict[str, Frame]]:
        """Nearest first. Another prevalence needs new data, which is the dearest, and so comes last."""
        stops = [
            (each.name == "prevalence", abs(place - list(each.stops).index(each.value) - 0.1), {each.name: stop})
            for each in sliders
            for place, stop in enumerate(each.stops)
            if stop != each.value
        ]
        with suppress(TooSlow):
            for *_, moved in sorted(stops, key=lambda each: each[:2]):
                if (key := self._key(moved)) not in (self._in_browser or ()):
                    with budget.spending():
                        frame = screen.merged(self._frame(moved))
                    yield {key: frame}


def first_screen(page: Page, choices: Choices, without: Collection[str] = ()) -> bool:
    """Draw it, with its sliders but those named. False if there is only a problem to show."""
    shown = [slider_of(choices, name) for name in page.sliders if name not in without]
    has_result = Live(page, choices, shown).show()
    table = choices.settings.table
    if isinstance(table, Table) and table.pseudonymized_features:
        show.caption(table.describe_pseudonyms())
    return has_result


@st.fragment
def _courier() -> None:
    """Each delivery asks for the next, so nothing is made for a visitor who has left or moved on."""
    state.take_proposals()
    if state.visit().outdated:  # a choice or a click came with the request for more, which runs only this fragment
        st.rerun()
    live = state.visit().screen
    if live is None or turns.crowded():
        _deliver("courier", {})
        return
    frames, more = live.next_frames(st.session_state.get("courier", {}).get("has") or ())
    _deliver("courier", frames, live.context if more else None)


def _deliver(key: str, frames: dict[str, Frame], context: str | None = None) -> None:
    """With a context, the browser answers with the frames that it has of that, and so asks for more."""
    data = {"frames": frames, "context": context, "more": context and uuid.uuid4().hex}
    st.components.v2.component("ndsviz_delivery", js=_DELIVER)(key=key, data=data, on_has_change=lambda: None)
