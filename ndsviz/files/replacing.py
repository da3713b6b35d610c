"""A file that appears only once it is complete."""

import os
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    old = path.stat() if path.exists() else None
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if old else 0o666)) as stream:
            yield stream
        if old:
            for owners in (-1, old.st_gid), (old.st_uid, -1):
                with suppress(OSError, AttributeError):  # not every user may, and Windows has no owners
                    os.chown(partial, *owners)
            partial.chmod(stat.S_IMODE(old.st_mode))
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)
