"""The list of crawls, and the form that starts one."""

import json
import shutil
import sqlite3
from datetime import datetime
from pathlib import Path

from starlette.responses import Response

from tucuxi_scrapy.console.crawl_form import THESAURUS_SUFFIXES, NewCrawl, read_form
from tucuxi_scrapy.console.labels import LABELS, field_at_fault, in_form_words, label
from tucuxi_scrapy.console.launching import one_at_a_time, start
from tucuxi_scrapy.console.tabs import listing
from tucuxi_scrapy.console.views import FormRequest, route
from tucuxi_scrapy.console.workspace import MAX_FOLDERS
from tucuxi_scrapy.crawling.manifest.format import read_manifest
from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.job.connections import FILE_NAME
from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.job.status import Status
from tucuxi_scrapy.operations import steering
from tucuxi_scrapy.operations.views.endings import state_word
from tucuxi_scrapy.operations.views.method import describe_method
from tucuxi_scrapy.strategies.options import STRATEGIES
from tucuxi_scrapy.tables.browsing import ROWS, ResultPage, TableOptions

FORM = "form.json"  # in a job's folder: what was filled in to start it
PROFILES = {
    "focused": "Find the pages about a topic, with the fewest fetches.",
    "national": "Crawl a whole domain politely, for its link graph.",
    "wrapper": "Extract records with a wrapper that you have taught.",
    "plain": "Fetch a site breadth-first, to read it or mark its pages.",
}


def crawls(request: FormRequest) -> Response:
    def find(options: TableOptions) -> ResultPage:
        words = options.search.casefold().split()
        names = [name for name in request.workspace.jobs() if all(word in name.casefold() for word in words)]
        end = options.start + ROWS
        rows = [_row(request, name) for name in names[options.start : end]]
        return ResultPage({}, rows, len(names), len(names) > end)

    return request.render(
        "crawls.html",
        **listing(request, "./", find),
        profiles=PROFILES,
        searched_folders=None if request.workspace.is_searched_whole() else MAX_FOLDERS,
    )


def _row(request: FormRequest, name: str) -> dict[str, object]:
    try:
        with Job(request.workspace.job(name)) as job:
            status = Status.of(job.folder)
            return {
                "name": name,
                "profile": job.fact("profile"),
                "status": status,
                "state": state_word(job, status),
            }
    except (TucuxiError, sqlite3.DatabaseError) as error:
        return {"name": name, "problem": request.in_shown_names(error)}


def new(request: FormRequest) -> Response:
    if request["like"]:
        request.values.update(_form_of(request, request.workspace.job(request["like"])))
    profile = request["profile"] if request["profile"] in PROFILES else "focused"
    name, error, command = request["name"] or f"crawl-{datetime.now():%m%d-%H%M%S}", None, None
    failed_job = method = None
    try:
        if request.is_post and request["action"] == "start":
            return _start(request, read_form(request, profile, name))
        if request.is_post and request["action"] == "show":
            crawl = read_form(request, profile, name)
            if (folder := request.workspace.path(crawl.job)).exists():
                if not _has_failed(request, folder):
                    raise _taken(crawl)
                failed_job = crawl.job
            command = request.command_line(*crawl.whole_command())
            if request["manifest"]:
                method = describe_method(read_manifest(str(request.workspace.path(request["manifest"]))))
    except (TucuxiError, OSError) as problem:
        error = request.in_shown_names(in_form_words(problem))
    return request.render(
        "new.html",
        400 if error else 200,
        error=error,
        at_fault=field_at_fault(error),
        labels=LABELS,
        command=command,
        failed_job=failed_job,
        method=method,
        profile=profile,
        profiles=PROFILES,
        name=name,
        strategies=STRATEGIES,
        thesauri=request.workspace.files(*THESAURUS_SUFFIXES),
        json_files=request.workspace.files(".json"),
        archives=request.workspace.archives(),
    )


def _has_failed(request: FormRequest, folder: Path) -> bool:
    """Whether it is a job that the console started, and that ended with no page."""
    if not ((folder / FILE_NAME).exists() and _form_of(request, folder)):
        return False
    status = Status.of(folder)
    return not (status.is_live or status.pages)


def _start(request: FormRequest, crawl: NewCrawl) -> Response:
    """A name stays free until its crawl has a page. The same form again leads to the crawl that it began."""
    folder = request.workspace.path(crawl.job)
    form = {name: request[name] for name in LABELS} | {"profile": crawl.profile}
    with one_at_a_time(folder):
        if _has_failed(request, folder):
            steering.delete(folder)
        elif (folder / FILE_NAME).exists() and _form_of(request, folder) == form:
            return request.redirect("watch", job=crawl.job, done="started")
        if folder.exists():
            raise _taken(crawl)
        folder.mkdir(parents=True)
        for name, text in (crawl.files() | {f"{crawl.job}/{FORM}": json.dumps(form)}).items():
            request.workspace.path(name).touch(0o600)  # seeds may hold passwords
            request.workspace.path(name).write_text(text, "utf-8")
        try:
            start(request.workspace, folder, crawl.command())
        except TucuxiError:
            if not (folder / FILE_NAME).exists():  # or else it ran, and its page says why it found nothing
                shutil.rmtree(folder)
                raise
    return request.redirect("watch", job=crawl.job) if (folder / FILE_NAME).exists() else request.redirect("")


def _taken(crawl: NewCrawl) -> InputError:
    return InputError(f"There is a {crawl.job} already; give this crawl another {label('name')}.")


def _form_of(request: FormRequest, folder: Path) -> dict[str, str]:
    """Empty for a job that the console did not start."""
    request.workspace.require_inside(path := folder / FORM)
    return json.loads(path.read_bytes()) if path.exists() else {}


routes = [route("", crawls), route("new", new, "GET", "POST")]
