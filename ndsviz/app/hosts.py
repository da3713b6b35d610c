"""Validation of the Host header, which protects a server on loopback against DNS rebinding.

Streamlit's `server.allowedHosts` covers only the WebSocket, and is empty by default. This middleware covers every
route, and derives its default from `server.address`.
"""

import ipaddress
import re
from collections.abc import Sequence

import streamlit as st
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

_HOST_HEADER = re.compile(r"(?:\[(?P<ipv6>[0-9a-f:.]+)\]|(?P<name>[\w.-]+))(?::\d+)?", re.ASCII)
_REJECTION_MESSAGE = (
    "This server does not accept the Host header of this request. Open the URL that it printed at startup. "
    "To serve it under another host name, for example behind a proxy, start it with --server.allowedHosts HOST_NAME "
    "or set the environment variable STREAMLIT_SERVER_ALLOWED_HOSTS."
)


def is_loopback(hostname: str) -> bool:
    """Return whether `hostname` is a loopback IP address, `localhost`, or a subdomain of `localhost`."""
    try:
        return ipaddress.ip_address(hostname).is_loopback
    except ValueError:
        return hostname == "localhost" or hostname.endswith(".localhost")


def is_host_allowed(host_header: str, bind_address: str | None, allowed_hosts: Sequence[str]) -> bool:
    """Return whether a server that listens on `bind_address` accepts a request with `host_header`.

    A non-empty `allowed_hosts` replaces the default, and has the syntax of `server.allowedHosts`.
    """
    if not allowed_hosts and not is_loopback(_normalize_hostname(bind_address or "")):
        return True
    match = _HOST_HEADER.fullmatch(host_header.lower())
    if match is None:
        return False
    hostname = _normalize_hostname(match["ipv6"] or match["name"])
    if not allowed_hosts:
        return is_loopback(hostname)
    return any(_matches_pattern(hostname, _normalize_hostname(pattern)) for pattern in allowed_hosts)


def _normalize_hostname(hostname: str) -> str:
    return hostname.strip().lower().rstrip(".")


def _matches_pattern(hostname: str, pattern: str) -> bool:
    if pattern.startswith("*."):
        return hostname.endswith(pattern.removeprefix("*"))
    return pattern in ("*", hostname)


class HostHeaderMiddleware:
    """ASGI middleware that responds with status 403 to a request whose Host header is not allowed."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        handler = self._select_handler(scope)
        await handler(scope, receive, send)

    def _select_handler(self, scope: Scope) -> ASGIApp:
        if scope["type"] == "lifespan":
            return self.app
        host_header = Headers(scope=scope).get("host", "")
        if is_host_allowed(host_header, st.get_option("server.address"), st.get_option("server.allowedHosts")):
            return self.app
        if scope["type"] == "websocket":
            return WebSocketClose()  # Closing before the handshake sends status 403.
        return PlainTextResponse(_REJECTION_MESSAGE, status_code=403)
