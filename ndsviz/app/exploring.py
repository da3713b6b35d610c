"""The dashboard on a data frame and a model from Python, in a process of its own."""

import os
import pickle
import socket
import subprocess
import sys
import threading
import webbrowser
from collections.abc import Sequence
from contextlib import suppress
from time import sleep
from typing import Any, Self

from ndsviz.app import supplied
from ndsviz.app.supplying import PARAMETERS, table_and_model
from ndsviz.data.description import Description
from ndsviz.data.table import Table
from ndsviz.engine.classifier import Classifier
from ndsviz.errors import Problem
from ndsviz.numpydoc import sharing

_running: set["Dashboard"] = set()  # so that a dashboard outlives a handle that nobody kept


class Dashboard:
    """It runs until `stop` is called, or the Python that started it ends."""

    def __init__(self, table: Table, classifier: Classifier | None, port: int) -> None:
        import cloudpickle  # which also carries classes that were defined in a notebook

        try:
            payload = cloudpickle.dumps((table, classifier))
        except Exception as error:
            raise Problem(f"The model cannot be sent to the dashboard's process: {error}.") from error
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except (OSError, OverflowError, TypeError) as error:
                reason = getattr(error, "strerror", "it must be a whole number up to 65535")
                raise Problem(f"Port {port!r} cannot be used: {reason}. Leave it out to get a free one.") from None
            address = probe.getsockname()
        self.url = f"http://127.0.0.1:{address[1]}"
        # The rows travel through a pipe, and never touch the disk. The server ends when that pipe does.
        self._process = subprocess.Popen(
            [sys.executable, "-m", "ndsviz.app.exploring", str(address[1])],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # interrupting a cell must not end it
        )
        _running.add(self)
        try:
            self._hand_over(payload, address)
        except BaseException:  # also an interrupt, after which nobody would have the handle
            self.stop()
            raise

    def _hand_over(self, payload: bytes, address: tuple[str, int]) -> None:
        assert self._process.stdin
        with suppress(BrokenPipeError):
            self._process.stdin.write(payload)
            self._process.stdin.flush()
        while self._process.poll() is None:
            with socket.socket() as client:
                if client.connect_ex(address) == 0:
                    return
            sleep(0.05)
        raise Problem("The dashboard did not start; its own message is above.")

    def stop(self) -> None:
        if self in _running:
            _running.remove(self)
            self._process.kill()
            self._process.communicate()

    kill = stop

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"ndsviz is running at {self.url} until you call .stop()" if self in _running else "ndsviz has stopped"

    def _repr_html_(self) -> str:
        return repr(self).replace(self.url, f'<a href="{self.url}" target="_blank">{self.url}</a>')


@sharing(table=PARAMETERS)
def explore(
    frame: Any,
    target: str,
    *,
    model: Any = None,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    kept: float = 1.0,
    positive: Any = None,
    true_rate: float | None = None,
    group: str | None = None,
    drop: str | Sequence[str] = (),
    keep: str | Sequence[str] = (),
    port: int = 0,
    open_browser: bool = True,
) -> Dashboard:
    """Open the dashboard on a data frame, for this computer only.

    Parameters
    ----------
    {table}
    group : str, optional
        `groups`, under the name that the commands give it.
    port : int, default=0
        On 127.0.0.1. By default a free one.
    open_browser : bool, default=True
        Open its address at once.

    Returns
    -------
    Dashboard
        It serves at `url` until `stop()` is called, or Python ends.
    """
    rows = Description(
        group if groups is None else groups, time, sample_weight, 1.0 if kept is None else kept, positive
    )
    table, classifier = table_and_model(frame, target, model, rows, true_rate, drop, keep)
    dashboard = Dashboard(table, classifier, port)
    if open_browser:
        webbrowser.open(dashboard.url)
    return dashboard


def _serve() -> None:
    from ndsviz.app import serving

    supplied.table, supplied.classifier = pickle.load(sys.stdin.buffer)

    def end_with_the_parent() -> None:
        os.read(sys.stdin.fileno(), 1)  # not through the buffer, whose lock an orderly exit would wait for
        os._exit(0)

    threading.Thread(target=end_with_the_parent, daemon=True).start()
    serving.serve_on_loopback(port=int(sys.argv[1]))


if __name__ == "__main__":
    _serve()
