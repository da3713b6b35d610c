"""Start the server, and get its process ready, once."""

import gc
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from importlib import import_module
from importlib.util import find_spec

import streamlit as st
from starlette.middleware import Middleware

from ndsviz.app.home import HOME
from ndsviz.app.hosts import HostHeaderMiddleware

SCRIPT_PATH = HOME / "app.py"
MIDDLEWARE = [Middleware(HostHeaderMiddleware)]

_lock = threading.Lock()


def serve(flags: list[str]) -> int:
    from streamlit.web.cli import main

    threading.Thread(target=prepare, daemon=True).start()  # while the server starts and the browser loads its scripts
    sys.argv = ["streamlit", "run", str(SCRIPT_PATH), *flags]
    return main()


def serve_on_loopback(port: int) -> None:
    """Serve on 127.0.0.1 without importing `app.py` by name, as a user's model may come from a module named `app`."""
    threading.Thread(target=prepare, daemon=True).start()
    sys.argv = [str(SCRIPT_PATH)]  # Streamlit reads `.streamlit/config.toml` from the directory of `sys.argv[0]`.
    config = {"server.address": "127.0.0.1", "server.port": port, "server.headless": True}
    st.App(SCRIPT_PATH, middleware=MIDDLEWARE).run(config=config)


@asynccontextmanager
async def open_browser_on_startup(app: st.App) -> AsyncIterator[None]:
    """Open the dashboard unless `server.headless` is set. Streamlit does not do so for an `st.App`."""
    if not st.get_option("server.headless"):
        # `webbrowser.open` blocks for some browsers.
        threading.Thread(target=webbrowser.open, args=[_get_browser_url()], daemon=True).start()
    yield


def _get_browser_url() -> str:
    hostname = st.get_option("browser.serverAddress")
    bind_address = st.get_option("server.address")
    if hostname == "localhost" and bind_address not in (None, "", "0.0.0.0", "::"):
        hostname = f"[{bind_address}]" if ":" in bind_address else bind_address
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    base_path = st.get_option("server.baseUrlPath").strip("/")
    return f"{scheme}://{hostname}:{st.get_option('browser.serverPort')}/{base_path}"


def prepare() -> None:
    # The engine imports these on first use. Two visitors' threads doing so at once could each see half a module.
    with _lock:
        _prepare()


@cache
def _prepare() -> None:
    for module in ("pandas", "sklearn.datasets", "sklearn.model_selection"):
        import_module(module)
    if find_spec("polars"):  # Streamlit may import it, and scikit-learn looks into it as soon as that has begun
        import_module("polars")
    import_module("threadpoolctl").threadpool_limits(1)  # the cores are for visitors, not for one small fit
    sys.setswitchinterval(0.001)  # a quick move waits this long for a busy sweep, after every NumPy call
    gc.freeze()  # so that no later collection walks through the libraries
