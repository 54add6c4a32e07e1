"""Turns a form, or a stopped job, into a crawl."""

import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from tucuxi_scrapy.console.running import launch
from tucuxi_scrapy.console.workspace import Workspace
from tucuxi_scrapy.crawling.profiles import PROFILES
from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.job.status import Status

LOG = "console.log"
FILE_ARGUMENTS = ("seeds", "thesaurus", "wrapper", "learned")
SECONDS_TO_START = 30


def crawl_words(profile: str, arguments: Mapping[str, object], delay: object = None) -> list[str]:
    words = ["crawl", profile]
    for name, value in arguments.items():
        words += ["-a", f"{name}={value}"]
    return words + (["-s", f"DOWNLOAD_DELAY={delay}"] if delay not in (None, "") else [])


def words_of(job: Job, name: str) -> list[str] | None:
    """The command that resumes the job, or None if it took more than the job remembers."""
    run, profile = job.fact("run", {}), job.fact("profile")
    if (
        profile not in PROFILES.built_in
        or run.get("spider") != profile
        or set(run["settings"]) - {"DOWNLOAD_DELAY"}
    ):
        return None
    fields = PROFILES.load(profile, None).arguments.model_fields
    given: dict[str, object] = {}
    for argument, value in (job.fact("arguments") | {"job": name}).items():
        value = tuple(value) if isinstance(value, list) else value
        if argument in fields and value is not None and value != fields[argument].default:
            text = ",".join(map(str, value)) if isinstance(value, tuple) else str(value)
            given[argument] = text.lower() if isinstance(value, bool) else text
    return crawl_words(profile, given, f"{float(run['delay']):g}" if run["settings"] else None)


def check_inside(workspace: Workspace, words: list[str]) -> None:
    """A job may have come from elsewhere, and name any file."""
    for name, _, value in (word.partition("=") for word in words):
        if name in FILE_ARGUMENTS:
            for candidate in {
                value.strip(),
                value.strip().removeprefix("@"),
                value.partition("#")[0].strip(),
            }:
                with suppress(OSError, ValueError, RuntimeError):
                    if candidate and (path := workspace.root / Path(candidate).expanduser()).exists():
                        workspace.path(str(path))


def start(workspace: Workspace, folder: Path, words: list[str]) -> None:
    """Returns once the crawl is under way, or raises the sentence with which it refused."""
    check_inside(workspace, words)
    log, began = workspace.path(f"{workspace.name(folder)}/{LOG}"), time.time()
    process = launch(workspace, log, *words)
    while process.poll() is None and time.time() < began + SECONDS_TO_START:
        with suppress(TucuxiError):
            if (Status.of(folder).updated_at or 0) > began:
                return
        time.sleep(0.1)
    if process.returncode:
        raise InputError(last_lines(log, 1)[0])


def last_lines(log: Path, count: int) -> list[str]:
    if not log.is_file():
        return [""]
    with log.open("rb") as file:
        file.seek(max(log.stat().st_size - 8000, 0))
        return file.read().decode(errors="replace").splitlines()[-count:] or [""]
