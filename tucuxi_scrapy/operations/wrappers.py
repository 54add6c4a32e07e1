"""Drafts marks, learns wrappers, checks them, and suggests pages to mark."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from scrapy.http import Response, TextResponse
from scrapy.settings import Settings

from tucuxi_scrapy.crawling.download.responses import content_of
from tucuxi_scrapy.crawling.standalone.fetching import fetch
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.tables.output import replacing
from tucuxi_scrapy.web.urls.normalising import normalise
from tucuxi_scrapy.wrappers.draft.drafting import MarksDraft, draft
from tucuxi_scrapy.wrappers.examples import Example
from tucuxi_scrapy.wrappers.learn.learning import learn
from tucuxi_scrapy.wrappers.marks.completing import in_column_order, with_what_it_reads
from tucuxi_scrapy.wrappers.marks.cotesting import Contention, contentions
from tucuxi_scrapy.wrappers.marks.files import PageMarks, read_marks
from tucuxi_scrapy.wrappers.page import PageMarkup
from tucuxi_scrapy.wrappers.records import WRAPPER_FACT, read_wrapper
from tucuxi_scrapy.wrappers.repair.checking import check
from tucuxi_scrapy.wrappers.wrapper import Wrapper

KEPT_PAGES = 20  # of a job, among which some are taken as further marks

MAX_PAGES = 10


class SourcePage(NamedTuple):
    url: str  # after redirects
    html: str


class LearnedWrapper(NamedTuple):
    wrapper: Wrapper
    pages: int  # that were marked


class WrapperCheck(NamedTuple):
    pages: int  # that were checked
    problems: list[str]  # none if the wrapper fits


def learn_wrapper(
    marks_file: Path, output: Path, settings: Settings, job: Path | None = None
) -> LearnedWrapper:
    """Fetches the marked pages, and writes their wrapper to `output`. It keeps what a job's own reads."""
    marks = read_marks(marks_file)
    if output.exists() and output.samefile(marks_file):
        raise InputError(f"{output} holds the marks; name another file for the wrapper.")
    wrapper = learn_from(marks, fetch_html([mark.source for mark in marks], settings), job)
    write_wrapper(wrapper, output)
    return LearnedWrapper(wrapper, len(marks))


def fetch_html(sources: Iterable[str], settings: Settings) -> dict[str, SourcePage]:
    """The page at each URL, or in each saved file."""
    responses = fetch(sources, settings)
    return {source: SourcePage(each.url, _text_of(each, source)) for source, each in responses.items()}


def learn_from(marks: list[PageMarks], pages: Mapping[str, SourcePage], job: Path | None = None) -> Wrapper:
    """`pages` has the page of each mark's source."""
    examples = [
        Example(url or pages[source].url, pages[source].html, records, place, (*without,))
        for source, url, records, place, without in marks
    ]
    return learn_on_job(examples, job) if job else learn(examples)


def learn_on_job(examples: list[Example], folder: Path) -> Wrapper:
    """From the marks and from what the job's wrapper, with its repairs, reads on the job's pages."""
    with Jobs([folder]) as jobs:
        [job] = jobs.jobs
        if not (stored := job.fact(WRAPPER_FACT)):
            raise InputError(f"{folder} has no wrapper; name a job of `tucuxi crawl wrapper`.")
        job.require_content()
        earlier = Wrapper.from_json(stored, str(folder))
        completed = with_what_it_reads(examples, earlier, job.pages_with_records(KEPT_PAGES))
    return in_column_order(learn(completed), earlier.fields)


def write_wrapper(wrapper: Wrapper, path: Path) -> None:
    with replacing(path) as file:
        file.write(wrapper.to_json().encode())


def check_wrapper(wrapper_source: str, sources: Sequence[str], settings: Settings) -> WrapperCheck:
    """On these URLs, files or jobs, or else on the pages that were marked."""
    wrapper = read_wrapper(wrapper_source)
    sources = sources or [url for url in wrapper.example_urls if url.startswith("http")]
    if not sources:
        raise InputError(f"{wrapper_source} was learned from saved files; name some pages to check it on.")
    pages = list(_pages_in(sources, settings))
    return WrapperCheck(len(pages), check(wrapper, pages))


def suggest_pages(
    wrapper_source: str, sources: Sequence[str], top: int, settings: Settings
) -> list[Contention]:
    """The pages of these URLs, files or jobs whose marks would teach the wrapper most."""
    wrapper = read_wrapper(wrapper_source)
    pages = (page for page in _pages_in(sources, settings) if wrapper.read(page).is_of_page_type)
    return contentions(wrapper, pages, max(top, 1))


def _pages_in(sources: Sequence[str], settings: Settings) -> Iterator[PageMarkup]:
    folders = [source for source in sources if "://" not in source and Path(source).is_dir()]
    for source, response in fetch([source for source in sources if source not in folders], settings).items():
        yield PageMarkup(response.url, _text_of(response, source))
    for folder in folders:
        with Jobs([Path(folder)]) as jobs:
            yield from (PageMarkup(url, html) for url, html in jobs.html_pages())


def _text_of(response: Response, source: str) -> str:
    if not isinstance(response, TextResponse):
        raise InputError(f"{source} is not an HTML page; name one that is.")
    return content_of(response).text


def draft_marks(
    sources: Sequence[str], output: Path, wrapper: Path | None, kind: str | None, settings: Settings
) -> MarksDraft:
    """Replaces no file: it may hold the user's corrections."""
    if len(set(sources)) > MAX_PAGES:
        raise InputError(f"A draft takes up to {MAX_PAGES} pages; three that differ are enough.")
    if output.suffix.lower() != ".jsonl":
        raise InputError(f"The marks are JSON Lines; end the name of {output} with .jsonl.")
    if wrapper and wrapper.resolve() == output.resolve():
        raise InputError(f"{output} is for the marks; name another file for the wrapper.")
    for path in (output, wrapper):
        if path and path.exists():
            raise InputError(f"{path} exists; name another file, or remove it.")
    examples = []
    for source, response in fetch(sources, settings).items():
        if not isinstance(response, TextResponse):
            raise InputError(f"{source} is not an HTML page; name one that is.")
        examples.append(Example(response.url, content_of(response).text, [], source))
    drafted = draft(examples, kind)
    with replacing(output) as file:
        for example in drafted.examples:
            source = example.place
            url = source if normalise(source) else os.path.relpath(source, output.parent)
            line = json.dumps({"url": url, "records": example.records}, ensure_ascii=False)
            file.write(f"{line}\n".encode())
    if wrapper:
        write_wrapper(drafted.wrapper, wrapper)
    return drafted
