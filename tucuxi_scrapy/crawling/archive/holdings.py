"""What a job's archive holds, and what its pages need."""

from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from scrapy.exceptions import IgnoreRequest
from scrapy.http import Headers, Response

from tucuxi_scrapy.crawling.archive.files import FOLDER, warc_files
from tucuxi_scrapy.crawling.archive.page_loads import (
    PAGE_INFO,
    TEXT,
    VIEW,
    BrowserRequest,
    Sight,
    requests_in,
)
from tucuxi_scrapy.crawling.archive.reading import (
    START_BYTES,
    UnreadableRecordError,
    WarcRecord,
    read_record,
)
from tucuxi_scrapy.crawling.archive.requests import ArchivedRequest
from tucuxi_scrapy.crawling.archive.responses import ArchivedResponse, response_in
from tucuxi_scrapy.crawling.archive.warc_index import HeldCapture, Place, WarcIndex, request_digest
from tucuxi_scrapy.crawling.download.responses import content_of, decompress, with_type_and_encoding
from tucuxi_scrapy.web.formats.document import MAX_TEXT_BYTES
from tucuxi_scrapy.web.html.page import parse_html
from tucuxi_scrapy.web.html.parsing import PARSING_ERRORS
from tucuxi_scrapy.web.html.resources import file_requisites, names_files, requisites_of
from tucuxi_scrapy.web.urls.normalising import respell

DAY = 86_400  # seconds
MOST_NEEDS = 20_000  # of one page, whose stylesheets may import one another without end


class Need(NamedTuple):
    url: str
    method: str
    named_by: str  # the page, or the stylesheet, script or redirect that leads to it
    capture: HeldCapture | None  # the best that the archive has, which may be an error or truncated
    request: BrowserRequest | None  # if the browser asked for it at the crawl, with any reason for a refusal


