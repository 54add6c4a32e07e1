"""The one process that writes a job."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from isal.isal_zlib import compress

from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.job.columns import EXTRA_FACT, PAGE_COLUMNS, Row, merge_types, storable_extra, type_name
from tucuxi_scrapy.job.connections import LOCK_NAME, LOCK_SECONDS, connect_to_write
from tucuxi_scrapy.job.database import LAST_PAGE_ID, Database, SeedKind, pack_urls
from tucuxi_scrapy.job.features import PageFeatures
from tucuxi_scrapy.utils.compact import batched
from tucuxi_scrapy.web.http.content import Content
from tucuxi_scrapy.web.http.headers import Directives
from tucuxi_scrapy.web.seeds.model import Seeds

CACHE_KIB = 20_480
LOG_BYTES = 64 * 2**20
DEFAULT_THRESHOLD = 0.5  # for a job without a thesaurus, whose scores come from a user's pipeline
MAX_EXTRA_COLUMNS = 1000

_COLUMNS = [*PAGE_COLUMNS, "parent", "score", "relevant", "concepts", "matched_by", "extra"]
_ADD_PAGE = f"""INSERT OR IGNORE INTO pages (id, {", ".join(_COLUMNS)})
    VALUES ({LAST_PAGE_ID} + 1, :{", :".join(_COLUMNS)})"""


class JobBusyError(InputError):
    """Another process holds the job."""


class JobWriter(Database):
    """Writes gather in one transaction, with the frontier's, until `commit`."""

    def __init__(self, folder: Path) -> None:
        self._lock = FileLock(folder / LOCK_NAME, thread_local=False)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._lock.acquire(timeout=LOCK_SECONDS)
            super().__init__(folder, connect_to_write(folder))
        except Timeout:
            raise JobBusyError(
                f"Another process is crawling into {folder}; stop it or name another job."
            ) from None
        except (FileExistsError, NotADirectoryError, PermissionError) as error:
            raise InputError(
                f"Cannot use {folder} as a job ({error.strerror}); name another folder."
            ) from None
        except (OSError, sqlite3.OperationalError) as error:
            raise write_failure(folder, error) from None
        # With a write-ahead log, a kill loses no commit, and a power cut only the latest ones.
        self._db.execute("PRAGMA synchronous = NORMAL")
        self._db.execute(f"PRAGMA cache_size = -{CACHE_KIB}")
        # A longer log writes a much-changed page back once. It shrinks again after a reader held it open.
        self._db.execute(f"PRAGMA wal_autocheckpoint = {LOG_BYTES // 4096}")
        self._db.execute(f"PRAGMA journal_size_limit = {2 * LOG_BYTES}")

    @property
    def frontier_connection(self) -> sqlite3.Connection:
        """Only for building a `SqliteFrontier`, whose tables share the job's file and its transaction."""
        return self._db

    def set_fact(self, name: str, value: object) -> None:
        self._db.execute("REPLACE INTO facts VALUES (?, ?)", [name, json.dumps(value)])

    def fix_facts(self, facts: Mapping[str, object]) -> None:
        """Stores facts that may not change while the job lives, or refuses those that did."""
        for name, value in facts.items():
            if self.fact(name, value) != value:
                other = ", or run `tucuxi rescore` first" if name in ("thesaurus", "scoring") else ""
                raise InputError(
                    f"{self.folder} was started with a different {name}; "
                    f"repeat the first command or name a new job{other}."
                )
            self.set_fact(name, value)

    def set_seeds(self, seeds: Seeds) -> None:
        self.set_fact("seeds", seeds.rules())
        pairs = zip_longest(self.seed_batches(), seeds.urls.batches(), fillvalue=list[str]())
        if dropped := [url for old, new in pairs if old != new for url in old if url not in seeds]:
            self.set_seed_batches("dropped", [*self.seed_batches("dropped"), *batched(dropped)])
        self.set_seed_batches("given", seeds.urls.batches())

    def set_seed_batches(self, kind: SeedKind, batches: Iterable[list[str]]) -> None:
        """A batch that is as it was stays queued."""
        count = 0
        for count, batch in enumerate(batches, 1):
            self._db.execute(
                """INSERT INTO seeds VALUES (:kind, :number, 0, :urls)
                ON CONFLICT DO UPDATE SET is_queued = 0, urls = :urls WHERE urls != :urls""",
                {"kind": kind, "number": count - 1, "urls": "\n".join(batch)},
            )
        self._db.execute("DELETE FROM seeds WHERE kind = ? AND number >= ?", [kind, count])

    def take_unqueued_seeds(self) -> list[str]:
        """The next batch, which the caller gives to the frontier before the next commit."""
        query = "SELECT rowid, urls FROM seeds WHERE kind = 'given' AND NOT is_queued ORDER BY number LIMIT 1"
        if not (row := self._db.execute(query).fetchone()):
            return []
        self._db.execute("UPDATE seeds SET is_queued = 1 WHERE rowid = ?", [row[0]])
        return str(row[1]).split("\n")

    def add_page(
        self, row: Mapping[str, Any], content: Content | None = None, signs: tuple[int, bytes] | None = None
    ) -> int | None:
        """Returns its id. Does nothing if the job has the URL already.

        Beside the usual columns and `parent`, `row` may have `extra`, a dict of the user's own columns, and
        `relevant`, which unless None overrides the threshold. It may have `features` too, and
        `is_overruled` if its score is not the one that follows from them.
        `signs` is a version and the packed signs.
        """
        extra = storable_extra(row.get("extra") or {})
        values = {name: row.get(name) for name in _COLUMNS} | _score_values(row)
        added = self._db.execute(_ADD_PAGE, values | {"extra": json.dumps(extra) if extra else None})
        if not added.rowcount:
            return None
        self.remove_redirect(row["url"])  # one that set a cookie
        if extra:
            self._note_extra_columns(extra)
        if (values["score"], values["relevant"]) != (None, None) and self.threshold is None:
            self.set_fact("threshold", DEFAULT_THRESHOLD)
        if content:
            kept = content.headers, content.encoding, content.is_html, compress(content.body)
            self._db.execute("INSERT INTO contents VALUES (?, ?, ?, ?, ?)", [added.lastrowid, *kept])
        if signs:
            self._db.execute("INSERT INTO signs VALUES (?, ?, ?)", [added.lastrowid, *signs])
        if row.get("features"):
            self.set_features(
                added.lastrowid or 0, row["features"], is_overruled=bool(row.get("is_overruled"))
            )
        return added.lastrowid

    def set_features(self, page: int, features: PageFeatures | None, *, is_overruled: bool = False) -> None:
        self._db.execute("DELETE FROM score_parts WHERE page = ?", [page])
        if features:
            self._db.execute("REPLACE INTO features VALUES (?, ?, ?)", [page, is_overruled, features.pack()])
        else:
            self._db.execute("DELETE FROM features WHERE page = ?", [page])

    def set_score(self, page: int, columns: Mapping[str, Any]) -> None:
        """Sets `score`, `concepts`, `matched_by` and, if given, `language` and `kind`. Ends any override."""
        self._db.execute(
            """UPDATE pages SET score = :score, relevant = NULL, concepts = :concepts,
            matched_by = :matched_by, language = iif(:has_language, :language, language),
            kind = ifnull(:kind, kind) WHERE id = :id""",
            {
                **dict.fromkeys(("matched_by", "language", "kind")),
                **columns,
                **_score_values(columns),
                "has_language": "language" in columns,
                "id": page,
            },
        )

    def release_scores(self, last_page: int) -> None:
        """The scores of the pages up to this id follow from their features from now on."""
        self._db.execute("UPDATE features SET is_overruled = 0 WHERE page <= ?", [last_page])

    def add_links(self, source: str, targets: list[str]) -> None:
        self._db.execute("INSERT OR IGNORE INTO links VALUES (?, ?)", [source, pack_urls(targets)])

    def set_directives(self, url: str, said: Directives, unfollowed: list[str], *, is_seed: bool) -> None:
        """`unfollowed` are the links of a page that said nofollow, which are no edges."""
        values = [url, *said, is_seed, pack_urls(unfollowed)]
        self._db.execute("REPLACE INTO directives VALUES (?, ?, ?, ?, ?)", values)

    def add_records(self, url: str, rows: Sequence[Row], held_html: str | None = None) -> None:
        """Replaces the page's records. With `held_html`, the page is held for a repair."""
        held = None if held_html is None else compress(held_html.encode(errors="replace"))
        self._db.execute(
            "INSERT INTO records VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET rows = ?2, held = ?3",
            [url, json.dumps(rows), held],
        )

    def add_items(self, items: list[str]) -> None:
        self._db.executemany("INSERT INTO items VALUES (?)", [(item,) for item in items])

    def add_redirect(self, source: str, target: str) -> None:
        self._db.execute("REPLACE INTO redirects VALUES (?, ?)", [source, target])

    def remove_redirect(self, source: str) -> None:
        self._db.execute("DELETE FROM redirects WHERE source = ?", [source])

    def add_failures(self, reasons: Iterable[tuple[str, str]]) -> None:
        self._db.executemany("REPLACE INTO failures VALUES (?, ?)", reasons)

    def clear_failure(self, url: str) -> None:
        self._db.execute("DELETE FROM failures WHERE url = ?", [url])

    def clear_failures(self, urls: list[str], kind: str) -> None:
        """Only those of this kind."""
        self._db.execute(
            "DELETE FROM failures WHERE url IN (SELECT value FROM json_each(?)) AND reason LIKE ? || ':%'",
            [json.dumps(urls), kind],
        )

    def commit(self) -> None:
        self._db.commit()

    def close(self) -> None:
        """Drops what was not committed."""
        super().close()
        self._lock.release()

    def _note_extra_columns(self, extra: Row) -> None:
        known = self.fact(EXTRA_FACT, {})
        merged = merge_types(known, {name: type_name(value) for name, value in extra.items()})
        if len(merged) > MAX_EXTRA_COLUMNS:
            raise InputError(
                f"The pages have more than {MAX_EXTRA_COLUMNS:,} extra columns; "
                "put values whose names vary into one column, as a dict."
            )
        if merged != known:
            self.set_fact(EXTRA_FACT, merged)


def _score_values(row: Mapping[str, Any]) -> Row:
    """SQLite would store NumPy's numbers as bytes."""
    converters: dict[str, Callable[[Any], object]] = {
        "score": float,
        "relevant": bool,
        "concepts": json.dumps,
    }
    return {
        name: None if row.get(name) is None else convert(row[name]) for name, convert in converters.items()
    }


def write_failure(folder: Path, error: Exception) -> TucuxiError:
    return TucuxiError(
        f"Cannot write to disk for {folder} ({error}); make room, and the same job carries on."
    )
