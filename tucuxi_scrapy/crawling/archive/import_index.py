"""Chooses among the responses in the WARC files that a job is made from."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from tucuxi_scrapy.crawling.archive.import_indexer import SHORTENED, ImportIndexer, open_index
from tucuxi_scrapy.crawling.archive.reading import UnreadableRecordError, read_record
from tucuxi_scrapy.crawling.archive.requests import (
    request_key,
    without_cache_busters,
)
from tucuxi_scrapy.crawling.archive.responses import (
    ArchivedResponse,
    response_in,
)
from tucuxi_scrapy.crawling.archive.unpacking import dictionary_at
from tucuxi_scrapy.job.database import Database
from tucuxi_scrapy.web.urls.normalising import host_of

BATCH = 1000
_SELECT = """SELECT path, start, offset, url, date, status, length, digest, refers_to, refers_to_date,
    truncated FROM captures JOIN files ON file = id"""
# The response to a POST or a HEAD is not its URL's page. Either of the two records may name the other.
_KEY = "(SELECT request_key FROM other_methods AS o WHERE o.record_id IN ({0}.record_id, {0}.request_id))"
# An error or a redirect is whole too, but does not beat the truncated page that came after it.
_IS_OVERTAKEN = f"""status >= 300 AND refers_to IS NULL AND EXISTS (SELECT * FROM captures AS later
    WHERE later.url = c.url AND later.soundness = {SHORTENED} AND later.date > c.date)"""
# A server may answer a script at a page's own URL. Of one day's captures, each gets what was meant for it.
_WAS_FOR_PART = """EXISTS (SELECT * FROM part_requests AS r WHERE r.record_id IN (c.record_id, c.request_id)
    AND (vague_agent IS NULL OR vague_agent IN page_agents))"""
_BEST = f"""captures.rowid = (SELECT rowid FROM captures AS c WHERE {{}} AND {_KEY.format("c")} IS {{}}
    AND NOT ({_IS_OVERTAKEN})
    ORDER BY soundness DESC, substr(date, 1, 10) DESC, {_WAS_FOR_PART} != {{}}, date DESC, rowid DESC
    LIMIT 1)"""
_EARLIER = f"url = ? AND date <= ? AND status = 200 AND {_KEY.format('captures')} IS NULL"
_MAY_BE_PAGE = f"is_page AND {_BEST.format('c.url = captures.url', 'NULL', 'FALSE')}"
# Fetched for a page's sake, as far as the archive tells. Heritrix asks for everything as for a page.
_IS_PART = """EXISTS (SELECT * FROM purposes AS p WHERE p.url = captures.url AND (
    is_referred AND (is_data OR is_listed) OR NOT as_page AND (as_part OR vague_agent IN page_agents)))"""
_WAS_FOLLOWED = "(SELECT as_page AND NOT is_listed FROM purposes AS p WHERE p.url = captures.url)"
_URLS = """SELECT url, captures.date, truncated IS NULL, ifnull(first_dates.date != captures.date, 0)
    FROM captures LEFT JOIN first_dates USING (url)"""


class Capture(NamedTuple):
    path: str
    start: int  # of its WARC file, in a WACZ
    offset: int
    url: str
    date: str  # in UTC, to the microsecond, so that dates compare as text
    status: int
    length: int
    digest: str | None
    refers_to: str | None  # of a revisit: the URL under which its payload is held
    refers_to_date: str | None
    truncated: str | None  # why the body is not whole

    def read(self, most_bytes: int) -> ArchivedResponse:
        """Raises UnreadableRecordError if the file has changed or gone since it was indexed."""
        try:
            with Path(self.path).open("rb") as file:
                record = read_record(file, self.offset, most_bytes, dictionary_at(file, self.start))
        except OSError:
            raise UnreadableRecordError from None
        if record.url() != self.url or not (response := response_in(record)):
            raise UnreadableRecordError
        return response


class CapturedUrl(NamedTuple):
    url: str
    date: str
    is_whole: bool
    is_superseded: bool  # an earlier run knew it by another capture


class ImportIndex:
    """It remembers the files of earlier runs too, as a revisit may refer to one."""

    def __init__(self, job: Database) -> None:
        self._db = open_index(job)
        self.files = ImportIndexer(self._db)

    def latest(self, url: str, method: str = "GET", body: bytes = b"") -> Capture | None:
        """A passing failure or a body that is not whole counts only if there is nothing better."""
        return self._find(_BEST.format("c.url = ?", "?", "FALSE"), url, request_key(method, body))

    def latest_like(self, url: str, method: str, body: bytes) -> Capture | None:
        """As `latest`, for a script, which may put the time or a random number in the URL."""
        key = request_key(method, body)
        exact = self._find(_BEST.format("c.url = ?", "?", "TRUE"), url, key)
        return exact or self._find(
            _BEST.format("c.steady_url = ?", "?", "TRUE"), without_cache_busters(url), key
        )

    def latest_before(self, url: str, moment: datetime) -> Capture | None:
        """Of those with status 200."""
        date = moment.astimezone(UTC).isoformat(timespec="microseconds")
        return self._find(f"{_EARLIER} ORDER BY date DESC", url, date)

    def original_of(self, capture: Capture) -> Capture | None:
        """The capture that holds the payload, which is itself unless it is a revisit."""
        if not capture.refers_to:
            return capture
        if capture.digest:
            # Of equal payloads, its own URL's has the headers that a revisit without a block stands for.
            order = "ORDER BY truncated NOT NULL, url != ?, date > ?, date DESC"
            same = (
                f"digest = ? AND refers_to IS NULL {order}",
                capture.digest,
                capture.refers_to,
                capture.date,
            )
            named = "url = ? AND date = ? AND refers_to IS NULL", capture.refers_to, capture.refers_to_date
            return self._find(*same) or self._find(*named)  # an ARC file has no digests
        earlier = f"{_EARLIER} AND (refers_to IS NULL OR digest NOT NULL) ORDER BY soundness DESC, date DESC"
        found = self._find(earlier, capture.refers_to, capture.refers_to_date or capture.date)
        return found and self.original_of(found)

    def page_urls(self) -> Iterator[list[CapturedUrl]]:
        """In batches, in the order of the files."""
        query = f"""{_URLS} WHERE captures.rowid BETWEEN ?1 AND ?1 + {BATCH - 1}
            AND {_MAY_BE_PAGE} AND NOT {_IS_PART} ORDER BY captures.rowid"""
        [last] = self._db.execute("SELECT ifnull(max(rowid), 0) FROM captures").fetchone()
        for first in range(1, last + 1, BATCH):
            yield self._urls(query, first)

    def parts_among(self, page: str, links: list[str]) -> list[CapturedUrl]:
        """Those that were fetched for a page's sake, and are pages too since this one links to them.

        Frames are among its links, so one to another host counts only if a crawler has followed it.
        """
        query = f"""{_URLS} WHERE url IN (SELECT value FROM json_each(?)) AND {_IS_PART} AND {_MAY_BE_PAGE}
            AND (url IN (SELECT value FROM json_each(?)) OR {_WAS_FOLLOWED})"""
        host = host_of(page)
        return self._urls(query, json.dumps(links), json.dumps([u for u in links if host_of(u) == host]))

    def close(self) -> None:
        self._db.close()

    def _find(self, condition: str, *values: object) -> Capture | None:
        row = self._db.execute(f"{_SELECT} WHERE {condition} LIMIT 1", values).fetchone()
        return Capture(*row) if row else None

    def _urls(self, query: str, *values: object) -> list[CapturedUrl]:
        with self._db:
            self._db.execute("BEGIN")
            urls = [CapturedUrl(*row) for row in self._db.execute(query, values)]
            self._db.executemany("INSERT OR IGNORE INTO first_dates VALUES (?, ?)", [u[:2] for u in urls])
        return urls
