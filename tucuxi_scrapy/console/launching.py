"""Starts a crawl, once all that it names is known to be inside the console's folder."""

from contextlib import suppress
from pathlib import Path
from threading import Lock

from tucuxi_scrapy.console.workspace import Workspace
from tucuxi_scrapy.crawling.archive.sources import warc_paths
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.operations import steering
from tucuxi_scrapy.thesaurus.statements import pages_in, split_text
from tucuxi_scrapy.utils.files import read_text

FILE_ARGUMENTS = ("seeds", "thesaurus", "wrapper", "manifest", "learned", "cookies_file", "headers_file")

_locks: dict[Path, Lock] = {}


def one_at_a_time(folder: Path) -> Lock:
    """Held while a job is started or changed, so that a form that is sent twice sees what it did at first."""
    return _locks.setdefault(folder, Lock())


def start(workspace: Workspace, folder: Path, command: list[str]) -> None:
    check_inside(workspace, command)
    workspace.require_inside(folder / steering.LOG)
    workspace.require_archive_inside(folder)
    steering.start(folder, command, workspace.root)


def check_inside(workspace: Workspace, command: list[str]) -> None:
    """A job may have come from elsewhere, and name any file."""
    for name, _, value in (word.partition("=") for word in command):
        if name == "warc":
            _existing(workspace, workspace.root, set(map(str, warc_paths(value, workspace.root))))
        elif name in FILE_ARGUMENTS:
            paths = _existing(workspace, workspace.root, possible_paths(value))
            if name == "thesaurus":
                _check_examples(workspace, workspace.root, value)
                for path in filter(Path.is_file, paths):
                    _check_examples(workspace, path.parent, _text_of(path))


def _check_examples(workspace: Workspace, folder: Path, text: str) -> None:
    """A thesaurus may name files in turn."""
    topic, terms = split_text(text.removeprefix("\ufeff"), finds_prose=False)
    names = {*pages_in(terms), *(page.source for page in topic.examples if not page.text)}
    for base in {folder, workspace.root}:
        _existing(workspace, base, names)


def _text_of(path: Path) -> str:
    with suppress(InputError):  # a PDF, say
        return read_text(path)
    return ""


def _existing(workspace: Workspace, folder: Path, names: set[str]) -> list[Path]:
    """Refuses any that is outside the workspace."""
    found = []
    for name in names:
        with suppress(OSError, ValueError, RuntimeError):
            if (path := folder / Path(name).expanduser()).exists():
                workspace.path(str(path))
                found.append(path)
    return found


def possible_paths(value: str) -> set[str]:
    return {value.strip(), value.strip().removeprefix("@"), value.partition("#")[0].strip()} - {""}
