PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE pages (
    id INTEGER PRIMARY KEY, url TEXT NOT NULL UNIQUE, status INT NOT NULL, title TEXT, content_type TEXT,
    language TEXT, depth INT NOT NULL, fetched_at TEXT NOT NULL, score REAL, concepts TEXT, matched_by TEXT,
    parent TEXT
);
CREATE INDEX best_pages ON pages (score DESC) WHERE score IS NOT NULL;
CREATE TABLE contents (
    page INTEGER PRIMARY KEY, headers BLOB NOT NULL, encoding TEXT, is_html INT NOT NULL, body BLOB NOT NULL
);
CREATE TABLE links (source TEXT NOT NULL UNIQUE, targets BLOB NOT NULL);
CREATE TABLE records (url TEXT NOT NULL UNIQUE, rows TEXT NOT NULL, held BLOB);
CREATE INDEX held_records ON records (url) WHERE held IS NOT NULL;
CREATE TABLE items (item TEXT NOT NULL);
CREATE TABLE redirects (source TEXT PRIMARY KEY, target TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE failures (url TEXT NOT NULL UNIQUE, reason TEXT NOT NULL);
CREATE TABLE failure_kinds (kind TEXT PRIMARY KEY, count INT NOT NULL) WITHOUT ROWID;
CREATE TRIGGER failure_added BEFORE INSERT ON failures BEGIN
    -- REPLACE fires no trigger for the row that it deletes.
    UPDATE failure_kinds SET count = count - 1
    WHERE kind = (SELECT substr(reason, 1, instr(reason || ':', ':') - 1) FROM failures WHERE url = new.url);
    INSERT INTO failure_kinds VALUES (substr(new.reason, 1, instr(new.reason || ':', ':') - 1), 1) ON CONFLICT DO UPDATE SET count = count + 1;
END;
CREATE TRIGGER failure_cleared AFTER DELETE ON failures BEGIN
    UPDATE failure_kinds SET count = count - 1 WHERE kind = substr(old.reason, 1, instr(old.reason || ':', ':') - 1);
END;
PRAGMA application_id = 1415805033;
PRAGMA user_version = 1;
COMMIT;

CREATE TABLE IF NOT EXISTS frontier (
    key TEXT PRIMARY KEY, url TEXT, host TEXT NOT NULL, state INT NOT NULL DEFAULT 0,
    priority REAL NOT NULL, arrival INT NOT NULL, depth INT NOT NULL, parent TEXT,
    attempts INT NOT NULL DEFAULT 0, evidence TEXT, meta TEXT
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS waiting_links ON frontier (host, priority DESC, arrival) WHERE state = 0;
CREATE INDEX IF NOT EXISTS unfinished_links ON frontier (state) WHERE state IN (1, 5);

CREATE TABLE IF NOT EXISTS hosts (
    name TEXT PRIMARY KEY, state INT NOT NULL DEFAULT 0, best REAL, ready_at REAL NOT NULL,
    why TEXT NOT NULL DEFAULT '', favour REAL NOT NULL DEFAULT 0,
    silences INT NOT NULL DEFAULT 0, address TEXT
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS sleeping_hosts ON hosts (ready_at) WHERE state = 0 AND best IS NOT NULL;
CREATE INDEX IF NOT EXISTS ready_hosts ON hosts (best + favour DESC, ready_at) WHERE state = 1;
CREATE INDEX IF NOT EXISTS hosts_in_line ON hosts (address, ready_at) WHERE state = 3;
CREATE TABLE IF NOT EXISTS addresses (name TEXT PRIMARY KEY, turn TEXT, ready_at REAL) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS journals (name TEXT, number INT, entry TEXT NOT NULL, PRIMARY KEY (name, number));
CREATE TABLE IF NOT EXISTS sums (ledger TEXT, key TEXT, value REAL, PRIMARY KEY (ledger, key)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS tally (arrivals INT, waiting INT, leased INT, fetched INT, failed INT);
INSERT INTO tally SELECT 0, 0, 0, 0, 0 WHERE NOT EXISTS (SELECT * FROM tally);
