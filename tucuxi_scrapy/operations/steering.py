"""Starts crawls in processes of their own, and steers them through their jobs' folders."""

import shutil
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tucuxi_scrapy.crawling.profiles import PROFILES
from tucuxi_scrapy.crawling.refresh.private_hosts import needed_seed
from tucuxi_scrapy.crawling.startup.arguments import Arguments
from tucuxi_scrapy.crawling.startup.stored_setup import IMPORTED_FACT, PATHS, StoredSetup, stored_seeds
from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.job.connections import LOCK_SECONDS, is_locked
from tucuxi_scrapy.job.naming import ADDED_SEEDS, PAUSE, STOP, with_added
from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.job.status import ON_REQUEST, Status
from tucuxi_scrapy.operations.subprocesses import launch
from tucuxi_scrapy.tables.output import replacing
from tucuxi_scrapy.utils.files import read_text
from tucuxi_scrapy.web.seeds.files import parse_seeds

LOG = "console.log"
LOG_TAIL_BYTES = 8000
SECONDS_TO_START = 30


class AddedSeeds(NamedTuple):
    new: int
    known: int  # URLs that the crawl had met already
    rules: int


def crawl_command(profile: str, arguments: Mapping[str, object], delay: object = None) -> list[str]:
    """The words after `tucuxi`."""
    words = ["crawl", profile]
    for name, value in arguments.items():
        words += ["-a", f"{name}={value}"]
    return words + (["-s", f"DOWNLOAD_DELAY={delay}"] if delay not in (None, "") else [])


def is_refreshing(job: Job) -> bool:
    """Whether its latest run is a refresh that has not reached its end, running or not."""
    refresh = job.unfinished_refresh()
    return bool(refresh and (refresh.is_planned or job.fact("arguments", {}).get("refresh")))


def arguments_model(job: Job) -> type[Arguments] | None:
    """None unless the job has one of Tucuxi's own profiles."""
    profile = job.fact("profile")
    return PROFILES.load(profile, None).arguments if profile in PROFILES.built_in else None


def resume_command(job: Job, name: str, changes: Mapping[str, str] | None = None) -> list[str] | None:
    """It carries on with a refresh that was stopped, and begins none. An empty change unsets its argument."""
    refresh = job.fact("arguments")["refresh"] if is_refreshing(job) else None
    return _repeated_command(job, name, {"refresh": refresh, **(changes or {})})


def refresh_command(
    job: Job, name: str, pages: int | str | None = None, changes: Mapping[str, str] | None = None
) -> list[str] | None:
    """`pages` is a value of the argument `refresh`."""
    return _repeated_command(job, name, {"refresh": pages or "all", **(changes or {})})


def seed_to_ask_for(job: Job) -> str | None:
    """An example, if the job cannot be refreshed without one."""
    if not job.fact(IMPORTED_FACT):  # which spares reading a long list of seeds
        return None
    return needed_seed(job, with_added(stored_seeds(job), job.folder))


def _repeated_command(job: Job, name: str, changes: Mapping[str, object]) -> list[str] | None:
    """With `name` as the job's path. The crawl takes all else from the job.

    None if it had its own spider, a typed password, or settings that may name files or code.
    """
    if not (model := arguments_model(job)) or not job.fact("run"):
        return None
    stored, profile = StoredSetup(job), job.fact("profile")
    if stored.run.spider != profile or stored.has_typed_password or not stored.has_only_harmless_settings:
        return None
    held = stored.arguments(model)
    given = {argument: value for argument, value in changes.items() if value or argument in held}
    return crawl_command(profile, {"job": name} | given)


def inherited_paths(job: Job, cwd: Path) -> dict[str, str]:
    """The arguments by which a run in `cwd` would read files."""
    held = StoredSetup(job, cwd).arguments(arguments_model(job) or Arguments)
    return {name: value for name, value in held.items() if name in PATHS and value}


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


def state_asked_for(folder: Path, status: Status) -> str | None:
    """What a crawl was asked to do, until it has noticed."""
    if not status.is_live:
        return None
    if (folder / STOP).exists():
        return "stopping"
    if (folder / PAUSE).exists():
        return "pausing" if status.state == "running" else None
    return "resuming" if status.reason == ON_REQUEST else None


def seed_lines(text: str) -> list[str]:
    """The URLs and directives in the text of a seed file. With passwords, its lines are left as they are."""
    seeds, lines = parse_seeds(text, needs_urls=False), text.strip().splitlines()
    if seeds.credentials:
        return lines
    return [*seeds.urls, *(line.strip() for line in lines if line.lstrip().startswith(("+", "-")))]


def add_seeds(folder: Path, text: str) -> AddedSeeds:
    """`text` has the syntax of a seed file. A stopped crawl takes them when it is resumed."""
    seeds = parse_seeds(text, needs_urls=False)
    urls, rules = set(seeds.urls), len(seeds.accept + seeds.reject)
    if not (urls or rules):
        raise InputError("There is nothing to add; give a URL, or a line that starts with + or -.")
    with Job(folder) as job:
        if urls and job.fact("arguments", {}).get("warc"):
            raise InputError(
                "This job reads WARC files and fetches nothing; start a new crawl for these seeds."
            )
        known = sum(job.frontier.entry(url) is not None for url in urls)
    _append_seeds(folder, text)
    return AddedSeeds(len(urls) - known, known, rules)


def name_private_host(job: Job, text: str) -> None:
    """Adds the seed that `seed_to_ask_for` asks for."""
    if url := needed_seed(job, parse_seeds(text, needs_urls=False)):
        raise InputError(f"The refresh needs a seed at the pages' private address; give one such as {url}.")
    _append_seeds(job.folder, text)


def _append_seeds(folder: Path, text: str) -> None:
    path = folder / ADDED_SEEDS
    path.touch(0o600)  # it may hold passwords
    lines = [*read_text(path).splitlines(), *seed_lines(text)]  # a table may stand only in a file of its own
    with replacing(path) as file:
        file.write("".join(f"{line}\n" for line in lines).encode())


def delete(folder: Path) -> None:
    if is_locked(folder, LOCK_SECONDS):
        raise InputError("The job is in use; stop its crawl, and then delete it.")
    shutil.rmtree(folder)


def last_lines(log: Path, count: int) -> list[str]:
    if not log.is_file():
        return [""]
    with log.open("rb") as file:
        file.seek(max(log.stat().st_size - LOG_TAIL_BYTES, 0))
        return file.read().decode(errors="replace").splitlines()[-count:] or [""]
