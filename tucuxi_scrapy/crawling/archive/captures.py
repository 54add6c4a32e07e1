"""An index of the responses in the WARC files that a job is made from."""

import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from tucuxi_scrapy.crawling.archive.reading import ForeignRecord, UnreadableRecordError, read_record, scan
from tucuxi_scrapy.crawling.archive.responses import NOT_MODIFIED, ArchivedResponse, may_be_page, response_in
from tucuxi_scrapy.crawling.archive.sources import WarcSource
from tucuxi_scrapy.job.database import Database
from tucuxi_scrapy.job.derived import open_derived
from tucuxi_scrapy.web.urls.normalising import normalise

VERSION = 1
STEP_SECONDS = 0.1
BATCH = 1000
PARTIAL = 206
PASSING_FAILURES = (408, 429)  # beside those from 500 on
SCHEMA = """
CREATE TABLE files (
    id INTEGER PRIMARY KEY, path TEXT, start INT, version TEXT, position INT, damaged_at INT,
    UNIQUE (path, start)
);
CREATE TABLE captures (
    file INT, offset INT, url TEXT, date TEXT, status INT, length INT, digest TEXT, refers_to TEXT,
    truncated TEXT, is_sound INT, is_page INT, record_id TEXT, request_id TEXT
);
CREATE INDEX best_captures ON captures (url, is_sound, date);
CREATE INDEX payloads ON captures (digest) WHERE refers_to IS NULL;
CREATE TABLE other_methods (record_id TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE first_dates (url TEXT PRIMARY KEY, date TEXT) WITHOUT ROWID
"""
_SELECT = """SELECT path, offset, url, date, status, length, digest, refers_to, truncated
    FROM captures JOIN files ON file = id"""
# The response to a POST or a HEAD is not its URL's page. Either of the two records may name the other.
_BEST = """(SELECT rowid FROM captures AS c WHERE c.url = {}
    AND NOT EXISTS (SELECT * FROM other_methods AS o WHERE o.record_id IN (c.record_id, c.request_id))
    ORDER BY is_sound DESC, date DESC, rowid DESC LIMIT 1)"""


class Capture(NamedTuple):
    path: str
    offset: int
    url: str
    date: str  # in UTC, to the microsecond, so that dates compare as text
    status: int
    length: int
    digest: str | None
    refers_to: str | None  # of a revisit: the URL under which its payload is held
    truncated: str | None  # why the body is not whole

    def read(self, most_bytes: int) -> ArchivedResponse:
        """Raises UnreadableRecordError if the file has changed or gone since it was indexed."""
        try:
            with Path(self.path).open("rb") as file:
                record = read_record(file, self.offset, most_bytes)
        except OSError:
            raise UnreadableRecordError from None
        if _url_in(record) != self.url or not (response := response_in(record)):
            raise UnreadableRecordError
        return response


class CapturedUrl(NamedTuple):
    url: str
    date: str
    is_superseded: bool  # an earlier run knew it by another capture


