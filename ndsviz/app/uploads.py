"""A visitor's files, in memory. A new one goes on top of the last, which can come back with its answers."""

import uuid
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from ndsviz.app import quota, show, state
from ndsviz.app.examples import Example
from ndsviz.app.widgets import Form
from ndsviz.data.sources import UPLOAD
from ndsviz.errors import Problem, attempt
from ndsviz.files.frame import Frame
from ndsviz.files.hints import Hints
from ndsviz.files.opening import MAX_BYTES, MAX_COLUMNS, MAX_ROWS
from ndsviz.files.reading import read
from ndsviz.options import options_of
from ndsviz.pacing import watcher
from ndsviz.settings import Settings
from ndsviz.words import listing, plural, quoted

TABLE, SCORES = "table_file", "scores_file"
_COPIES = 3  # of a table in memory: its columns, its features, and the rows being fitted
_ABOUT = (
    f"Up to {MAX_BYTES // 2**20} MB, {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns. No other visitor can reach "
    "it. It stays in the server's memory until you remove it, or until about two minutes after you leave."
)


@dataclass(eq=False)
class Upload:
    name: str
    data: bytes
    answers: dict[str, Any] = field(default_factory=dict)
    example: bool = False
    hints: Hints | None = None  # of the last try to read it
    frame: Frame | None = None  # from the last try that worked
    problem: Problem | None = None  # if the last try did not
    asked: bool = False  # whether it left open how it is to be read
    is_evicted: bool = False  # whether its frame was dropped to make room for another upload
    results: dict[str, Any] = field(default_factory=dict)  # what pages made of it, which goes when it does
    id: str = field(default_factory=lambda: uuid.uuid4().hex)

    @property
    def form(self) -> Form:
        return Form(self.id, self.answers)

    def read(self, hints: Hints) -> None:
        quota.spares.discard(self)
        if (table := state.visit().table) and _in_use(self) and table.frame.hints == hints:  # a change was undone
            self.hints, self.frame, self.problem = hints, table.frame, None
            return
        with st.spinner("Reading the file", show_time=True), watcher().turn(len(self.data)):
            self.problem = attempt(self._load_frame, hints)
            self.hints = hints
            if not self.frame:
                self._retain_rejected_data()

    def _load_frame(self, hints: Hints) -> None:
        frame = read(self.data, hints)
        _require_tabular(frame)
        quota.admit({self: len(self.data), frame: _COPIES * frame.nbytes}, evict_readable=True)
        self.frame = frame

    def _retain_rejected_data(self) -> None:
        """Keep the bytes for a retry with other hints, unless that would evict a readable file."""
        try:
            quota.admit({self: len(self.data)}, evict_readable=False)
        except Problem:
            self.data = b""
        else:
            quota.spares.add(self)

    def evict(self) -> None:
        self.is_evicted = self.frame is not None
        self.data = b""
        self.frame = None
        self.results = {}


def _require_tabular(frame: Frame) -> None:
    """Reject prose, which the reader parses as text columns. It has no column of scores or of outcomes."""
    if len(frame.sheets) > 1:  # The table may be on another sheet, which can only be selected from a frame.
        return
    for column in frame.columns.values():
        has_numbers = column.kind != "text" or column.doubt is not None
        has_repeated_values = column.few is not None and len(column.few) < len(frame) - column.gaps
        if has_numbers or has_repeated_values:
            return
    raise Problem("It is not a table: no column holds numbers or repeated labels.")


def current(slot: str) -> Upload | None:
    """The newest file that could be read."""
    return next((each for each in reversed(state.visit().uploads[slot]) if each.frame), None)


def stop_using_table() -> None:
    state.visit().table = None
    if state.settings().data == UPLOAD and not state.table():
        state.choose(data=Settings.data)


def receive(slot: str, label: str, example: Example) -> Upload | None:
    """The uploader, with what was understood and the ways to override it. The upload returned has a frame."""
    files = state.visit().uploads[slot]
    with st.container():  # what comes and goes in here must not rebuild the boxes below
        _inbox(slot, label)
        _discard_evicted(slot)
        message, overrides = st.container(), st.container()
        if not files:
            with message:
                _show_evictions(slot)
            about: dict[str, Any] = {"help": example.about, "icon": ":material/science:"}
            message.button("Try an example", f"example_{slot}", on_click=_try, args=(slot, example), **about)
            return None
        latest = files[-1]
        if latest.data or not latest.problem:
            if latest.hints is None:
                with message:
                    latest.read(Hints())
            with overrides:
                if (hints := _overrides(latest)) != latest.hints:
                    latest.read(hints)
                    st.rerun()
        _set_aside(slot)
        with message:
            _show_evictions(slot)
            _describe(slot)
    return current(slot)


