"""The list of crawls, and the form that starts one."""

import re
import shutil
import sqlite3
from contextlib import suppress
from datetime import datetime

from starlette.responses import Response

from tucuxi_scrapy.console.launching import crawl_words, start
from tucuxi_scrapy.console.running import command_line
from tucuxi_scrapy.console.views import FormRequest, route
from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.job.connections import FILE_NAME
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.job.status import Status
from tucuxi_scrapy.strategies.options import STRATEGIES
from tucuxi_scrapy.web.seeds import parse_seeds

LISTED = 200
PROFILES = {
    "focused": "Find the pages about a topic, with the fewest fetches.",
    "national": "Crawl a whole domain politely, for its link graph.",
    "wrapper": "Extract records with a wrapper that you have taught.",
    "plain": "Fetch a site breadth-first, to read it or mark its pages.",
}
FIELDS = {
    "focused": ("strategy", "mode", "threshold", "patience"),
    "national": ("content",),
    "wrapper": (),
    "plain": (),
}
_is_name = re.compile(r"\w[\w.-]{0,80}").fullmatch


def crawls(call: FormRequest) -> Response:
    rows = []
    for name in call.workspace.jobs()[:LISTED]:
        with suppress(TucuxiError, sqlite3.DatabaseError), Jobs([folder := call.workspace.job(name)]) as jobs:
            rows.append({"name": name, "profile": jobs.jobs[0].fact("profile"), "status": Status.of(folder)})
    return call.render("crawls.html", rows=rows, profiles=PROFILES)


def new(call: FormRequest) -> Response:
    profile = call["profile"] if call["profile"] in PROFILES else "focused"
    name, error, command = call["name"] or f"{profile}-{datetime.now():%m%d-%H%M%S}", None, None
    try:
        if call.is_post:
            words, files = _command(call, profile, name)
            command = command_line(*words)
            if call["action"] == "start":
                return _start(call, f"jobs/{name}", words, files)
    except TucuxiError as refusal:
        error = str(refusal)
    return call.render(
        "new.html",
        400 if error else 200,
        error=error,
        command=command,
        profile=profile,
        profiles=PROFILES,
        name=name,
        strategies=STRATEGIES,
        thesauri=call.workspace.files(".txt", ".csv", ".tsv", ".ttl", ".rdf", ".owl", ".skos", ".nt"),
        wrappers=call.workspace.files(".json"),
    )


def _command(call: FormRequest, profile: str, name: str) -> tuple[list[str], dict[str, str]]:
    """Typed text goes into files of the job, so that it is never taken for a path."""
    if not _is_name(name):
        raise InputError("A job's name takes letters, digits, dots and hyphens; choose another.")
    job, files = f"jobs/{name}", {"seeds.txt": call["seeds"]}
    parse_seeds(call["seeds"], "The list of seeds")
    arguments = {"job": job, "seeds": f"{job}/seeds.txt"}
    if profile == "focused" and call["terms"].strip():
        arguments["thesaurus"], files["thesaurus.txt"] = f"{job}/thesaurus.txt", call["terms"]
    elif needed := {"focused": "thesaurus", "wrapper": "wrapper"}.get(profile):
        if not call[needed]:
            raise InputError(
                f"The crawl needs a {needed}; choose one{', or type some terms' * (profile == 'focused')}."
            )
        arguments[needed] = call.workspace.name(call.workspace.path(call[needed]))
    names = ("scope", "contact", "max_pages", "follow", *FIELDS[profile])
    arguments |= {field: call[field].strip() for field in names if call[field].strip()}
    if (delay := call["delay"].strip()) and not re.fullmatch(r"\d{1,5}(\.\d+)?", delay):
        raise InputError("The delay is a number of seconds, such as 1 or 2.5.")
    return crawl_words(profile, arguments, delay), files


def _start(call: FormRequest, job: str, words: list[str], files: dict[str, str]) -> Response:
    folder = call.workspace.path(job)
    try:
        folder.mkdir(parents=True)
    except OSError as error:
        raise InputError(f"Cannot make {job} ({error.strerror}); choose another name.") from None
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8")
    try:
        start(call.workspace, folder, words)
    except TucuxiError:
        if not (folder / FILE_NAME).exists():  # or else it ran, and its page says why it found nothing
            shutil.rmtree(folder)
            raise
    return call.redirect("watch", job=job) if (folder / FILE_NAME).exists() else call.redirect("")


routes = [route("", crawls), route("new", new, "GET", "POST")]