class ImportIndex:
    """It remembers the files of earlier runs too, as a revisit may refer to one."""

    def __init__(self, job: Database) -> None:
        self._db = open_derived(job, "captures", SCHEMA, VERSION)

    def add(self, warc: WarcSource) -> Iterator[None]:
        """Does the work in short steps, each of which lasts, and only as far as it has not been done."""
        number, position = self._register(warc)
        with warc.path.open("rb") as file:
            records = scan(file, position, warc.end)
            while position < warc.end:
                with self._db:
                    self._db.execute("BEGIN")
                    position = self._add_some(number, records) or warc.end
                    self._db.execute("UPDATE files SET position = ? WHERE id = ?", [position, number])
                yield

    def damaged_at(self, path: Path) -> int | None:
        """The first byte of the file that belongs to no whole record."""
        query = "SELECT min(damaged_at) FROM files WHERE path = ?"
        offset: int | None = self._db.execute(query, [str(path)]).fetchone()[0]
        return offset

    def latest(self, url: str) -> Capture | None:
        """A passing failure or a response that broke off counts only if there is nothing else."""
        return self._find(f"captures.rowid = {_BEST.format('?')}", url)

    def latest_before(self, url: str, moment: datetime) -> Capture | None:
        """Of those with status 200."""
        date = moment.astimezone(UTC).isoformat(timespec="microseconds")
        return self._find("url = ? AND status = 200 AND date < ? ORDER BY date DESC", url, date)

    def original_of(self, capture: Capture) -> Capture | None:
        """The capture that holds the payload, which is itself unless it is a revisit."""
        found: Capture | None = capture
        if capture.refers_to and capture.status == NOT_MODIFIED:
            earlier = "url = ? AND status = 200 AND date <= ? ORDER BY is_sound DESC, date DESC"
            found = self._find(earlier, capture.refers_to, capture.date)
        if not found or not found.refers_to:
            return found
        return self._find("digest = ? AND refers_to IS NULL ORDER BY truncated NOT NULL", found.digest)

    def page_urls(self) -> Iterator[list[CapturedUrl]]:
        """In batches, in the order of the files."""
        query = f"""SELECT url, captures.date, ifnull(first_dates.date != captures.date, 0)
            FROM captures LEFT JOIN first_dates USING (url)
            WHERE captures.rowid BETWEEN ?1 AND ?1 + {BATCH - 1}
            AND is_page AND captures.rowid = {_BEST.format("captures.url")} ORDER BY captures.rowid"""
        [last] = self._db.execute("SELECT ifnull(max(rowid), 0) FROM captures").fetchone()
        for first in range(1, last + 1, BATCH):
            with self._db:
                self._db.execute("BEGIN")
                urls = [CapturedUrl(*row) for row in self._db.execute(query, [first])]
                self._db.executemany("INSERT OR IGNORE INTO first_dates VALUES (?, ?)", [u[:2] for u in urls])
            yield urls

    def close(self) -> None:
        self._db.close()

    def _find(self, condition: str, *values: object) -> Capture | None:
        row = self._db.execute(f"{_SELECT} WHERE {condition} LIMIT 1", values).fetchone()
        return Capture(*row) if row else None

    def _register(self, warc: WarcSource) -> tuple[int, int]:
        """The file's number, and how far it is indexed. One that has changed starts again."""
        run, stat, path = self._db.execute, warc.path.stat(), str(warc.path)
        version = f"{stat.st_size} {stat.st_mtime_ns}"
        with self._db:
            run("BEGIN")
            outdated = run("DELETE FROM files WHERE path = ? AND version != ? RETURNING id", [path, version])
            self._db.executemany("DELETE FROM captures WHERE file = ?", outdated.fetchall())
            run(
                "INSERT OR IGNORE INTO files VALUES (NULL, ?1, ?2, ?3, ?2, NULL)", [path, warc.start, version]
            )
        query = "SELECT id, position FROM files WHERE path = ? AND start = ?"
        number, position = run(query, [path, warc.start]).fetchone()
        return number, position

    def _add_some(self, number: int, records: Iterator[tuple[int, ForeignRecord | None]]) -> int | None:
        """Returns where to go on, or None at the end."""
        run, deadline = self._db.execute, time.monotonic() + STEP_SECONDS
        for offset, record in records:
            try:
                if not record:
                    raise UnreadableRecordError
                self._add_record(number, offset, record)
            except UnreadableRecordError:
                run("UPDATE files SET damaged_at = ifnull(damaged_at, ?) WHERE id = ?", [offset, number])
            if record and time.monotonic() > deadline:
                return record.end
        return None

    def _add_record(self, number: int, offset: int, record: ForeignRecord) -> None:
        field = record.fields.get
        kind, ids = field("warc-type"), (field("warc-record-id"), field("warc-concurrent-to"))
        if kind == "request" and record.block and not record.block.startswith(b"GET "):
            self._db.executemany("INSERT OR IGNORE INTO other_methods VALUES (?)", [[id_] for id_ in ids])
        if kind not in ("response", "revisit", "resource") or not (url := _url_in(record)):
            return
        if not (response := response_in(record)) or response.status == PARTIAL:
            return
        status, refers_to = response.status, None
        if kind == "revisit" or status == NOT_MODIFIED:
            refers_to = _url_in(record, "warc-refers-to-target-uri") or url
        truncated = None if refers_to else field("warc-truncated")  # of a revisit it says nothing
        if field("warc-segment-number"):
            truncated = "length"
        is_sound = status < 500 and status not in PASSING_FAILURES and truncated in (None, "length")
        capture = url, _date_in(record), status, record.length, field("warc-payload-digest"), refers_to
        self._db.execute(
            "INSERT INTO captures VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [number, offset, *capture, truncated, is_sound, may_be_page(url, response), *ids],
        )


def _url_in(record: ForeignRecord, name: str = "warc-target-uri") -> str | None:
    """None for `dns:` and the like. wget puts a URL in angle brackets."""
    return normalise(record.fields.get(name, "").removeprefix("<").removesuffix(">"))


def _date_in(record: ForeignRecord) -> str:
    try:
        date = datetime.fromisoformat(record.fields.get("warc-date", ""))
        return date.replace(tzinfo=date.tzinfo or UTC).astimezone(UTC).isoformat(timespec="microseconds")
    except (ValueError, OverflowError):
        raise UnreadableRecordError from None
