"""Where each record of a job's WARC files is. All that it lists can be worked out again from the files."""

import re
import sqlite3
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from threading import RLock
from typing import Any, NamedTuple

from tucuxi_scrapy.crawling.archive.files import FOLDER
from tucuxi_scrapy.crawling.archive.reading import UnreadableRecordError, WarcRecord, read_records
from tucuxi_scrapy.crawling.archive.records import Fields, digest
from tucuxi_scrapy.web.http.framing import is_passing_failure, status_line
from tucuxi_scrapy.web.urls.normalising import respell

INDEX = "warc-index.sqlite"
VERSION = 2
BODY_KEY = "Tucuxi-Body-Key"  # a field of each response with status 200: equal bodies have equal keys
# What a revisit says of the response that holds its payload, and that response's own name for it.
REFERENCES = {
    "WARC-Refers-To": "WARC-Record-ID",
    "WARC-Refers-To-Target-URI": "WARC-Target-URI",
    "WARC-Refers-To-Date": "WARC-Date",
    "WARC-Payload-Digest": "WARC-Payload-Digest",
}
_TABLES = {
    "files": "name TEXT PRIMARY KEY, size INT",
    "bodies": "key TEXT UNIQUE, id TEXT, url TEXT, date TEXT, digest TEXT, file TEXT, offset INT",
    "captures": """url TEXT, method TEXT, request_digest TEXT, status INT, truncated TEXT, date REAL,
        file TEXT, offset INT, media_type TEXT, location TEXT, revisit_of TEXT, is_shared INT""",
    "resources": "uri TEXT PRIMARY KEY, date REAL, file TEXT, offset INT",
    "named": "url TEXT PRIMARY KEY, date REAL, urls TEXT",
}

_media_type = re.compile(rb"\ncontent-type[ \t]*:[ \t]*([^\s;,]+)", re.IGNORECASE).search
_location = re.compile(rb"\nlocation[ \t]*:[ \t]*([^\r\n]+)", re.IGNORECASE).search
_head_end = re.compile(rb"\n\r?\n")


class Place(NamedTuple):
    file: str  # its name in the job's folder of WARC files
    offset: int


class HeldCapture(NamedTuple):
    url: str
    method: str
    request_digest: str | None  # of its body: empty if it had none, and None if that is not archived
    status: int
    truncated: str | None  # why the body is not whole, in WARC's word
    date: float  # in seconds since 1970
    file: str
    offset: int
    media_type: str  # as declared, in lower case
    location: str | None  # where a redirect leads
    revisit_of: str | None  # the key of its body, if another record holds that
    is_shared: bool  # it was fetched for a page, and may answer others. The files do not say so.

    @property
    def is_final(self) -> bool:
        """Whether it is whole, and no failure that may pass."""
        return not (self.truncated or is_passing_failure(self.status) or self.status in (206, 304))


def request_digest(body: bytes | None) -> str:
    return digest(body) if body else ""


