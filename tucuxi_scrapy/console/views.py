"""What the console's views are built on."""

import logging
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MultiDict
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from tucuxi_scrapy.console.workspace import Workspace
from tucuxi_scrapy.crawling.startup.arguments import SECONDS_IN
from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.job.connections import FILE_NAME
from tucuxi_scrapy.job.naming import ADDED_SEEDS
from tucuxi_scrapy.job.status_text import duration
from tucuxi_scrapy.utils.shell import command_line
from tucuxi_scrapy.utils.terminal import counted, score_text, share_text

logger = logging.getLogger(__name__)

_OWN_FILES = {
    r"(?:\./)?jobs/[\w.-]+/seeds\.txt": "“Seeds”",
    r"(?:\./)?jobs/[\w.-]+/thesaurus\.txt|\S*/rescored\.txt|\S*\.scratch-\w+/draft\.txt": "“Topic”",
    rf"\S*/{ADDED_SEEDS}": "“More seeds”",
    r"\S*\.scratch-\w+/": "",
    rf"/{FILE_NAME}\b(?:-\w+)?": "",
}


class FieldError(InputError):
    """A template gives the focus to the field whose label is `error.label`."""

    def __init__(self, label: str, message: str) -> None:
        super().__init__(f"{label}: {message}")
        self.label = label


@contextmanager
def in_field(label: str) -> Iterator[None]:
    try:
        yield
    except FieldError:
        raise
    except InputError as error:
        raise FieldError(label, str(error)) from None


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.globals["link"] = link
    environment.filters |= {
        "number": "{:,}".format,
        "duration": duration,
        "exact_duration": _exact_duration,
        "utc": _utc,
        "score": score_text,
        "share": share_text,
        "counted": counted,
    }
    return environment


def _exact_duration(seconds: float) -> str:
    """As the argument `max_time` takes it."""
    unit = next((unit for unit in "dhm" if not seconds % SECONDS_IN[unit]), "s")
    return f"{seconds / SECONDS_IN[unit]:.12g}{unit}"


def _utc(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M}"


def link(path: str, **query: object) -> str:
    """An address in the console. Pages have a <base>, so it needs no token."""
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{path}?{urlencode(given)}" if given else path


class FormRequest:
    """A request, with its query and its form as one set of values."""

    def __init__(self, request: Request, body: bytes) -> None:
        self.workspace: Workspace = request.app.state.workspace
        self.base: str = request.app.state.base
        self.is_post = request.method == "POST"
        form = parse_qsl(body.decode(errors="replace"), keep_blank_values=True)
        self.values: MultiDict = MultiDict([*request.query_params.multi_items(), *form])

    def __getitem__(self, name: str) -> str:
        return str(self.values.get(name, "")).replace("\r\n", "\n")

    def number(self, name: str, default: int = 0) -> int:
        return int(self[name]) if self[name].isdecimal() and len(self[name]) < 16 else default

    def command_line(self, *words: str) -> str:
        """For names as the console shows them."""
        return command_line(*words, cwd=self.workspace.root)

    def in_shown_names(self, message: object) -> str:
        """Files are named from the console's folder, and those that it made by what they stand for."""
        root = re.escape(f"{self.workspace.root}{os.sep}")
        text = re.sub(rf"(`.*?`)|{root}", r"\1", str(message))  # a command keeps its whole paths
        for pattern, name in _OWN_FILES.items():
            text = re.sub(pattern, name, text)
        return text

    def render(self, template: str, status: int = 200, **context: Any) -> HTMLResponse:
        return HTMLResponse(
            templates().get_template(template).render({"error": None, "request": self} | context), status
        )

    def redirect(self, path: str, **query: object) -> RedirectResponse:
        return RedirectResponse(self.base + link(path, **query), 303)


def explained(error: TucuxiError | OSError) -> str:
    if not isinstance(error, OSError):
        return str(error)
    name = _known_name(Path(str(error.filename))) if error.filename else "a file"
    return f"The console cannot use {name} ({error.strerror or error}); correct that, and try again."


def _known_name(path: Path) -> str:
    """The user has made no file inside a job."""
    job = next((folder for folder in path.parents if os.path.isfile(folder / FILE_NAME)), None)  # noqa: PTH113 (Path may raise)
    return f"the folder of the job {job.name!r}" if job else repr(path.name[:80])


def route(path: str, view: Callable[[FormRequest], Response], *methods: str) -> Route:
    """A view runs in a thread. Whatever changes something must take POST alone, or check `is_post`."""

    async def endpoint(request: Request) -> Response:
        form_request = FormRequest(request, await request.body())
        try:
            return await run_in_threadpool(view, form_request)
        except (TucuxiError, OSError) as error:
            return form_request.render("base.html", 400, error=explained(error))
        except Exception as error:
            logger.exception("The console failed at /%s", path)
            message = f"The console failed ({error!r:.300}). The terminal that runs it shows the details."
            return form_request.render("base.html", 500, error=message)

    return Route(f"/{path}", endpoint, methods=methods or ["GET"])
