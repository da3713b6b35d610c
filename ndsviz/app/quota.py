"""What the server holds for its visitors: one bound for all their uploads, and an end to each visit."""

import gc
import os
import threading
import time
from collections.abc import Mapping, Sequence
from typing import Protocol
from weakref import WeakKeyDictionary, WeakSet

import streamlit as st
from streamlit import runtime
from streamlit.runtime.scriptrunner import ScriptRunContext, get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from ndsviz.errors import Problem
from ndsviz.files.frame import Frame
from ndsviz.studies import cache

CAPACITY = int(os.environ.get("NDSVIZ_UPLOAD_MB", 4_000)) * 2**20


class Spare(Protocol):
    frame: Frame | None  # None if the file was rejected

    def evict(self) -> None: ...


spares: WeakSet[Spare] = WeakSet()  # refused and replaced files, which are kept only while nobody needs their room
_held: WeakKeyDictionary[object, int] = WeakKeyDictionary()
_watched: set[str] = set()
_lock = threading.Lock()


def require_capacity(size: int) -> None:
    """Raise a `Problem` if `size` bytes would not fit even after evicting every spare. Nothing is evicted."""
    with _lock:
        _require_capacity(size, list(spares))


def admit(size_by_owner: Mapping[object, int], *, evict_readable: bool) -> None:
    """Count each size in bytes for the lifetime of its owner, or raise a `Problem` and count none.

    Spares are evicted only if that makes enough room, rejected files first. Spares that have a frame are evicted
    only with `evict_readable`. A file in use is never a spare.
    """
    with _lock:
        size = sum(owner_size for owner, owner_size in size_by_owner.items() if owner not in _held)
        candidates = [spare for spare in spares if evict_readable or spare.frame is None]
        candidates.sort(key=lambda spare: spare.frame is not None)
        _require_capacity(size, candidates)
        for spare in candidates:
            if _free() >= size:
                break
            _evict(spare)
            gc.collect()
        _held.update(size_by_owner)


def _require_capacity(size: int, evictable: Sequence[Spare]) -> None:
    if _free() < size <= CAPACITY:
        gc.collect()
    evictable_size = sum(_held.get(owner, 0) for spare in evictable for owner in _list_owners(spare))
    if _free() + evictable_size < size:
        raise Problem(
            f"There is no room for it: it needs {size / 2**20:,.0f} MB in memory, and {_free() / 2**20:,.0f} MB "
            f"are free of the {CAPACITY // 2**20:,} MB that all visitors' uploads share. Remove a file of "
            "yours, bring a smaller one, or try again when others have left."
        )


def _list_owners(spare: Spare) -> list[object]:
    return [spare] if spare.frame is None else [spare, spare.frame]


def _evict(spare: Spare) -> None:
    spares.discard(spare)
    for owner in _list_owners(spare):
        _held.pop(owner, None)
    spare.evict()


def _free() -> int:
    return CAPACITY - sum(_held.values())


def take_over(file: UploadedFile) -> bytes:
    """The file's bytes, of which Streamlit keeps no copy."""
    data, context = file.getvalue(), get_script_run_ctx()
    file.truncate(0)
    if context and hasattr(context.uploaded_file_mgr, "remove_file"):
        context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)
    return data


def watch_visit() -> None:
    """Streamlit keeps an ended session until other visitors displace it. This empties it on time.

    Widgets' callbacks outlive even that, so none may hold an upload or anything made from one.
    """
    context = get_script_run_ctx()
    if context and runtime.exists() and context.session_id not in _watched:
        _watched.add(context.session_id)
        threading.Thread(target=_empty_when_gone, args=(context, runtime.get_instance()), daemon=True).start()


def _empty_when_gone(context: ScriptRunContext, server: runtime.Runtime) -> None:
    grace, seen = st.get_option("server.disconnectedSessionTTL"), time.monotonic()  # in which a visitor may come back
    while time.monotonic() - seen < grace:
        time.sleep(grace / 20)
        if server.is_active_session(context.session_id):
            seen = time.monotonic()
    # Not through the context's own wrapper, which raises if the run that it belongs to was overtaken.
    context.session_state._state.clear()
    context.uploaded_file_mgr.remove_session_files(context.session_id)
    _watched.remove(context.session_id)
    gc.collect()
    cache.shared.purge()
