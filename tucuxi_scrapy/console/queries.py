"""Runs queries on a model, through `tucuxi query`."""

import json
import re
from itertools import islice
from pathlib import Path
from typing import Any

from starlette.responses import Response

from tucuxi_scrapy.console.views import FormRequest, route
from tucuxi_scrapy.console.workspace import Workspace
from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.mediator.declarations import is_model
from tucuxi_scrapy.mediator.model import Model, named_files, read_model
from tucuxi_scrapy.operations.subprocesses import run
from tucuxi_scrapy.tables.cells import as_text
from tucuxi_scrapy.wrappers.records import WRAPPER_FILE

ROWS_SHOWN = 200
_LOG_LINE = re.compile(r"[\d-]{10} [\d:]{8} \[(?P<logger>[\w.]+)\] (?P<level>[A-Z]+): (?P<message>.*)")


def query(request: FormRequest) -> Response:
    files = request.workspace.files(".toml")
    models = [name for name in files if is_model(request.workspace.root / name)]
    others = [name for name in files if name not in models and not name.endswith("pyproject.toml")]
    name, sql = request["model"] or next(iter(models), ""), request["sql"].strip()
    context: dict[str, Any] = {"model": None, "plan": None, "answer": None, "problem": None}
    try:
        if name:
            path = request.workspace.path(name)
            context["model"] = _model(request.workspace, path)
        if name and request.is_post:
            words = ["query", str(path), f" {sql}"]  # the space keeps a leading comment from being an option
            if request["do"] == "plan":
                context["plan"] = _plan(request.workspace, words)
            elif request["do"] == "csv":
                return _download(request.workspace, words)
            else:
                context["answer"] = _answer(request.workspace, words)
    except TucuxiError as error:
        context["error" if context["model"] else "problem"] = request.in_shown_names(error)
    options = {"plan": ["--explain"], "csv": ["-o", "answer.csv"]}.get(request["do"], [])
    command = request.command_line("query", name, " " * sql.startswith("-") + (sql or "SELECT …"), *options)
    context["others"] = [request.in_shown_names(_why_no_model(request.workspace, file)) for file in others]
    return request.render("query.html", models=models, name=name, sql=sql, command=command, **context)


def _why_no_model(workspace: Workspace, name: str) -> str:
    try:
        _model(workspace, workspace.path(name))
    except TucuxiError as error:
        return str(error)
    return f"{name} has no [tables]."


def _model(workspace: Workspace, path: Path) -> Model:
    """Nothing that it names is read until all of it is known to be inside the folder."""
    for file in [*named_files(path), Path(f"{path}.cache")]:
        try:
            inside = workspace.path(str(file))
            while inside.is_dir():
                inside = workspace.path(str(file := file / WRAPPER_FILE))
        except (InputError, OSError):
            raise InputError(
                f"{path} uses {file}, which is hidden or outside the console's folder; "
                "move it in, or use `tucuxi query` in a terminal."
            ) from None
    return read_model(path, in_part=True)


def _notes(stderr: str) -> list[str]:
    """What the command said, and the bare text of our own warnings. It sums up failed downloads itself."""
    notes = []
    for line in filter(str.strip, stderr.splitlines()):
        if not (logged := _LOG_LINE.match(line)):
            notes.append(line)
        elif logged["logger"].startswith("tucuxi") and logged["level"] not in ("DEBUG", "INFO"):
            notes.append(logged["message"])
    return notes


def _plan(workspace: Workspace, words: list[str]) -> list[str]:
    done = run(workspace.root, *words, "--explain")
    if done.returncode:
        raise TucuxiError("\n".join(_notes(done.stderr)))
    return done.stdout.splitlines()


def _write(workspace: Workspace, words: list[str], output: Path) -> tuple[list[str], bool]:
    """The notes, and whether the answer is partial: the command then writes its rows, and fails."""
    done = run(workspace.root, *words, "-o", str(output))
    if not output.exists():
        raise TucuxiError("\n".join(_notes(done.stderr)))
    return _notes(done.stderr), done.returncode != 0


def _answer(workspace: Workspace, words: list[str]) -> dict[str, Any]:
    with workspace.scratch() as folder:
        notes, is_partial = _write(workspace, words, output := Path(folder, "answer.jsonl"))
        with output.open("rb") as lines:
            rows = [json.loads(line) for line in islice(lines, ROWS_SHOWN)]
            count = len(rows) + sum(1 for _ in lines)
    columns = {name: any(type(row[name]) in (int, float) for row in rows) for name in next(iter(rows), ())}
    cells = [{name: "" if value is None else as_text(value) for name, value in row.items()} for row in rows]
    return {"columns": columns, "rows": cells, "count": count, "notes": notes, "is_partial": is_partial}


def _download(workspace: Workspace, words: list[str]) -> Response:
    with workspace.scratch() as folder:
        _, is_partial = _write(workspace, words, output := Path(folder, "answer.csv"))
        disposition = f'attachment; filename="{"partial-" * is_partial}{output.name}"'
        return Response(output.read_bytes(), 200, {"Content-Disposition": disposition}, "text/csv")


routes = [route("query", query, "GET", "POST")]
