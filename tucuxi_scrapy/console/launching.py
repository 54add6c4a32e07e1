"""Starts a crawl, once all that it names is known to be inside the console's folder."""

from contextlib import suppress
from pathlib import Path

from tucuxi_scrapy.console.workspace import Workspace
from tucuxi_scrapy.operations import steering

FILE_ARGUMENTS = ("seeds", "thesaurus", "wrapper", "learned")


def start(workspace: Workspace, folder: Path, command: list[str]) -> None:
    check_inside(workspace, command)
    workspace.require_inside(folder / steering.LOG)
    steering.start(folder, command, workspace.root)


def check_inside(workspace: Workspace, command: list[str]) -> None:
    """A job may have come from elsewhere, and name any file."""
    for name, _, value in (word.partition("=") for word in command):
        if name in FILE_ARGUMENTS:
            for candidate in _possible_paths(value):
                with suppress(OSError, ValueError, RuntimeError):
                    if (path := workspace.root / Path(candidate).expanduser()).exists():
                        workspace.path(str(path))


def _possible_paths(value: str) -> set[str]:
    return {value.strip(), value.strip().removeprefix("@"), value.partition("#")[0].strip()} - {""}