def _inbox(slot: str, label: str) -> None:
    """The uploader only takes files in, and is then replaced by an empty one.

    Left holding a file, it would send the same empty value before a replacement as after a click on its ×.
    """
    visit = state.visit()
    number = visit.widgets_made[slot]
    if file := st.session_state.get(f"{slot}_{number}"):
        _add(slot, Upload(file.name, quota.take_over(file)), visit)
        number = visit.widgets_made[slot] = number + 1
    st.file_uploader(label, key=f"{slot}_{number}", help=_ABOUT, max_upload_size=MAX_BYTES // 2**20)


def _try(slot: str, example: Example) -> None:
    data = example.make().to_csv(index=False).encode()
    _add(slot, Upload(example.name, data, dict(example.answers), example=True), state.visit())


def _add(slot: str, upload: Upload, visit: state.Visit) -> None:
    _discard_unreadable(slot)
    if problem := attempt(quota.require_capacity, len(upload.data)):
        upload.data, upload.problem = b"", problem
    quota.watch_visit()
    visit.uploads[slot].append(upload)


def _set_aside(slot: str) -> None:
    """Files under the current one stay as spares, unless one is the table in use, which must stay whole."""
    visit, newest = state.visit(), current(slot)
    files = visit.uploads[slot]
    # A replaced example is not kept, as its button generates it again.
    files[:] = [upload for upload in files if not upload.example or upload in (newest, files[-1])]
    for each in files:
        if each is newest or _in_use(each):
            quota.spares.discard(each)
        else:
            quota.spares.add(each)


def _discard_evicted(slot: str) -> None:
    """Remove evicted uploads from `slot`, and record their names for `_show_evictions`."""
    visit = state.visit()
    for upload in list(visit.uploads[slot]):
        if upload.is_evicted:
            visit.uploads[slot].remove(upload)
            visit.evicted_file_names[slot].append(upload.name)


def _discard_unreadable(slot: str) -> None:
    _discard_evicted(slot)
    files = state.visit().uploads[slot]
    files[:] = [upload for upload in files if upload.frame]


def _show_evictions(slot: str) -> None:
    _discard_evicted(slot)
    file_names = state.visit().evicted_file_names[slot]
    if not file_names:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        show.warning(
            f"The server needed memory for another upload, and dropped {listing(map(quoted, file_names))}, which "
            "you had replaced. To go back to a dropped file, upload it again."
        )
        st.button("Dismiss", f"dismiss_evictions_{slot}", icon=":material/close:", on_click=file_names.clear)


def _in_use(upload: Upload) -> bool:
    table = state.visit().table
    return table is not None and upload.results.get("used") == table.token


def _remove(slot: str, identity: str) -> None:
    files = state.visit().uploads[slot]
    for upload in [each for each in files if each.id == identity]:
        files.remove(upload)
        if _in_use(upload):
            results = earlier.results if (earlier := current(slot)) else {}
            if results.get("table") and results["table"].token == results.get("used"):
                state.visit().table = results["table"]
            else:
                stop_using_table()
    _discard_unreadable(slot)


def _describe(slot: str) -> None:
    files, good = state.visit().uploads[slot], current(slot)
    latest = files[-1]

    def removal(upload: Upload, label: str) -> None:
        key = f"remove_{slot}" if upload is good else f"dismiss_{slot}"
        st.button(show.plain(label), key, icon=":material/close:", on_click=_remove, args=(slot, upload.id))

    if latest.problem:
        with st.container(horizontal=True, vertical_alignment="center"):
            stays = f" {quoted(good.name)} stays, with its answers." if good and good is not latest else ""
            st.error(show.plain(f"{quoted(latest.name)} could not be read. {latest.problem}{stays}"))
            if latest is not good:
                removal(latest, "Dismiss")
    if good and (frame := good.frame):
        with st.container(horizontal=True, vertical_alignment="center"):
            size = f"{plural(len(frame), 'row')} and {plural(len(frame.columns), 'column')}"
            st.markdown(show.plain(f"{quoted(good.name)}: {size}; {', '.join(frame.notes)}."), width="stretch")
            under = files[: files.index(good)]
            removal(good, f"Remove the file, and go back to {quoted(under[-1].name)}" if under else "Remove the file")


def _overrides(upload: Upload) -> Hints:
    frame, form = upload.frame, upload.form
    doubtful = frame is not None and any(column.doubt and column.doubt.hint for column in frame.columns.values())
    values: dict[str, Any] = {}
    title = "Read it differently" + ("" if frame else show.plain(f": {quoted(upload.name)}"))
    upload.asked |= doubtful  # so that the panel does not close on the first answer
    with st.expander(title, expanded=upload.asked), st.container(horizontal=True):
        for name, option in options_of(Hints).items():
            labels: dict[Any, str] = (
                dict(option.choices())
                if option.choices
                else {"auto": "Detect", 0: "None", **{n: str(n) for n in range(1, 51)}}
            )
            values[name] = form.pick(name, option.label, labels, help=option.help)
        if frame and len(frame.sheets) > 1:
            values["sheet"] = form.pick("sheet", "Sheet", frame.sheets, None, placeholder="The largest visible")
        if frame:
            values["text"] = tuple(form.several("text", "Numbers that are categories", list(frame.columns)))
    return Hints(**values)


def preview(frame: Frame, rows: int = 4) -> None:
    cells = {name: [column.spell(value) for value in column.values[:rows]] for name, column in frame.columns.items()}
    kinds = {
        name: st.column_config.TextColumn(help=f"{each.kind}; {each.gaps:,} gaps")
        for name, each in frame.columns.items()
    }
    st.dataframe(cells, hide_index=True, column_config=kinds, alt="The first rows of the file")
