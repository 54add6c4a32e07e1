"""Starts crawls in processes of their own, and steers them through their jobs' folders."""

import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from tucuxi_scrapy.crawling.profiles import PROFILES
from tucuxi_scrapy.crawling.refresher import UNDER_WAY_FACT
from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.job.controls import ADDED_SEEDS, PAUSE, STOP
from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.job.status import Status
from tucuxi_scrapy.operations.subprocesses import launch
from tucuxi_scrapy.tables.output import replacing
from tucuxi_scrapy.utils.files import read_text
from tucuxi_scrapy.web.credentials import HIDDEN
from tucuxi_scrapy.web.seed_files import parse_seeds

LOG = "console.log"
LOG_TAIL_BYTES = 8000
SECONDS_TO_START = 30


def crawl_command(profile: str, arguments: Mapping[str, object], delay: object = None) -> list[str]:
    """The words after `tucuxi`."""
    words = ["crawl", profile]
    for name, value in arguments.items():
        words += ["-a", f"{name}={value}"]
    return words + (["-s", f"DOWNLOAD_DELAY={delay}"] if delay not in (None, "") else [])


def is_refreshing(job: Job) -> bool:
    """Whether its latest run is a refresh that has not reached its end, running or not."""
    latest = job.latest_refresh()
    is_asked_for = job.fact(UNDER_WAY_FACT) or job.fact("arguments", {}).get("refresh")
    return bool(latest and not latest.is_over and is_asked_for)


def resume_command(job: Job, name: str) -> list[str] | None:
    """It carries on with a refresh that was stopped, and begins none."""
    return _repeated_command(job, name, {} if is_refreshing(job) else {"refresh": None})


def refresh_command(job: Job, name: str, most_pages: int | None = None) -> list[str] | None:
    return _repeated_command(job, name, {"refresh": most_pages or "all", "warc": None})


def _repeated_command(job: Job, name: str, changed: Mapping[str, object]) -> list[str] | None:
    """With `name` as the job's path. None if the crawl had its own spider, settings or password."""
    run, profile = job.fact("run", {}), job.fact("profile")
    if (
        profile not in PROFILES.built_in
        or run.get("spider") != profile
        or set(run["settings"]) - {"DOWNLOAD_DELAY"}
        or HIDDEN in (job.fact("arguments").get("seeds") or "")
    ):
        return None
    fields = PROFILES.load(profile, None).arguments.model_fields
    given: dict[str, object] = {}
    arguments = job.fact("arguments") | {"job": name, "measure": None, **changed}  # it keeps its own measure
    for argument, value in arguments.items():
        value = tuple(value) if isinstance(value, list) else value
        if argument in fields and value is not None and value != fields[argument].default:
            given[argument] = _as_argument(value)
    return crawl_command(profile, given, f"{float(run['delay']):g}" if run["settings"] else None)


def start(folder: Path, command: list[str], cwd: Path) -> None:
    """Returns once the crawl into `folder` is under way, or raises the error with which it ended."""
    began = time.time()
    process = launch(cwd, folder / LOG, *command)
    while process.poll() is None and time.time() < began + SECONDS_TO_START:
        with suppress(TucuxiError):
            if (Status.of(folder).updated_at or 0) > began:
                return
        time.sleep(0.1)
    if process.returncode:
        raise InputError(last_lines(folder / LOG, 1)[0])


def pause(folder: Path) -> None:
    (folder / PAUSE).touch()


def unpause(folder: Path) -> None:
    (folder / PAUSE).unlink(missing_ok=True)


def stop(folder: Path) -> None:
    (folder / STOP).touch()


def add_seeds(folder: Path, text: str) -> None:
    """`text` has the syntax of a seed file. A stopped crawl takes them when it is resumed."""
    seeds = parse_seeds(text)
    if not seeds.credentials:  # a table may stand only in a file of its own
        rules = [line for line in text.splitlines() if line.lstrip().startswith(("+", "-"))]
        text = "\n".join([*seeds.urls, *rules])
    path = folder / ADDED_SEEDS
    path.touch(0o600)  # it may hold passwords
    earlier = read_text(path)
    with replacing(path) as file:
        file.write(f"{earlier}{text.strip()}\n".encode())


def last_lines(log: Path, count: int) -> list[str]:
    if not log.is_file():
        return [""]
    with log.open("rb") as file:
        file.seek(max(log.stat().st_size - LOG_TAIL_BYTES, 0))
        return file.read().decode(errors="replace").splitlines()[-count:] or [""]


def _as_argument(value: object) -> str:
    if isinstance(value, tuple):
        return ",".join(map(str, value))
    return str(value).lower() if isinstance(value, bool) else str(value)
