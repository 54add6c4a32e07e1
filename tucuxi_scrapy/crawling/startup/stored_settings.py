"""Which `-s` settings a job keeps, and whether it may be trusted with them."""

import hmac
import json
import re
import secrets
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from filelock import FileLock
from scrapy import Spider
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, Settings
from scrapy.utils.project import get_project_settings

from tucuxi_scrapy.crawling.startup import defaults
from tucuxi_scrapy.utils.files import data_folder

KEY_FILE = "job-key"
KEY_BYTES = 32
ONLY_MISSING = "TUCUXI_ONLY_MISSING"  # set by `audit --fetch`, which keeps a job's set-up and ending

_DEFAULTS = Settings().copy_to_dict() | defaults.SETTINGS
# Those of a run's output, its cache, its end and its process.
_is_for_one_run = re.compile(
    r"""FEEDS | (FEED|HTTPCACHE|LOG|LOGSTATS|PERIODIC_LOG|CLOSESPIDER|TELNETCONSOLE|REMOTE_CONTROL)_.*
      | .*_DEBUG | STATS_DUMP | JOBDIR | TUCUXI_(JOB|MAX_TIME|PROGRESS)
      | SPIDER_MODULES | SPIDER_LOADER_.* | (TWISTED_)?REACTOR.* | ASYNCIO_EVENT_LOOP""",
    re.VERBOSE,
).fullmatch
_is_known = re.compile(
    r"TUCUXI_.*|REDIS_(URL|HOST|PORT|DB)|MAX_IDLE_TIME_BEFORE_CLOSE|CONCURRENT_REQUESTS_PER_IP"
).fullmatch
_NAMES_OF_KEYS = ("REDIS_START_URLS_KEY", "STATS_KEY")  # in Redis, which are no secrets
_READ_TOO_EARLY = ("ADDONS", "DNS_RESOLVER", "TWISTED_DNS_RESOLVER")  # for an add-on to set them
_is_named_like_a_secret = re.compile(r"PASS|SECRET|TOKEN|KEY|(USER|HEADERS)$").search
_has_secret_url = re.compile(r"://.*[@?]").search
_sets_pace = re.compile(
    r".*_(DELAY|TIMEOUT|TIMES)(_MAX)?|CONCURRENT_.*|DEPTH_.*|TUCUXI_(PROCESSES|COMMIT_PAGES)"
).fullmatch
_is_number = re.compile(r"-?\d+(\.\d*)?(e-?\d+)?").fullmatch


def given_settings(settings: BaseSettings) -> dict[str, Any]:
    """Those of the command line that outlast a run, without what the add-on has added to their tables."""
    given = {name: value for name, value in _from_command_line(settings).items() if not _is_for_one_run(name)}
    tables = {name: value for name, value in given.items() if isinstance(value, BaseSettings)}
    return given | {name: _from_command_line(table) or "" for name, table in tables.items()}


def may_be_stored(name: str, value: object) -> bool:
    """A setting that Tucuxi does not know may be a secret, whatever it looks like."""
    try:
        text = json.dumps(value)
    except TypeError:  # such as a class
        return False
    if name in (*_NAMES_OF_KEYS, "USER_AGENT"):
        return True
    is_known = name in _DEFAULTS or _is_known(name)
    return bool(is_known) and not (
        name in _READ_TOO_EARLY or _is_named_like_a_secret(name) or _has_secret_url(text)
    )


def is_harmless(name: str, value: object) -> bool:
    """A number for a crawl's pace or reach names no file, code or server. Any job may supply one."""
    if name == "TUCUXI_PUBLIC_ONLY":  # which a job may turn on, and not off
        return str(value) == "1"
    return bool(_sets_pace(name) and _is_number(str(value)))


def unset_empty(settings: BaseSettings, spider: Spider, held: list[str]) -> None:
    """An empty value for a number, a switch or what the job holds gives way to the project's value."""
    for name, value in given_settings(settings).items():
        if value == "" and (name in held or isinstance(_DEFAULTS.get(name), int | float)):
            project = get_project_settings()
            spider.update_settings(project)
            settings.delete(name, "cmdline")
            if name in project:
                settings.set(name, project[name], project.getpriority(name) or 0)


def signature(content: object) -> str:
    """One that only this user can make, by a key in the data folder. Empty if there can be no key."""
    path = data_folder() / KEY_FILE
    with suppress(OSError):
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{path}.lock"):  # as workers start together
                if not path.exists():
                    with NamedTemporaryFile(dir=path.parent, delete=False) as new:  # which is private
                        new.write(secrets.token_bytes(KEY_BYTES))
                    Path(new.name).replace(path)
        if len(key := path.read_bytes()) == KEY_BYTES:
            return hmac.new(key, json.dumps(content, sort_keys=True).encode(), "sha256").hexdigest()
    return ""


def _from_command_line(settings: BaseSettings) -> dict[str, Any]:
    priority = SETTINGS_PRIORITIES["cmdline"]
    return {name: value for name, value in settings.items() if settings.getpriority(name) == priority}
