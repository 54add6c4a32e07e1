"""A crawl as it runs, and its controls."""

import json
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from rich.filesize import decimal
from starlette.responses import Response

from tucuxi_scrapy.console.charts import job_charts
from tucuxi_scrapy.console.launching import LOG, last_lines, start, words_of
from tucuxi_scrapy.console.running import command_line
from tucuxi_scrapy.console.scoring import tools_for
from tucuxi_scrapy.console.views import FormRequest, route
from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.job.controls import ADDED_SEEDS, PAUSE, STOP
from tucuxi_scrapy.job.reader import Job, Jobs
from tucuxi_scrapy.job.status import Status
from tucuxi_scrapy.tables.output import replacing
from tucuxi_scrapy.utils.files import read_text
from tucuxi_scrapy.web.seeds import parse_seeds

if TYPE_CHECKING:
    from tucuxi_scrapy.relevance.explanation import Term

SHOWN = 8
RECENT_PAGES = 1000
RECENT_FAILURES = 5000
TRAPS = (
    "calendar",
    "endless",
    "over the host's budget",
    "repeating",
    "too many",
    "over-long",
    "query escaped",
)


def watch(call: FormRequest, error: str | None = None) -> Response:
    name, folder = call["job"], call.workspace.job(call["job"])
    status = Status.of(folder)
    with Jobs([folder]) as jobs:
        [job] = jobs.jobs
        words, recent = words_of(job, name), _recent_failures(job)
        return call.render(
            "watch.html",
            400 if error else 200,
            error=error,
            job=name,
            profile=job.fact("profile"),
            crawl=status,
            size=decimal,
            command=words and command_line(*words),
            charts=job_charts(job) if jobs.scored else None,
            latest=_latest_relevant(job),
            queue=_best_waiting(job),
            traps=[row for row in recent if row[1].startswith(TRAPS)][:SHOWN],
            failures=[row for row in recent if not row[1].startswith(TRAPS)][:SHOWN],
            log=last_lines(call.workspace.path(f"{name}/{LOG}"), 12),
        )


def control(call: FormRequest) -> Response:
    name, folder = call["job"], call.workspace.job(call["job"])
    try:
        if call["action"] in (PAUSE, STOP):
            call.workspace.path(f"{name}/{call['action']}").touch()
        elif call["action"] == "seeds":
            _add_seeds(call.workspace.path(f"{name}/{ADDED_SEEDS}"), call["seeds"])
        if call["action"] in ("resume", "seeds"):
            _resume(call, name, folder)
    except TucuxiError as error:
        return watch(call, str(error))
    return call.redirect("watch", job=name)


def _add_seeds(path: Path, text: str) -> None:
    parse_seeds(text, "The list of seeds")
    earlier = read_text(path) if path.exists() else ""
    with replacing(path) as file:
        file.write(f"{earlier}{text.strip()}\n".encode())


def _resume(call: FormRequest, name: str, folder: Path) -> None:
    if Status.of(folder).is_live:
        if call["action"] == "resume":
            (folder / PAUSE).unlink(missing_ok=True)
        return
    with Jobs([folder]) as jobs:
        words = words_of(jobs.jobs[0], name)
    if not words:
        raise InputError(
            "This job was run with a spider or settings of its own; repeat that command in a terminal."
        )
    start(call.workspace, folder, words)


def _recent_failures(job: Job) -> list[tuple[str, str]]:
    return job.db.execute(
        "SELECT url, reason FROM failures ORDER BY rowid DESC LIMIT ?", [RECENT_FAILURES]
    ).fetchall()


def _best_waiting(job: Job) -> list[str] | None:
    """None for a worker, whose frontier is in Redis."""
    if job.fact("shared"):
        return None
    hosts = "SELECT name, favour FROM hosts WHERE best IS NOT NULL ORDER BY best + favour DESC LIMIT ?"
    links = """SELECT priority + ?, coalesce(url, key) FROM frontier
        WHERE host = ? AND state = 0 ORDER BY priority DESC, arrival LIMIT ?"""
    best = [
        row
        for host, favour in job.db.execute(hosts, [SHOWN]).fetchall()
        for row in job.db.execute(links, [favour, host, SHOWN])
    ]
    return [url for _, url in sorted(best, key=lambda row: -row[0])[:SHOWN]]


def _latest_relevant(job: Job) -> dict[str, object] | None:
    page = job.latest_relevant_page(among=RECENT_PAGES)
    if not page or not job.fact("thesaurus") or not (html := job.html(page.id)):
        return None
    terms = _terms_on(job.fact("thesaurus"), json.dumps(job.fact("scoring")), page.url, html)
    return {"url": page.url, "title": page.title or page.url, "terms": terms}


@lru_cache(maxsize=4)
def _terms_on(thesaurus: str, scoring: str, url: str, html: str) -> list["Term"]:
    from tucuxi_scrapy.relevance.explanation import explain
    from tucuxi_scrapy.web.html import parse_html

    chainer, scorer = tools_for(thesaurus, scoring)
    page = parse_html(url, html)
    explanation = explain(scorer, chainer.read(page.blocks(), page.language))
    return [term for term in explanation.terms if term.evidence][:SHOWN]


routes = [route("watch", watch), route("control", control, "POST")]
