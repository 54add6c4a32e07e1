"""Learns a wrapper from the marks so far, and tries it on other stored pages."""

from typing import NamedTuple

from tucuxi_scrapy.console.marks_file import MarksFile
from tucuxi_scrapy.console.workspace import Workspace
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.reader import Job, Jobs
from tucuxi_scrapy.wrappers.cotesting import Contention, contentions
from tucuxi_scrapy.wrappers.examples import Example
from tucuxi_scrapy.wrappers.page import PageMarkup
from tucuxi_scrapy.wrappers.wrapper import Extraction, Wrapper, learn

SAMPLE = 24  # pages that a wrapper is tried on
CANDIDATES = 5000  # of a job's pages, those that the sample is taken from


class Trial(NamedTuple):
    readings: dict[str, Extraction]  # of the pages that gave records
    tried: int
    contentions: list[Contention]


def stored_pages(job: Job, most: int, holding: str = "") -> list[tuple[str, str]]:
    """The URL and title of HTML pages whose content was kept."""
    return job.db.execute(
        "SELECT url, title FROM pages JOIN contents ON page = id WHERE is_html "
        "AND instr(lower(url || ' ' || ifnull(title, '')), lower(?)) ORDER BY id LIMIT ?",
        [holding, most],
    ).fetchall()


def stored_html(workspace: Workspace, job: str, url: str) -> str:
    with Jobs([workspace.job(job)]) as jobs:
        return _html(jobs.jobs[0], job, url)


def _html(job: Job, name: str, url: str) -> str:
    job.require_content()
    row = job.db.execute("SELECT id FROM pages WHERE url = ?", [url]).fetchone()
    if row and (content := job.content(row[0])) and content.is_html:
        return content.text
    raise InputError(f"{name} holds no HTML page {url[:200]}; choose one of its stored pages.")


def learned(workspace: Workspace, job: str, sheet: MarksFile) -> Wrapper:
    return learn(
        [
            Example(url, stored_html(workspace, page.job or job, url), page.records)
            for url, page in sheet.pages.items()
        ]
    )


def try_out(workspace: Workspace, job: str, sheet: MarksFile, wrapper: Wrapper) -> Trial:
    """A marked list is tried too, as most of its records are not marked."""

    def likeness(url: str) -> tuple[int, bool]:
        steps = url.split("/")
        return max(
            (sum(map(str.__eq__, steps[:-1], other[:-1])), len(steps) == len(other))
            for other in (marked.split("/") for marked in sheet.pages)
        )

    with Jobs([workspace.job(job)]) as jobs:
        [opened] = jobs.jobs
        stored = stored_pages(opened, CANDIDATES)
        urls = [url for url, _ in stored if wrapper.rules.is_list or url not in sheet.pages]
        sample = sorted(urls, key=likeness, reverse=True)[:SAMPLE]
        pages = [PageMarkup(url, _html(opened, job, url)) for url in sample]
    readings = {page.url: reading for page in pages if (reading := wrapper.read(page)).records}
    unmarked = (page for page in pages if page.url not in sheet.pages)
    alike = (page for page in unmarked if page.url in readings or wrapper.kind.has_address(page))
    return Trial(readings, len(pages), contentions(wrapper, alike, 3))
