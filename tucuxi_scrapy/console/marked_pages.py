"""Finds the stored copies of the pages that are marked."""

from contextlib import suppress

from tucuxi_scrapy.console.marks_file import MarksFile, MarksLine
from tucuxi_scrapy.console.workspace import Workspace
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.wrappers.locating import occurrences
from tucuxi_scrapy.wrappers.page import PageMarkup


def open_marks(workspace: Workspace, wrapper: str) -> MarksFile:
    """Each page names the job that holds it now, as a job's folder may have been renamed."""
    marks = MarksFile(workspace, wrapper)
    for page in marks.pages.values():
        if _html(workspace, page.job, page.url) is None:
            page.job = next((job for job in workspace.jobs() if _has_marks(workspace, job, page)), page.job)
    return marks


def stored_html(workspace: Workspace, job_name: str, url: str) -> str:
    if (html := _html(workspace, job_name, url)) is None:
        raise InputError(
            f"No crawl called {job_name[:200]!r} holds the HTML of {url[:200]}; "
            "crawl that page again and keep its body or, if it is marked, press Forget beside it."
        )
    return html


def _html(workspace: Workspace, job_name: str, url: str) -> str | None:
    with suppress(InputError), Job(workspace.job(job_name)) as job:
        return job.html_of(url)
    return None


def _has_marks(workspace: Workspace, job_name: str, marked: MarksLine) -> bool:
    """Another crawl of the same URL counts only if the marked values are on its copy."""
    if (html := _html(workspace, job_name, marked.url)) is None:
        return False
    page = PageMarkup(marked.url, html)
    return all(occurrences(page, text) for text in marked.texts)
