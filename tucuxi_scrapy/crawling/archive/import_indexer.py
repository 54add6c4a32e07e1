"""Lists the records of the WARC files that a job is made from."""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path

from tucuxi_scrapy.crawling.archive.page_loads import PAGE_INFO
from tucuxi_scrapy.crawling.archive.reading import (
    Gap,
    UnreadableRecordError,
    WarcRecord,
    read_record,
    scan,
)
from tucuxi_scrapy.crawling.archive.requests import (
    ArchivedRequest,
    Purpose,
    purposes_in_page_info,
    request_key,
    without_cache_busters,
)
from tucuxi_scrapy.crawling.archive.responses import (
    NOT_MODIFIED,
    ArchivedResponse,
    is_data,
    may_be_page,
    response_in,
)
from tucuxi_scrapy.crawling.archive.sources import WarcSource
from tucuxi_scrapy.crawling.archive.unpacking import dictionary_at
from tucuxi_scrapy.job.database import Database
from tucuxi_scrapy.job.derived import open_derived
from tucuxi_scrapy.web.http.framing import is_passing_failure

VERSION = 2
STEP_SECONDS = 0.1
PARTIAL = 206
BROKEN, SHORTENED, WHOLE = range(3)  # a capture's soundness
EMPTY_DIGEST = "sha1:3I42H3S6NNFQ2MSVX7XZKYAYSCX5QBYJ"
MOST_READ_BYTES = 2**24  # of a request, or of a page's list of requests
SCHEMA = """
CREATE TABLE IF NOT EXISTS files (
    id INTEGER PRIMARY KEY, path TEXT, start INT, version TEXT, position INT, damaged_at INT, end INT,
    UNIQUE (path, start)
);
CREATE TABLE IF NOT EXISTS first_dates (url TEXT PRIMARY KEY, date TEXT) WITHOUT ROWID;
CREATE TABLE captures (
    file INT, offset INT, url TEXT, date TEXT, status INT, length INT, digest TEXT, refers_to TEXT,
    refers_to_date TEXT, truncated TEXT, soundness INT, is_page INT, is_data INT, steady_url TEXT,
    record_id TEXT, request_id TEXT
);
CREATE INDEX best_captures ON captures (url, soundness, date);
CREATE INDEX steady_urls ON captures (steady_url, soundness, date) WHERE steady_url NOT NULL;
CREATE INDEX payloads ON captures (digest) WHERE refers_to IS NULL;
CREATE TABLE other_methods (record_id TEXT PRIMARY KEY, request_key TEXT) WITHOUT ROWID;
CREATE TABLE part_requests (record_id TEXT PRIMARY KEY, vague_agent BLOB) WITHOUT ROWID;
CREATE TABLE purposes (
    url TEXT PRIMARY KEY, as_page INT, as_part INT, is_referred INT, vague_agent BLOB, is_listed INT
) WITHOUT ROWID;
CREATE TABLE page_agents (agent BLOB PRIMARY KEY) WITHOUT ROWID
"""
# The list of files cannot be made again, as the job remembers only those of its last run.
_FROM_VERSION_1 = f"""BEGIN IMMEDIATE;
DROP TABLE captures; DROP TABLE other_methods; ALTER TABLE files ADD end INT;
UPDATE files SET end = position, position = start, damaged_at = NULL;
{SCHEMA}; PRAGMA user_version = {VERSION}; COMMIT"""
# A revisit is as whole as its payload, whatever its own `WARC-Truncated` says.
_MARK_TRUNCATED_REVISITS = f"""UPDATE captures SET truncated = 'length', soundness = {SHORTENED}
    WHERE refers_to NOT NULL AND soundness = {WHOLE} AND digest IN (
        SELECT digest FROM captures AS c WHERE refers_to IS NULL AND truncated NOT NULL AND NOT EXISTS (
            SELECT * FROM captures WHERE digest = c.digest AND refers_to IS NULL AND truncated IS NULL))"""


def open_index(job: Database) -> sqlite3.Connection:
    if (path := job.folder / "derived" / "captures.sqlite").exists():
        with closing(sqlite3.connect(path)) as db:
            if db.execute("PRAGMA user_version").fetchone()[0] == 1:
                db.executescript(_FROM_VERSION_1)
    return open_derived(job, "captures", SCHEMA, VERSION)


