"""Learns a wrapper from its marks, and keeps what its file and its crawl's repairs already read."""

from contextlib import suppress
from typing import NamedTuple

from tucuxi_scrapy.console.marking.marks_file import MarksFile
from tucuxi_scrapy.console.workspace import Workspace
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.operations.marking import pages_like, save_wrapper
from tucuxi_scrapy.operations.wrappers import KEPT_PAGES, write_wrapper
from tucuxi_scrapy.utils.files import read_text
from tucuxi_scrapy.wrappers.examples import Example
from tucuxi_scrapy.wrappers.learn.learning import learn, with_empty_pages
from tucuxi_scrapy.wrappers.marks.completing import in_column_order, with_what_it_reads
from tucuxi_scrapy.wrappers.records import WRAPPER_FACT
from tucuxi_scrapy.wrappers.wrapper import Wrapper


class Learned(NamedTuple):
    wrapper: Wrapper
    lost: list[str]  # fields of the earlier wrappers that no page at hand shows


def learn_marks(workspace: Workspace, marks: MarksFile, job_name: str) -> Learned:
    pages, known = list(marks.pages.values()), list[str]()
    original = _original(marks)
    if crawl := _wrapper_crawl(workspace, marks, job_name, original):
        job_name, repaired = crawl
        known += repaired.fields
    if earlier := [*known, *(original.fields if original else ())]:
        # What was marked on a page that no crawl holds lives on in the wrapper that it taught.
        pages = [p for p in pages if p.html is not None or any(r.keys() - earlier for r in p.records)]
    with Job(workspace.job(job_name)) as job:
        if crawl and (job.fact("repairs") or job.fact("asks")):
            # Marks on the design that is gone would contradict the repairs. They stay in their file.
            pages = [
                page
                for page in pages
                if not page.records
                or page.html == job.html_of(page.url)
                or any(record.keys() - known for record in page.records)
            ]
        examples = [Example(p.url, p.require_html(), p.records, "", (*p.without,)) for p in pages]
        if crawl:
            if not any(example.records for example in examples):
                urls = {*repaired.urls_with_values} - {example.url for example in examples}
                own = [(url, html) for url in sorted(urls) if (html := job.html_of(url))]
                return Learned(
                    with_empty_pages(repaired, examples, own or job.pages_with_records(KEPT_PAGES)), []
                )
            examples = with_what_it_reads(examples, repaired, job.pages_with_records(KEPT_PAGES))
        marked = {name for page in pages for record in page.records for name in record}
        if original and original.fields.keys() - {*known, *marked}:
            known += original.fields
            examples = with_what_it_reads(examples, original, pages_like(job, original.example_urls))
    wrapper = in_column_order(learn(examples), earlier)
    return Learned(wrapper, [name for name in dict.fromkeys(known) if name not in wrapper.fields])


def save(wrapper: Wrapper, marks: MarksFile, *, replace: bool) -> None:
    marks.folder.mkdir(parents=True, exist_ok=True)
    marks.claim_wrapper()
    if original := _original(marks):
        write_wrapper(original, marks.original_path)
    else:
        marks.original_path.unlink(missing_ok=True)
    save_wrapper(wrapper, marks.wrapper_path, marks.wrapper, replace=replace)
    write_wrapper(wrapper, marks.saved_path)


def _original(marks: MarksFile) -> Wrapper | None:
    """The wrapper that the marks add to. One that they made is not it, or no field could be unmarked."""
    with suppress(InputError):
        text, saved = read_text(marks.wrapper_path), marks.saved_path
        if saved.is_file() and read_text(saved) == text:
            text = read_text(marks.original_path)
        return Wrapper.from_json(text, marks.wrapper)
    return None


def _wrapper_crawl(
    workspace: Workspace, marks: MarksFile, job_name: str, original: Wrapper | None
) -> tuple[str, Wrapper] | None:
    """This job, or else the last that was marked on, if it is a crawl with these fields; and its wrapper."""
    fields = {*marks.fields, *(original.fields if original else ())}
    for name in dict.fromkeys([job_name, *(page.job for page in reversed(marks.pages.values()))]):
        with suppress(InputError), Job(workspace.job(name)) as job:
            if not fields.isdisjoint(job.fact("fields") or ()) and (stored := job.fact(WRAPPER_FACT)):
                return name, Wrapper.from_json(stored, name)
    return None