class WarcIndex:
    """Several threads may use it. Nothing lasts, or is seen by other connections, until `commit`."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db, self._lock = connection, RLock()
        self._sizes: dict[str, int] = {}  # how far each file is indexed, since the last commit

    @classmethod
    def for_writing(cls, job_folder: Path | None) -> "WarcIndex":
        """It is emptied if it does not fit the files. Without a folder it is temporary."""
        index = cls(db := sqlite3.connect(job_folder / INDEX if job_folder else "", check_same_thread=False))
        db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
        if not (job_folder and index._fits(job_folder)):
            tables = (f"DROP TABLE IF EXISTS {t}; CREATE TABLE {t} ({c});" for t, c in _TABLES.items())
            db.executescript(
                f"""BEGIN; {"".join(tables)} CREATE INDEX captures_by_url ON captures (url);
                PRAGMA user_version = {VERSION}; COMMIT"""
            )
        return index

    @classmethod
    def for_reading(cls, job_folder: Path) -> "WarcIndex | None":
        """None if there is none that fits the files."""
        try:
            index = cls(
                sqlite3.connect(
                    f"{(job_folder / INDEX).absolute().as_uri()}?mode=ro", uri=True, check_same_thread=False
                )
            )
        except sqlite3.Error:
            return None
        try:
            if index._fits(job_folder):
                return index
        except sqlite3.Error:
            pass
        index.close()
        return None

    def sizes(self) -> dict[str, int]:
        """How far each file is indexed."""
        return dict(self._run("SELECT name, size FROM files"))

    def add_exchange(
        self,
        place: Place,
        response: Fields,
        status: int,
        head: bytes,
        request: tuple[str, str | None],
        is_shared: bool,
    ) -> None:
        """`request` is its method and the digest of its body."""
        response = _in_lower_case(response)
        url = response["warc-target-uri"]
        revisit_of = response.get(BODY_KEY.lower()) if response["warc-type"] == "revisit" else None
        truncated = None if revisit_of else response.get("warc-truncated")
        media_type = found[1].decode("latin-1").lower() if (found := _media_type(head)) else ""
        moved = _location(head) if 300 <= status < 400 else None
        location = respell(moved[1].decode(errors="replace").strip(), url) if moved else None
        asked = respell(url) or url, *request
        answer = status, truncated, _date_of(response), *place, media_type, location, revisit_of, is_shared
        self._run("INSERT INTO captures VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", *asked, *answer)

    def add_record(self, place: Place, fields: Fields) -> None:
        fields = _in_lower_case(fields)
        if (key := fields.get(BODY_KEY.lower())) and fields["warc-type"] == "response":
            references = (fields[name.lower()] for name in REFERENCES.values())
            self._run("REPLACE INTO bodies VALUES (?, ?, ?, ?, ?, ?, ?)", key, *references, *place)
        elif fields.get("warc-type") == "resource":
            uri = fields["warc-target-uri"]
            self._run("REPLACE INTO resources VALUES (?, ?, ?, ?)", uri, _date_of(fields), *place)

    def add_named(self, url: str, date: float, urls: Sequence[str]) -> None:
        self._run("REPLACE INTO named VALUES (?, ?, ?)", url, date, "\n".join(urls))

    def add_file(self, path: Path, offset: int) -> tuple[int, bool]:
        """From `offset` on. Returns the end of its last whole record, and whether damage follows."""
        previous: WarcRecord | None = None
        try:
            for stored in read_records(path, offset):
                self.add_record(Place(path.name, stored.offset), stored.fields)
                if previous and stored.fields.get("warc-type") == "request":
                    self._add_pair(path.name, previous, stored)
                is_response = stored.fields.get("warc-type") in ("response", "revisit")
                previous, offset = stored if is_response else None, stored.end
        except UnreadableRecordError:
            return offset, True
        return offset, False

    def reach(self, file: str, size: int) -> None:
        with self._lock:
            self._sizes[file] = size

    def captures(self, url: str, method: str) -> list[HeldCapture]:
        rows = self._run("SELECT * FROM captures WHERE url = ? AND method = ?", url, method)
        return [HeldCapture(*row) for row in rows]

    def references_to(self, key: str) -> Fields:
        """What a revisit says of the response that holds this body, if one does."""
        rows = self._run("SELECT id, url, date, digest FROM bodies WHERE key = ?", key)
        return dict(zip(REFERENCES, rows[0], strict=True)) if rows else {}

    def body(self, key: str) -> Place | None:
        rows = self._run("SELECT file, offset FROM bodies WHERE key = ?", key)
        return Place(*rows[0]) if rows else None

    def resource(self, uri: str, since: float) -> Place | None:
        rows = self._run("SELECT file, offset FROM resources WHERE uri = ? AND date >= ?", uri, since)
        return Place(*rows[0]) if rows else None

    def named(self, url: str, since: float) -> list[str] | None:
        rows = self._run("SELECT urls FROM named WHERE url = ? AND date >= ?", url, since)
        return rows[0][0].split() if rows else None

    def commit(self) -> None:
        with self._lock:
            self._db.executemany("REPLACE INTO files VALUES (?, ?)", self._sizes.items())
            self._db.commit()
            self._sizes.clear()

    def close(self) -> None:
        self._db.close()

    def _add_pair(self, file: str, response: WarcRecord, request: WarcRecord) -> None:
        head, (sent, _, body) = _head_end.split(response.block, 1)[0], request.block.partition(b"\r\n\r\n")
        status = int(status_line(head.partition(b"\n")[0]).split()[1])
        method = sent.partition(b" ")[0].decode("latin-1")
        asked = method, None if "warc-truncated" in request.fields else request_digest(body)
        self.add_exchange(Place(file, response.offset), response.fields, status, head, asked, is_shared=False)

    def _fits(self, job_folder: Path) -> bool:
        """Not if a file has lost records, as no revisit may refer to one that is gone."""
        return self._run("PRAGMA user_version") == [(VERSION,)] and all(
            (path := job_folder / FOLDER / name).exists() and path.stat().st_size >= size
            for name, size in self.sizes().items()
            if size
        )

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._lock:
            return self._db.execute(statement, values).fetchall()


def _in_lower_case(fields: Fields) -> Fields:
    """The writer's names, as a record that is read has them."""
    return {name.lower(): value for name, value in fields.items()}


def _date_of(fields: Fields) -> float:
    return datetime.fromisoformat(fields["warc-date"]).timestamp()
