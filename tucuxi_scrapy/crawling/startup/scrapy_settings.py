"""Scrapy's settings whose meaning the frontier cannot keep. Each is refused, so that none is ignored."""

import os
from collections.abc import Callable
from pathlib import Path

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.connections import FILE_NAME

_FIRST_IN_FIRST_OUT = "the frontier keeps requests of equal priority first in, first out"


def _is_fifo(name: str) -> bool:
    return name.startswith("scrapy.squeues.") and "Fifo" in name


# What each may be, and why nothing else will do.
_RESTRICTED: dict[str, tuple[Callable[[str], bool], str]] = {
    "SCHEDULER": (lambda name: name.startswith("tucuxi_scrapy."), "the frontier is the scheduler"),
    "SCHEDULER_PRIORITY_QUEUE": (lambda name: name.startswith("scrapy."), "the frontier orders requests"),
    "SCHEDULER_DISK_QUEUE": (_is_fifo, _FIRST_IN_FIRST_OUT),
    "SCHEDULER_MEMORY_QUEUE": (_is_fifo, _FIRST_IN_FIRST_OUT),
    "SCHEDULER_START_DISK_QUEUE": (_is_fifo, _FIRST_IN_FIRST_OUT),
    "SCHEDULER_START_MEMORY_QUEUE": (_is_fifo, _FIRST_IN_FIRST_OUT),
    "ROBOTSTXT_PARSER": (lambda name: "Protego" in name, "robots.txt is read by RFC 9309, with Protego"),
    "TWISTED_REACTOR": (lambda name: "asyncio" in name, "Tucuxi needs the asyncio reactor"),
    "TWISTED_REACTOR_ENABLED": (lambda value: value not in ("False", "false", "0"), "Tucuxi needs a reactor"),
}


def is_set(settings: BaseSettings, name: str) -> bool:
    """By the project, the spider or the command line."""
    return (settings.getpriority(name) or 0) > SETTINGS_PRIORITIES["addon"]


def uses_redis(settings: BaseSettings) -> bool:
    return any(settings[name] for name in ("REDIS_URL", "REDIS_HOST", "REDIS_PORT"))


def secret_files(settings: BaseSettings) -> list[str]:
    return [settings[name] for name in ("TUCUXI_COOKIES_FILE", "TUCUXI_HEADERS_FILE") if settings[name]]


def check_settings(settings: BaseSettings) -> None:
    for name, (is_allowed, reason) in _RESTRICTED.items():
        value = settings[name]
        text = f"{value.__module__}.{value.__name__}" if isinstance(value, type) else str(value)
        if is_set(settings, name) and not is_allowed(text):
            raise InputError(f"{name} cannot be {text}, as {reason}; take it out of the settings.")
    for uri, options in settings.getdict("FEEDS").items():
        is_appended = not options.get("overwrite") and os.path.isfile(uri) and Path(uri).stat().st_size > 0  # noqa: PTH113
        if is_appended and options.get("format") in ("json", "xml"):
            raise InputError(f"Adding to {uri} would spoil it; write it whole with -O, or use a .jsonl file.")
    if settings["JOBDIR"] and _holds_scrapys_state(Path(settings["JOBDIR"])):
        raise InputError(
            f"JOBDIR {settings['JOBDIR']} holds Scrapy's pickles, which are never read; name a new folder."
        )


def _holds_scrapys_state(folder: Path) -> bool:
    names = {path.name for path in folder.glob("*")}
    return FILE_NAME not in names and bool(names & {"requests.queue", "spider.state"})
