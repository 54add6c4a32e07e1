"""Puts the console together, and lets in only the browser that was given its address.

The token is the first part of every path. A cookie would also be sent to any other server on this machine.
"""

import mimetypes
import secrets
from importlib import import_module

from starlette.applications import Starlette
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tucuxi_scrapy.console.workspace import Workspace

MAX_REQUEST_BYTES = 16 * 2**20
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; connect-src 'self'; frame-src 'self'; form-action 'self'; base-uri 'self'; "
    "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}

SECTIONS = (
    "crawls",
    "running.watching",
    "running.topics",
    "running.failures",
    "running.deleting",
    "thesauri",
    "lists",
    "reading",
    "judging",
    "running.changes",
    "running.auditing",
    "downloads",
    "marking.screens",
    "queries",
)


class Guard:
    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._token = app, token
        self._hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        if scope["type"] == "http":
            refusal = self._refusal(scope)
            await (PlainTextResponse(refusal, 403) if refusal else self._app)(scope, receive, send_guarded)

    def _refusal(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        if (host := headers.get("host")) not in self._hosts:
            return "The console answers only as 127.0.0.1 or localhost."
        if not secrets.compare_digest(f"{scope['path']}/".split("/")[1].encode(), self._token.encode()):
            return "Open the address that `tucuxi serve` printed; it holds the token."
        is_foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        if headers.get("origin", f"http://{host}") != f"http://{host}" or (
            is_foreign and scope["method"] != "GET"
        ):
            return "The console takes no requests from other sites."
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
            return f"A request must state its length, and be under {MAX_REQUEST_BYTES >> 20} MB."
        return None


def make_app(workspace: Workspace, token: str, port: int) -> ASGIApp:
    routes = [route for name in SECTIONS for route in import_module(f"{__package__}.{name}").routes]
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may call it plain text
    static = Mount("/static", StaticFiles(packages=[(str(__package__), "static")]))
    app = Starlette(routes=[Mount(f"/{token}", routes=[*routes, static])])
    app.state.workspace, app.state.base = workspace, f"/{token}/"
    return Guard(app, token, port)
