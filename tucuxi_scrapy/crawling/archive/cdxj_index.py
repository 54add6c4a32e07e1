"""A CDXJ index of WARC files."""

import json
import re
import sqlite3
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

from tucuxi_scrapy.crawling.archive.keys import body_queries, pywb_key, replayweb_key, with_method
from tucuxi_scrapy.crawling.archive.reading import UnreadableRecordError, WarcRecord, read_records
from tucuxi_scrapy.crawling.archive.requests import ArchivedRequest
from tucuxi_scrapy.crawling.archive.responses import split_message
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.web.http.framing import is_passing_failure, status_line

SCHEMA = """
CREATE TABLE captures (key TEXT, replayweb_key TEXT, timestamp TEXT, entry TEXT, may_pass INT);
CREATE TABLE shown (url TEXT PRIMARY KEY, date TEXT, rank TEXT) WITHOUT ROWID;
CREATE TABLE posted (id TEXT PRIMARY KEY, timestamp TEXT, stored TEXT) WITHOUT ROWID;
"""
# A viewer shows the capture nearest in time, even a 503 that a retry overcame.
DROP_PASSED_FAILURES = """
DELETE FROM captures WHERE may_pass AND key IN (SELECT key FROM captures WHERE NOT may_pass)
"""
NOTE_SHOWN = """
INSERT INTO shown VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET date = ?2, rank = ?3 WHERE rank <= ?3
"""
DAY, SECONDS, MILLISECONDS = 8, 14, 17  # digits of a timestamp


class HttpMessage(NamedTuple):
    first_line: bytes
    headers: dict[bytes, list[bytes]]
    body: bytes  # its start, if it is large

    @classmethod
    def of(cls, stored: WarcRecord) -> "HttpMessage":
        return cls(*split_message(stored.block))

    def header(self, name: bytes) -> str:
        return self.headers.get(name, [b""])[0].decode("latin-1")

    @property
    def method(self) -> str:
        return self.first_line.partition(b" ")[0].decode("latin-1")

    @property
    def status(self) -> str:
        return status_line(self.first_line).split()[1].decode("latin-1")

    @property
    def is_whole(self) -> bool:
        if self.status == "206":
            span = re.fullmatch(r"bytes 0-(\d{1,20})/(\d{1,20})\s*", self.header(b"content-range"))
            return bool(span and int(span[1]) + 1 == int(span[2]))
        return self.status != "304"


PLAIN_GET = HttpMessage(b"GET", {}, b"")


class CdxjIndex:
    """Of the files as they are now, though a crawl may be adding to them. It is sorted on disk."""

    def __init__(self, files: Iterable[Path]) -> None:
        self.sizes: dict[Path, int] = {}  # up to the end of the last whole record
        self._db = sqlite3.connect("")  # a temporary file
        self._db.executescript(SCHEMA)
        for path in files:
            try:
                for stored, following in pairwise(chain(read_records(path), [None])):
                    assert stored
                    self._add(path, stored, following)
            except UnreadableRecordError:
                raise InputError(f"{path} is damaged; move it out of its folder.") from None
        self._db.execute(DROP_PASSED_FAILURES)
        self.count: int = self._db.execute("SELECT count(*) FROM captures").fetchone()[0]

    def close(self) -> None:
        self._db.close()

    def lines(self, digits: int = SECONDS, *, with_replayweb_keys: bool = False) -> Iterator[bytes]:
        """With ReplayWeb.page's keys, a capture on whose key the viewers differ has a line for each."""
        query = """
            SELECT key || ' ' || substr(timestamp, 1, ?) || ' ' || entry AS line FROM (
                SELECT key, timestamp, entry FROM captures UNION ALL
                SELECT replayweb_key, timestamp, entry FROM captures WHERE ? AND replayweb_key != key
            ) ORDER BY line"""
        return (f"{line}\n".encode() for (line,) in self._db.execute(query, [digits, with_replayweb_keys]))

    def date_of(self, url: str) -> str | None:
        """Of its last capture that shows it, and not its 404 or what a script got from its URL that day."""
        row = self._db.execute("SELECT date FROM shown WHERE url = ?", [url.partition("#")[0]]).fetchone()
        return row[0] if row else None

    def _add(self, path: Path, stored: WarcRecord, following: WarcRecord | None) -> None:
        self.sizes[path], fields = stored.end, stored.fields
        kind = fields.get("warc-type")
        if kind not in ("response", "revisit", "resource"):
            return
        # A replay would show a part in place of the whole. A revisit lacks only what another record has.
        if "warc-truncated" in fields and kind != "revisit":
            return
        entry = {"url": fields["warc-target-uri"]}
        if kind == "resource":
            entry["mime"] = _mime(fields.get("content-type", ""))
        elif (response := HttpMessage.of(stored)).is_whole:
            entry["mime"] = "warc/revisit" if kind == "revisit" else _mime(response.header(b"content-type"))
            entry["status"] = response.status
        else:
            return
        entry["digest"] = fields.get("warc-payload-digest") or fields["warc-block-digest"]
        entry |= {
            "length": str(stored.end - stored.offset),
            "offset": str(stored.offset),
            "filename": path.name,
        }
        self._insert(stored, _request_of(stored, following), entry)

    def _insert(self, stored: WarcRecord, request: HttpMessage, entry: dict[str, str]) -> None:
        url, method, date = entry["url"], request.method, stored.fields["warc-date"]
        timestamp = f"{datetime.fromisoformat(date):%Y%m%d%H%M%S%f}"[:MILLISECONDS]
        # Viewers seek a revisit's original by its URL alone, and so would not find the answer to a POST.
        query = "SELECT timestamp, stored FROM posted WHERE id = ?"
        if original := self._db.execute(query, [stored.fields.get("warc-refers-to")]).fetchone():
            timestamp, entry = original[0], json.loads(original[1]) | {"url": url}
        queries = body_queries(method, request.header(b"content-type"), request.body)
        if method != "GET":
            row = stored.fields["warc-record-id"], timestamp, json.dumps(entry)
            self._db.execute("REPLACE INTO posted VALUES (?, ?, ?)", row)
            entry |= {"method": method, "requestBody": queries.replayweb}
        elif entry.get("status", "").startswith("2"):
            as_page = ArchivedRequest(method, request.headers, b"").purpose(url).as_page
            self._db.execute(NOTE_SHOWN, [url, date, f"{timestamp[:DAY]} {as_page:d} {timestamp}"])
        keys = (
            pywb_key(with_method(url, method, queries.pywb)),
            replayweb_key(with_method(url, method, queries.replayweb)),
        )
        may_pass = is_passing_failure(int(entry.get("status", 0)))
        capture = *keys, timestamp, json.dumps(entry), may_pass
        self._db.execute("INSERT INTO captures VALUES (?, ?, ?, ?, ?)", capture)


def _request_of(response: WarcRecord, following: WarcRecord | None) -> HttpMessage:
    """Each request is written right after its response."""
    if not following or following.fields.get("warc-type") != "request":
        return PLAIN_GET
    is_its_own = following.fields.get("warc-concurrent-to") == response.fields["warc-record-id"]
    return HttpMessage.of(following) if is_its_own else PLAIN_GET


def _mime(content_type: str) -> str:
    return re.split(r"[\s;,]", content_type, maxsplit=1)[0] or "unk"
