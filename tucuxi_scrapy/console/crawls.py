"""The list of crawls, and the form that starts one."""

import re
import shutil
import sqlite3
from contextlib import suppress
from datetime import datetime

from starlette.responses import Response

from tucuxi_scrapy.console.launching import start
from tucuxi_scrapy.console.views import FormRequest, route
from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.job.connections import FILE_NAME
from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.job.status import Status
from tucuxi_scrapy.operations.steering import crawl_command
from tucuxi_scrapy.operations.subprocesses import command_line
from tucuxi_scrapy.strategies.options import STRATEGIES
from tucuxi_scrapy.web.seed_files import parse_seeds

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
NEEDED_FILES = {"focused": "thesaurus", "wrapper": "wrapper"}
_is_name = re.compile(r"\w[\w.-]{0,80}").fullmatch


def crawls(request: FormRequest) -> Response:
    rows = []
    for name in request.workspace.jobs()[:LISTED]:
        with suppress(TucuxiError, sqlite3.DatabaseError), Job(request.workspace.job(name)) as job:
            rows.append({"name": name, "profile": job.fact("profile"), "status": Status.of(job.folder)})
    return request.render("crawls.html", rows=rows, profiles=PROFILES)


def new(request: FormRequest) -> Response:
    profile = request["profile"] if request["profile"] in PROFILES else "focused"
    name, error, command = request["name"] or f"{profile}-{datetime.now():%m%d-%H%M%S}", None, None
    try:
        if request.is_post:
            words, files = _command(request, profile, name)
            command = command_line(*words)
            if request["action"] == "start":
                return _start(request, f"jobs/{name}", words, files)
    except TucuxiError as problem:
        error = str(problem)
    return request.render(
        "new.html",
        400 if error else 200,
        error=error,
        command=command,
        profile=profile,
        profiles=PROFILES,
        name=name,
        strategies=STRATEGIES,
        thesauri=request.workspace.files(".txt", ".csv", ".tsv", ".ttl", ".rdf", ".owl", ".skos", ".nt"),
        wrappers=request.workspace.files(".json"),
    )


def _command(request: FormRequest, profile: str, name: str) -> tuple[list[str], dict[str, str]]:
    """Typed text goes into files of the job, so that it is never taken for a path."""
    if not _is_name(name):
        raise InputError("A job's name takes letters, digits, dots and hyphens; choose another.")
    job, files = f"jobs/{name}", {"seeds.txt": request["seeds"]}
    parse_seeds(request["seeds"])
    arguments = {"job": job, "seeds": f"{job}/seeds.txt"}
    if profile == "focused" and request["terms"].strip():
        arguments["thesaurus"], files["thesaurus.txt"] = f"{job}/thesaurus.txt", request["terms"]
    elif needed := NEEDED_FILES.get(profile):
        arguments[needed] = _chosen_file(request, needed)
    names = ("scope", "contact", "max_pages", "follow", "archive", *FIELDS[profile])
    arguments |= {field: request[field].strip() for field in names if request[field].strip()}
    if profile == "focused" and request["no_model"]:
        arguments["measure"] = "cohesion"
    return crawl_command(profile, arguments, _delay(request)), files


def _chosen_file(request: FormRequest, argument: str) -> str:
    if not request[argument]:
        alternative = ", or type a topic" if argument == "thesaurus" else ""
        raise InputError(f"The crawl needs a {argument}; choose one{alternative}.")
    return request.workspace.name(request.workspace.path(request[argument]))


def _delay(request: FormRequest) -> str:
    if (delay := request["delay"].strip()) and not re.fullmatch(r"\d{1,5}(\.\d+)?", delay):
        raise InputError("The delay is a number of seconds, such as 1 or 2.5.")
    return delay


def _start(request: FormRequest, job: str, words: list[str], files: dict[str, str]) -> Response:
    folder = request.workspace.path(job)
    try:
        folder.mkdir(parents=True)
    except OSError as error:
        raise InputError(f"Cannot make {job} ({error.strerror}); choose another name.") from None
    for name, text in files.items():
        (folder / name).touch(0o600)  # seeds may hold passwords
        (folder / name).write_text(text, "utf-8")
    try:
        start(request.workspace, folder, words)
    except TucuxiError:
        if not (folder / FILE_NAME).exists():  # or else it ran, and its page says why it found nothing
            shutil.rmtree(folder)
            raise
    return request.redirect("watch", job=job) if (folder / FILE_NAME).exists() else request.redirect("")


routes = [route("", crawls), route("new", new, "GET", "POST")]