class ImportIndexer:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def add(self, warc: WarcSource) -> Iterator[None]:
        """Does the work in short steps, each of which lasts, and only as far as it has not been done."""
        number, position = self._register(warc)
        with warc.path.open("rb") as file:
            records = scan(file, position, warc.end, dictionary_at(file, warc.start))
            while position < warc.end:
                with self._db:
                    self._db.execute("BEGIN")
                    position = self._add_some(warc, number, records)
                    self._db.execute("UPDATE files SET position = ? WHERE id = ?", [position, number])
                yield

    def finish(self) -> Iterator[None]:
        """Follows the last `add`. It completes the files of earlier runs, if they are still there."""
        query = "SELECT path, start, end, version FROM files WHERE position < end"
        for path, start, end, version in self._db.execute(query).fetchall():
            with suppress(OSError):
                if _version_of(Path(path)) == version:
                    yield from self.add(WarcSource(Path(path), start, end))
        self._db.execute(_MARK_TRUNCATED_REVISITS)

    def damaged_at(self, warc: WarcSource) -> int | None:
        """Its first byte that belongs to no whole record."""
        query = "SELECT damaged_at - start FROM files WHERE path = ? AND start = ?"
        offset: int | None = self._db.execute(query, [str(warc.path), warc.start]).fetchone()[0]
        return offset

    def _register(self, warc: WarcSource) -> tuple[int, int]:
        """The file's number, and how far it is indexed. One that has changed starts again."""
        run, path, version = self._db.execute, str(warc.path), _version_of(warc.path)
        with self._db:
            run("BEGIN")
            outdated = run("DELETE FROM files WHERE path = ? AND version != ? RETURNING id", [path, version])
            self._db.executemany("DELETE FROM captures WHERE file = ?", outdated.fetchall())
            run(
                "INSERT OR IGNORE INTO files VALUES (NULL, ?1, ?2, ?3, ?2, NULL, ?4)",
                [path, warc.start, version, warc.end],
            )
            query = "UPDATE files SET end = ? WHERE path = ? AND start = ? RETURNING id, position"
            [(number, position)] = run(query, [warc.end, path, warc.start]).fetchall()
        return number, position

    def _add_some(
        self, warc: WarcSource, number: int, records: Iterator[tuple[int, WarcRecord | Gap]]
    ) -> int:
        """Returns where a later run would go on."""
        run, deadline = self._db.execute, time.monotonic() + STEP_SECONDS
        for offset, record in records:
            try:
                if record is Gap.DAMAGE:
                    raise UnreadableRecordError
                if record is not Gap.PAUSE:
                    self._add_record(warc, number, offset, record)
            except UnreadableRecordError:
                run("UPDATE files SET damaged_at = ifnull(damaged_at, ?) WHERE id = ?", [offset, number])
            if time.monotonic() > deadline:
                return offset if isinstance(record, Gap) else record.end
        return warc.end

    def _add_record(self, warc: WarcSource, number: int, offset: int, record: WarcRecord) -> None:
        kind, target = record.fields.get("warc-type"), record.fields.get("warc-target-uri", "")
        if target.startswith(PAGE_INFO):
            self._add_purposes(purposes_in_page_info(target, _whole_block(warc, offset, record)))
        elif kind == "request" and record.block and (url := record.url()):
            self._add_request(url, record, ArchivedRequest.parse(_whole_block(warc, offset, record)))
        elif kind in ("response", "revisit", "resource") and (url := record.url()):
            self._add_capture(number, offset, url, record)

    def _add_capture(self, number: int, offset: int, url: str, record: WarcRecord) -> None:
        if (response := response_in(record)) and response.status != PARTIAL:
            row = number, offset, *_description(url, record, response), *record.ids
            self._db.execute(f"INSERT INTO captures VALUES ({', '.join('?' * len(row))})", row)

    def _add_request(self, url: str, record: WarcRecord, request: ArchivedRequest) -> None:
        if key := request_key(request.method, request.body):
            rows = [(id_, key) for id_ in record.ids]
            self._db.executemany("INSERT OR IGNORE INTO other_methods VALUES (?, ?)", rows)
            return
        self._add_purposes([purpose := request.purpose(url)])
        if purpose.as_page:
            self._db.execute("INSERT OR IGNORE INTO page_agents VALUES (?)", [request.agent])
        elif purpose.as_part or purpose.vague_agent is not None:
            parts = [(id_, None if purpose.as_part else purpose.vague_agent) for id_ in record.ids]
            self._db.executemany("INSERT OR IGNORE INTO part_requests VALUES (?, ?)", parts)

    def _add_purposes(self, purposes: Iterable[Purpose]) -> None:
        self._db.executemany(
            """INSERT INTO purposes VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE
            SET as_page = as_page OR ?2, as_part = as_part OR ?3, is_referred = is_referred AND ?4,
            vague_agent = ifnull(vague_agent, ?5), is_listed = is_listed OR ?6""",
            purposes,
        )


def _description(url: str, record: WarcRecord, response: ArchivedResponse) -> tuple[object, ...]:
    """The columns of `captures` from `url` to `steady_url`."""
    field, status = record.fields.get, response.status
    digest, refers_to, refers_to_date = field("warc-payload-digest"), None, None
    truncated = "length" if field("warc-segment-number") else field("warc-truncated")
    if field("warc-type") == "revisit" or status == NOT_MODIFIED:
        refers_to, truncated = record.url("warc-refers-to-target-uri") or url, None
        with suppress(UnreadableRecordError):
            refers_to_date = record.date("warc-refers-to-date")
        if status == NOT_MODIFIED and (record.block.strip() or digest == EMPTY_DIGEST):
            digest = None  # it is that of the 304's own empty body
    if is_passing_failure(status) or truncated not in (None, "length"):
        soundness = BROKEN
    else:
        soundness = SHORTENED if truncated and status < 300 else WHOLE
    capture = url, record.date(), status, record.length, digest, refers_to, refers_to_date, truncated
    return *capture, soundness, may_be_page(url, response), is_data(response), without_cache_busters(url)


def _whole_block(warc: WarcSource, offset: int, record: WarcRecord) -> bytes:
    """Or its start, if it is too long to read again without a pause."""
    if len(record.block) == record.length or record.length > MOST_READ_BYTES:
        return record.block
    with warc.path.open("rb") as file:
        return read_record(file, offset, MOST_READ_BYTES, dictionary_at(file, warc.start)).block


def _version_of(path: Path) -> str:
    stat = path.stat()
    return f"{stat.st_size} {stat.st_mtime_ns}"
