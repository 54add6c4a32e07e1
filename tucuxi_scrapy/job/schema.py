"""The tables of a new job. Whatever changes here also needs a step in `migrations.py`."""

from tucuxi_scrapy.job.migrations import VERSION

APPLICATION_ID = int.from_bytes(b"Tcxi")

_KIND = "substr({0}reason, 1, instr({0}reason || ':', ':') - 1)"
SCHEMA = f"""
BEGIN;
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE pages (
    id INTEGER PRIMARY KEY, url TEXT NOT NULL UNIQUE, status INT NOT NULL, title TEXT, content_type TEXT,
    language TEXT, depth INT NOT NULL, fetched_at TEXT NOT NULL, score REAL, concepts TEXT, matched_by TEXT,
    parent TEXT, relevant INT, extra TEXT, kind TEXT
);
CREATE INDEX best_pages ON pages (score DESC) WHERE score IS NOT NULL;
CREATE INDEX relevance_overrides ON pages (relevant, score) WHERE relevant IS NOT NULL;
CREATE INDEX unjudged_listings ON pages (score)
    WHERE score IS NOT NULL AND kind = 'listing' AND relevant IS NULL;
CREATE TABLE contents (
    page INTEGER PRIMARY KEY, headers BLOB NOT NULL, encoding TEXT, is_html INT NOT NULL, body BLOB NOT NULL
);
CREATE TABLE signs (page INTEGER PRIMARY KEY, version INT NOT NULL, signs BLOB NOT NULL);
CREATE TABLE features (page INTEGER PRIMARY KEY, is_overruled INT NOT NULL, packed BLOB NOT NULL);
CREATE TABLE score_parts (
    page INTEGER PRIMARY KEY, by_neighbours REAL NOT NULL, by_judgements REAL NOT NULL,
    neighbours TEXT NOT NULL
);
CREATE TABLE seeds (
    kind TEXT, number INT, is_queued INT NOT NULL DEFAULT 0, urls TEXT NOT NULL, PRIMARY KEY (kind, number)
);
CREATE INDEX unqueued_seeds ON seeds (kind, number) WHERE NOT is_queued;
CREATE TABLE checks (
    url TEXT PRIMARY KEY, etag TEXT, last_modified TEXT, digest TEXT, checked_at REAL,
    changes INT, watched REAL
) WITHOUT ROWID;
CREATE TABLE changes (
    url TEXT NOT NULL, change TEXT, seen_at TEXT NOT NULL, title TEXT, old_page INT, new_page INT,
    old_fetched_at TEXT, old_records TEXT, new_records TEXT
);
CREATE INDEX replaced_pages ON changes (old_page) WHERE old_page NOT NULL;
CREATE INDEX page_changes ON changes (url);
CREATE TABLE gone (url TEXT PRIMARY KEY, depth INT NOT NULL, parent TEXT) WITHOUT ROWID;
CREATE TABLE brief_pages (url TEXT PRIMARY KEY, origin TEXT, body TEXT, name TEXT) WITHOUT ROWID;
CREATE INDEX pages_by_body ON brief_pages (body, origin);
CREATE TABLE doubts (
    url TEXT PRIMARY KEY, origin TEXT NOT NULL, kind TEXT NOT NULL, sign TEXT NOT NULL,
    reason TEXT NOT NULL, old_digest TEXT, detail TEXT, raised_at REAL, is_open INT NOT NULL
) WITHOUT ROWID;
CREATE INDEX doubts_by_origin ON doubts (origin, detail);
CREATE TABLE links (source TEXT NOT NULL UNIQUE, targets BLOB NOT NULL);
CREATE TABLE directives (
    url TEXT NOT NULL UNIQUE, noindex INT NOT NULL, nofollow INT NOT NULL, is_seed INT NOT NULL,
    targets BLOB NOT NULL
);
CREATE INDEX directives_by_kind ON directives (is_seed, noindex, nofollow);
CREATE TABLE records (url TEXT NOT NULL UNIQUE, rows TEXT NOT NULL, held BLOB);
CREATE INDEX held_records ON records (url) WHERE held IS NOT NULL;
CREATE TABLE runs (id INTEGER PRIMARY KEY, began_at REAL, setup TEXT NOT NULL, result TEXT);
CREATE TABLE items (item TEXT NOT NULL);
CREATE TABLE redirects (source TEXT PRIMARY KEY, target TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE failures (url TEXT NOT NULL UNIQUE, reason TEXT NOT NULL);
CREATE TABLE failure_kinds (kind TEXT PRIMARY KEY, count INT NOT NULL) WITHOUT ROWID;
CREATE TRIGGER failure_added BEFORE INSERT ON failures BEGIN
    -- REPLACE fires no trigger for the row that it deletes.
    UPDATE failure_kinds SET count = count - 1
    WHERE kind = (SELECT {_KIND.format("")} FROM failures WHERE url = new.url);
    INSERT INTO failure_kinds VALUES ({_KIND.format("new.")}, 1) ON CONFLICT DO UPDATE SET count = count + 1;
END;
CREATE TRIGGER failure_cleared AFTER DELETE ON failures BEGIN
    UPDATE failure_kinds SET count = count - 1 WHERE kind = {_KIND.format("old.")};
END;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {VERSION};
COMMIT;
"""