class Holdings:
    """It changes nothing in the job, and knows at least what the files held when it was opened.

    What the job's index lacks is read from the files first: little while a crawl writes, and everything if
    the index is missing or of an earlier layout. The crawl that writes gives its own `index`.
    """

    def __init__(self, job_folder: Path, index: WarcIndex | None = None) -> None:
        self._folder = job_folder / FOLDER
        self._indexes = [index] if index else _indexes_of(job_folder)  # the latest records first

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for index in self._indexes:
            index.close()

    def capture_of(
        self, url: str, method: str = "GET", body: bytes | None = None, *, since: float = 0
    ) -> HeldCapture | None:
        """The latest. One that is truncated or a passing failure counts only if there is nothing else."""
        return self._best(url, method, request_digest(body), since)

    def page_of(self, url: str) -> HeldCapture | None:
        """As `capture_of`, but not what a script got from the page's own URL on the same day."""
        if not (best := self.capture_of(url)):
            return None
        rivals = [
            capture
            for index in self._indexes
            for capture in index.captures(best.url, "GET")
            if (capture.is_final, capture.date // DAY) == (best.is_final, best.date // DAY)
        ]
        rivals.sort(key=lambda capture: capture.date, reverse=True)
        with suppress(UnreadableRecordError):
            if len(rivals) > 1:
                return next((each for each in rivals if self.request_of(each).purpose(url).as_page), best)
        return best

    def response(self, capture: HeldCapture, most_bytes: int = MAX_TEXT_BYTES) -> ArchivedResponse:
        """Its body is whole and decompressed. Raises UnreadableRecordError, also if it is too large."""
        response = self._response_at(Place(capture.file, capture.offset), most_bytes)
        if key := capture.revisit_of:
            if not (original := next(filter(None, (index.body(key) for index in self._indexes)), None)):
                raise UnreadableRecordError
            response = response.with_payload_of(self._response_at(original, most_bytes))
        try:
            body = decompress(_for_scrapy(capture.url, response), most_bytes)
        except IgnoreRequest:
            raise UnreadableRecordError from None
        if body is None:
            raise UnreadableRecordError
        outdated = (b"content-encoding", b"content-length")
        headers = {name: values for name, values in response.headers.items() if name not in outdated}
        return ArchivedResponse(response.status, headers, body)

    def request_of(self, capture: HeldCapture) -> ArchivedRequest:
        """It is the next record. Raises UnreadableRecordError."""
        end = self._record_at(Place(capture.file, capture.offset), MAX_TEXT_BYTES + START_BYTES).end
        request = self._record_at(Place(capture.file, end), MAX_TEXT_BYTES)
        return ArchivedRequest.parse(request.block)

    def needs_of(self, url: str) -> list[Need]:
        """What the page names and what its browser asked for, then all that these name or redirect to."""
        if not (page := self.page_of(url)):
            return []
        info = self._resource(PAGE_INFO + url, page)
        needs = {}
        for asked in requests_in(info) if info else ():
            capture = self._best(asked.url, asked.method, asked.request_digest)
            needs[asked[:3]] = Need(asked.url, asked.method, url, capture, asked)
        holders = deque([page, *(need.capture for need in needs.values() if need.capture)])
        while holders and len(needs) < MOST_NEEDS:
            holder = holders.popleft()
            for named in self._named_by(holder, is_page=holder is page):
                if (key := (named, "GET", "")) not in needs:
                    capture = self.capture_of(named)
                    needs[key] = Need(named, "GET", url if holder is page else holder.url, capture, None)
                    holders += [capture] if capture else []
        return list(needs.values())

    def seen(self, url: str) -> Sight | None:
        """None unless a browser showed the page's latest capture."""
        if not (page := self.page_of(url)) or (text := self._resource(TEXT + url, page)) is None:
            return None
        return Sight(text.decode(errors="replace"), self._resource(VIEW + url, page) or b"")

    def _best(self, url: str, method: str, digest: str | None, since: float = 0) -> HeldCapture | None:
        url = respell(url) or url
        fitting = (
            capture
            for index in self._indexes
            for capture in index.captures(url, method)
            if capture.date >= since and (digest is None or capture.request_digest in (digest, None))
        )
        return max(fitting, key=lambda capture: (capture.is_final, capture.date), default=None)

    def _named_by(self, capture: HeldCapture, is_page: bool) -> list[str]:
        if capture.location and capture.method == "GET":
            return [capture.location]
        if not 200 <= capture.status < 300 or not (is_page or names_files(capture.media_type)):
            return []
        for index in self._indexes:
            if (noted := index.named(capture.url, capture.date)) is not None:
                return noted
        urls: list[str] = []
        with suppress(UnreadableRecordError, *PARSING_ERRORS):
            content = content_of(with_type_and_encoding(_for_scrapy(capture.url, self.response(capture))))
            if is_page and content.is_html:
                urls = requisites_of(parse_html(capture.url, content.text, content.encoding))
            else:
                urls = file_requisites(content, capture.url)
        self._indexes[0].add_named(capture.url, capture.date, urls)  # many pages may share it
        return urls

    def _resource(self, uri: str, page: HeldCapture) -> bytes | None:
        """Pages that differ in their routes alone have one URL's captures, so any date will do for them."""
        for index in self._indexes:
            if place := index.resource(uri, 0 if "#" in uri else page.date):
                with suppress(UnreadableRecordError):
                    return self._record_at(place, MAX_TEXT_BYTES).block
        return None

    def _response_at(self, place: Place, most_bytes: int) -> ArchivedResponse:
        if not (response := response_in(self._record_at(place, most_bytes + START_BYTES))):
            raise UnreadableRecordError
        return response

    def _record_at(self, place: Place, most_bytes: int) -> WarcRecord:
        try:
            with (self._folder / place.file).open("rb") as file:
                record = read_record(file, place.offset, most_bytes)
        except OSError:
            raise UnreadableRecordError from None
        if record.length > most_bytes:
            raise UnreadableRecordError
        return record


def _indexes_of(job_folder: Path) -> list[WarcIndex]:
    stored, rest = WarcIndex.for_reading(job_folder), WarcIndex.for_writing(None)
    sizes = stored.sizes() if stored else {}
    for path in warc_files(job_folder):
        with suppress(FileNotFoundError):  # a crawl removes a file that it has left empty
            rest.add_file(path, sizes.get(path.name, 0))
    return [rest, stored] if stored else [rest]


def _for_scrapy(url: str, response: ArchivedResponse) -> Response:
    return Response(url, status=response.status, headers=Headers(response.headers), body=response.body)
