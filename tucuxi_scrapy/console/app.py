"""Puts the console together."""

from importlib import import_module

from starlette.applications import Starlette
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from tucuxi_scrapy.console.guard import Guard
from tucuxi_scrapy.console.workspace import Workspace

SECTIONS = (
    "crawls",
    "watching",
    "topics",
    "thesauri",
    "lists",
    "reading",
    "judging",
    "changes",
    "graph",
    "downloads",
    "marking",
    "queries",
)


def make_app(workspace: Workspace, token: str, port: int) -> ASGIApp:
    routes = [route for name in SECTIONS for route in import_module(f"{__package__}.{name}").routes]
    static = Mount("/static", StaticFiles(packages=[(str(__package__), "static")]))
    app = Starlette(routes=[Mount(f"/{token}", routes=[*routes, static])])
    app.state.workspace, app.state.base = workspace, f"/{token}/"
    return Guard(app, token, port)
