"""Exports web archives: those that crawls wrote, or else one of the pages that jobs kept."""

from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from http.client import responses
from itertools import chain
from pathlib import Path

from tucuxi_scrapy.crawling.archive.cdxj_index import CdxjIndex
from tucuxi_scrapy.crawling.archive.files import require_archive, warc_files
from tucuxi_scrapy.crawling.archive.records import RESPONSE, Description, digest, new_fields, record, warcinfo
from tucuxi_scrapy.crawling.archive.responses import is_code
from tucuxi_scrapy.crawling.archive.wacz import Page, write_wacz
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.database import StoredPage
from tucuxi_scrapy.job.reader import Job, Jobs
from tucuxi_scrapy.operations.export.selection import ExportOptions, PageSelection
from tucuxi_scrapy.tables.output import STANDARD_OUTPUT, replacing
from tucuxi_scrapy.web.http.content import Content

# These describe the body as it travelled. Scrapy takes each encoding that it undoes out of Content-Encoding.
OUTDATED = {"content-length", "transfer-encoding", "content-md5", "digest", "content-digest", "repr-digest"}
LEFT_OUT = OUTDATED | {"set-cookie"}  # archives get shared, and a cookie may open a session


def write_warc(jobs: Jobs, path: Path, options: ExportOptions) -> int:
    """Returns the number of pages written."""
    if not path.name.lower().endswith((".warc", ".warc.gz")) and path not in STANDARD_OUTPUT:
        raise InputError(f"Cannot tell the format of {path}; end its name with .warc.gz or .warc.")
    jobs.require_content()
    is_wanted = PageSelection(jobs, options).keeps
    count, compressed = 0, path.suffix.lower() == ".gz"
    with replacing(path) as file:
        file.write(warcinfo(path.name, _description(jobs, options), compressed=compressed))
        for page, content in jobs.pages_with_content():
            if not is_wanted(page.url):
                continue
            fields = new_fields("response", datetime.fromisoformat(page.fetched_at))
            fields |= {"WARC-Target-URI": page.url, "Content-Type": RESPONSE}
            fields["WARC-Payload-Digest"] = digest(content.body)
            file.write(record(fields, _head(page.status, content), content.body, compressed=compressed))
            count += 1
    return count


def _head(status: int, content: Content) -> bytes:
    """Values keep their bytes, whatever encoding the server meant."""
    lines = [f"HTTP/1.1 {status} {responses.get(status, 'Unknown')}".encode()]
    for line in content.headers.splitlines():
        name = line.partition(b": ")[0].decode("latin-1")
        if name and name.isascii() and name.lower() not in LEFT_OUT:
            lines.append(line)
    return b"\r\n".join([*lines, b"Content-Length: %d" % len(content.body), b"", b""])


def export_archive(jobs: Jobs, table: str, path: Path, options: ExportOptions) -> int:
    """`table` is cdxj or wacz. Returns the number of captures in the index."""
    if path.suffix.lower() != f".{table}" and path not in STANDARD_OUTPUT:
        raise InputError(f"Cannot tell the format of {path}; end its name with .{table}.")
    for job in jobs.jobs:
        require_archive(job)
    files = {file.name: file for job in jobs.jobs for file in warc_files(job.folder)}
    with replacing(path) as file, closing(CdxjIndex(files.values())) as index:
        if table == "cdxj":
            file.writelines(index.lines())
        else:
            write_wacz(file, index, _archived_pages(jobs, index), _description(jobs, options))
        return index.count


def _description(jobs: Jobs, options: ExportOptions) -> Description:
    """Each part is from the options, or else from the first job that has it."""
    given = Description(options.title, options.description, options.operator)
    stored = (Description.of(job.fact("arguments", {})) for job in jobs.jobs)
    return Description(*(next(filter(None, choices), None) for choices in zip(given, *stored, strict=True)))


def _archived_pages(jobs: Jobs, index: CdxjIndex) -> Iterator[Page]:
    for page in chain(_current_pages(jobs), _gone_pages(jobs)):
        if date := index.date_of(page["url"]):
            yield page | {"ts": date, "title": page["title"] or page["url"]}


def _current_pages(jobs: Jobs) -> Iterator[Page]:
    """But for stylesheets and scripts."""
    from tucuxi_scrapy.texts.store import TextStore

    def is_listed(job: Job, page: StoredPage) -> bool:
        return not is_code(page.content_type or "") and not jobs.is_superseded(job, page.url)

    for job in jobs.jobs:
        if texts := TextStore(job) if job.has_content() else None:
            texts.update(page for page in job.stored_pages() if is_listed(job, page))
        for page in job.stored_pages():
            if is_listed(job, page):
                listed: Page = {"url": page.url, "title": page.title}
                if page.depth == 0:
                    listed["seed"] = True
                if text := texts and texts.get(page.id):
                    listed["text"] = text.text
                yield listed


def _gone_pages(jobs: Jobs) -> Iterator[Page]:
    changes = (change for job in jobs.jobs for change in job.history.changes())
    titles = {change.url: change.title for change in changes if change.change == "gone"}
    return ({"url": url, "title": title} for url, title in titles.items() if not jobs.has_page(url))
