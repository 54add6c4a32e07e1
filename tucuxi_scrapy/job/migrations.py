"""Brings the database of an earlier release up to date.

`STEPS[n]` leads from format n - 1 to n. A step that has been released never changes; until then, add to it.
"""

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple


class IfTableExists(NamedTuple):
    """A statement for one of the frontier's tables, which a worker's job lacks."""

    table: str
    statement: str


Step = Sequence[str | IfTableExists]

STEPS: dict[int, Step] = {
    2: [
        "ALTER TABLE pages ADD COLUMN relevant INT",
        "ALTER TABLE pages ADD COLUMN extra TEXT",
        "CREATE INDEX relevance_overrides ON pages (relevant, score) WHERE relevant IS NOT NULL",
        "CREATE TABLE signs (page INTEGER PRIMARY KEY, version INT NOT NULL, signs BLOB NOT NULL)",
        """CREATE TABLE embeddings (
            page INTEGER PRIMARY KEY, log_odds REAL NOT NULL, word_vector BLOB NOT NULL, vector BLOB,
            uses_vector INT NOT NULL
        )""",
        """CREATE TABLE seeds (
            kind TEXT, number INT, is_queued INT NOT NULL DEFAULT 0, urls TEXT NOT NULL,
            PRIMARY KEY (kind, number)
        )""",
        """CREATE TABLE checks (
            url TEXT PRIMARY KEY, etag TEXT, last_modified TEXT, digest TEXT, checked_at REAL,
            changes INT, watched REAL
        ) WITHOUT ROWID""",
        """CREATE TABLE changes (
            url TEXT NOT NULL, change TEXT, seen_at TEXT NOT NULL, title TEXT, old_page INT, new_page INT,
            old_fetched_at TEXT, old_records TEXT, new_records TEXT
        )""",
        "CREATE INDEX replaced_pages ON changes (old_page) WHERE old_page NOT NULL",
        "CREATE INDEX page_changes ON changes (url)",
        "CREATE TABLE gone (url TEXT PRIMARY KEY, depth INT NOT NULL, parent TEXT) WITHOUT ROWID",
        "CREATE INDEX unqueued_seeds ON seeds (kind, number) WHERE NOT is_queued",
        """INSERT INTO seeds SELECT iif(name = 'seeds', 'given', 'moved'), url.key / 1000, 0,
            group_concat(url.value, char(10))
        FROM facts, json_each(facts.value, iif(name = 'seeds', '$.urls', '$')) AS url
        WHERE name IN ('seeds', 'moved seeds') GROUP BY 1, 2""",
        "UPDATE facts SET value = json_remove(value, '$.urls') WHERE name = 'seeds'",
        "DELETE FROM facts WHERE name = 'moved seeds'",
        IfTableExists("hosts", "ALTER TABLE hosts ADD COLUMN leases INT NOT NULL DEFAULT 0"),
        IfTableExists("hosts", "ALTER TABLE hosts ADD COLUMN concurrency INT NOT NULL DEFAULT 1"),
        IfTableExists("hosts", "ALTER TABLE hosts ADD COLUMN gap REAL NOT NULL DEFAULT 0"),
        IfTableExists("tally", "ALTER TABLE tally ADD COLUMN clock REAL"),
        IfTableExists("addresses", "ALTER TABLE addresses ADD COLUMN leases INT NOT NULL DEFAULT 0"),
        # What a limit or a dead process had failed for good is deferred. A failed link had lost its `meta`.
        IfTableExists(
            "frontier",
            """UPDATE frontier SET state = 5, meta = iif(parent LIKE '%/robots.txt', '{"sitemap":true}', NULL)
            WHERE state = 4 AND key IN (
                SELECT url FROM failures WHERE reason LIKE 'larger than DOWNLOAD_MAXSIZE%'
                OR reason LIKE 'markup too complex:%' OR reason LIKE 'unreadable file: it is larger%'
                OR reason LIKE 'unreadable file: it took%' OR reason LIKE 'unreadable file: a worker process%'
            )""",
        ),
    ],
    3: [
        "ALTER TABLE pages ADD COLUMN kind TEXT",
        """CREATE INDEX unjudged_listings ON pages (score)
        WHERE score IS NOT NULL AND kind = 'listing' AND relevant IS NULL""",
        # HTML and what may be a sitemap or a feed would have to be read. `rescore` does that.
        "UPDATE pages SET kind = 'content' WHERE content_type LIKE '%/pdf' OR content_type LIKE '%word%'",
        # A pipeline may have added a column of that name.
        """UPDATE pages SET extra = json_set(json_remove(extra, '$.kind'), '$.own_kind',
            CASE json_type(extra, '$.kind') WHEN 'true' THEN json('true') WHEN 'false' THEN json('false')
            ELSE json_extract(extra, '$.kind') END)
        WHERE json_type(extra, '$.kind') NOT NULL""",
        """UPDATE facts SET value = replace(value, '"kind":', '"own_kind":') WHERE name = 'extra columns'""",
        # The vectors were those of another model. Their pages keep their scores until they are scored again.
        "DROP TABLE embeddings",
        "CREATE TABLE features (page INTEGER PRIMARY KEY, is_overruled INT NOT NULL, packed BLOB NOT NULL)",
        """CREATE TABLE score_parts (
            page INTEGER PRIMARY KEY, by_neighbours REAL NOT NULL, by_judgements REAL NOT NULL,
            neighbours TEXT NOT NULL
        )""",
        """UPDATE facts SET value = json_set(value, '$.is_planned', json('true'))
        WHERE name = 'latest_refresh' AND (SELECT value FROM facts WHERE name = 'refreshing') = 'true'""",
        "DELETE FROM facts WHERE name = 'refreshing'",
        # The links of a refresh were told by their keys.
        IfTableExists(
            "frontier",
            """UPDATE frontier SET meta = json_set(ifnull(meta, '{}'), '$.errand', 'refresh')
            WHERE key GLOB 'refresh *' AND state IN (0, 1, 5)""",
        ),
        "UPDATE checks SET digest = NULL",  # it left out other parts of a page
        "CREATE TABLE brief_pages (url TEXT PRIMARY KEY, origin TEXT, body TEXT, name TEXT) WITHOUT ROWID",
        "CREATE INDEX pages_by_body ON brief_pages (body, origin)",
        """CREATE TABLE doubts (
            url TEXT PRIMARY KEY, origin TEXT NOT NULL, kind TEXT NOT NULL, sign TEXT NOT NULL,
            reason TEXT NOT NULL, old_digest TEXT, detail TEXT, raised_at REAL, is_open INT NOT NULL
        ) WITHOUT ROWID""",
        "CREATE INDEX doubts_by_origin ON doubts (origin, detail)",
    ],
    4: [
        """CREATE TABLE directives (
            url TEXT NOT NULL UNIQUE, noindex INT NOT NULL, nofollow INT NOT NULL, is_seed INT NOT NULL,
            targets BLOB NOT NULL
        )""",
        "CREATE INDEX directives_by_kind ON directives (is_seed, noindex, nofollow)",
    ],
    5: [
        "CREATE TABLE runs (id INTEGER PRIMARY KEY, began_at REAL, setup TEXT NOT NULL, result TEXT)",
        """INSERT INTO runs (setup) SELECT json_object(
            'kind', 'unrecorded', 'arguments', json(ifnull(arguments.value, '{}')),
            'settings', json(ifnull(json_extract(run.value, '$.values'), '{}')),
            'versions', json_object(), 'user_agent', NULL, 'search_queries', json_array()
        ) FROM facts AS profile LEFT JOIN facts AS arguments ON arguments.name = 'arguments'
        LEFT JOIN facts AS run ON run.name = 'run' WHERE profile.name = 'profile'""",
    ],
}
VERSION = max(STEPS)


def migrate(db: sqlite3.Connection) -> None:
    """Each step is one transaction. Another process may be applying the same steps."""
    for version, step in STEPS.items():
        if version_of(db) < version:
            with db:
                db.execute("BEGIN IMMEDIATE")
                if version_of(db) < version:
                    _apply(step, db)
                    db.execute(f"PRAGMA user_version = {version}")


def version_of(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def has_table(db: sqlite3.Connection, name: str) -> bool:
    return db.execute("SELECT 1 FROM sqlite_schema WHERE name = ?", [name]).fetchone() is not None


def _apply(step: Step, db: sqlite3.Connection) -> None:
    for change in step:
        if isinstance(change, str):
            db.execute(change)
        elif has_table(db, change.table):
            db.execute(change.statement)
