PRAGMA journal_mode = wal;
PRAGMA application_id = 1415805033;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE addresses (name TEXT PRIMARY KEY, turn TEXT, ready_at REAL) WITHOUT ROWID;
CREATE TABLE contents (
    page INTEGER PRIMARY KEY, headers BLOB NOT NULL, encoding TEXT, is_html INT NOT NULL, body BLOB NOT NULL
);
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "facts" VALUES('profile','"national"');
INSERT INTO "facts" VALUES('follow','true');
INSERT INTO "facts" VALUES('arguments','{"seeds": "birds.test", "job": "national", "contact": "ops@example.org", "scope": "test", "max_pages": null, "max_host_pages": 100000, "follow": true, "content": false}');
INSERT INTO "facts" VALUES('seeds','{"urls": ["http://birds.test/"], "accept": [], "reject": [], "is_foreign": false}');
INSERT INTO "facts" VALUES('run','{"spider": "national", "delay": 0.0, "settings": ["DOWNLOAD_DELAY", "TUCUXI_RETRY_DELAY"]}');
INSERT INTO "facts" VALUES('finished','true');
INSERT INTO "facts" VALUES('status','{"state": "finished", "reason": null, "updated_at": 1798718524.264004, "seconds": 0.027232469999944442, "pages": 6, "relevant": null, "bytes": 3137, "pages_rate": 0.0, "bytes_rate": 0.0, "average_pages_rate": 220.32522206073267, "average_bytes_rate": 115193.37026741974, "queued": 0, "fetched": 6, "failed": 2, "hosts_ready": 0, "hosts_waiting": 0, "hosts_active": 0, "longest_waits": [], "errors": {"HTTP 404 Not Found": 1, "forbidden by robots.txt": 1}, "seconds_left": null, "growing": false}');
CREATE TABLE failure_kinds (kind TEXT PRIMARY KEY, count INT NOT NULL) WITHOUT ROWID;
INSERT INTO "failure_kinds" VALUES('HTTP 404 Not Found',1);
INSERT INTO "failure_kinds" VALUES('forbidden by robots.txt',1);
CREATE TABLE failures (url TEXT NOT NULL UNIQUE, reason TEXT NOT NULL);
INSERT INTO "failures" VALUES('http://birds.test/gone','HTTP 404 Not Found');
INSERT INTO "failures" VALUES('http://birds.test/private','forbidden by robots.txt');
CREATE TABLE frontier (
    key TEXT PRIMARY KEY, url TEXT, host TEXT NOT NULL, state INT NOT NULL DEFAULT 0,
    priority REAL NOT NULL, arrival INT NOT NULL, depth INT NOT NULL, parent TEXT,
    attempts INT NOT NULL DEFAULT 0, evidence TEXT, meta TEXT
) WITHOUT ROWID;
INSERT INTO "frontier" VALUES('http://birds.test/',NULL,'birds.test',2,1000000000.0,0,0,NULL,0,NULL,NULL);
INSERT INTO "frontier" VALUES('http://birds.test/gone',NULL,'birds.test',4,-1.0,6,1,'http://birds.test/',0,NULL,NULL);
INSERT INTO "frontier" VALUES('http://birds.test/guide/1.html',NULL,'birds.test',2,-1.0,2,1,'http://birds.test/',0,NULL,NULL);
INSERT INTO "frontier" VALUES('http://birds.test/guide/2.html',NULL,'birds.test',2,-1.0,3,1,'http://birds.test/',0,NULL,NULL);
INSERT INTO "frontier" VALUES('http://birds.test/guide/3.html',NULL,'birds.test',2,-1.0,4,1,'http://birds.test/',0,NULL,NULL);
INSERT INTO "frontier" VALUES('http://birds.test/old',NULL,'birds.test',3,-1.0,5,1,'http://birds.test/',0,NULL,NULL);
INSERT INTO "frontier" VALUES('http://birds.test/private',NULL,'birds.test',4,-1.0,7,1,'http://birds.test/',0,NULL,NULL);
INSERT INTO "frontier" VALUES('http://trains.test/',NULL,'trains.test',2,-1.0,8,1,'http://birds.test/',0,NULL,NULL);
INSERT INTO "frontier" VALUES('http://trains.test/fares',NULL,'trains.test',2,-2.0,10,2,'http://trains.test/',0,NULL,NULL);
CREATE TABLE hosts (
    name TEXT PRIMARY KEY, state INT NOT NULL DEFAULT 0, best REAL, ready_at REAL NOT NULL,
    why TEXT NOT NULL DEFAULT '', favour REAL NOT NULL DEFAULT 0,
    silences INT NOT NULL DEFAULT 0, address TEXT
) WITHOUT ROWID;
INSERT INTO "hosts" VALUES('birds.test',0,NULL,1.79871852426338410378e+09,'',0.0,0,NULL);
INSERT INTO "hosts" VALUES('trains.test',0,NULL,1.79871852425949978828e+09,'',0.0,0,NULL);
CREATE TABLE items (item TEXT NOT NULL);
CREATE TABLE journals (name TEXT, number INT, entry TEXT NOT NULL, PRIMARY KEY (name, number));
CREATE TABLE links (source TEXT NOT NULL UNIQUE, targets BLOB NOT NULL);
INSERT INTO "links" VALUES('http://birds.test/',X'7801CB282929B0D2D74FCA2C4A29D62B492D2ED14F2FCD4C49D537D4CB28C9CDE1CAC0216D845FDA1897747E4E0A3633F3F352B108171465962596C0654A8A1233F3A08E040056DF4152');
INSERT INTO "links" VALUES('http://birds.test/guide/1.html',X'7801CB282929B0D2D74FCA2C4A29D62B492D2ED14F2FCD4C49D537D2CB28C9CDE1CAC0900600B6FD116F');
INSERT INTO "links" VALUES('http://trains.test/',X'7801CB282929B0D2D72F294ACCCC2BD62B492D2ED14F4B2C4A2D06006FFC0918');
INSERT INTO "links" VALUES('http://birds.test/guide/2.html',X'7801CB282929B0D2D74FCA2C4A29D62B492D2ED14F2FCD4C49D537D4CB28C9CDE1CAC0216D8C4B1A0081181C54');
INSERT INTO "links" VALUES('http://trains.test/fares',X'7801CB282929B0D2D74FCA2C4A29D62B492D2ED107003E9C068A');
INSERT INTO "links" VALUES('http://birds.test/guide/3.html',X'7801CB282929B0D2D74FCA2C4A29D62B492D2ED14F2FCD4C49D537D2CB28C9CDE1CAC0900600B6FD116F');
CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "notes" VALUES('robots http://birds.test','[1798718524.2426538, "useragent:*\ndisallow:/private", false, null]');
INSERT INTO "notes" VALUES('robots http://trains.test','[1798718524.2500465, "", false, null]');
INSERT INTO "notes" VALUES('streaks trains.test','{"shapes":{},"gists":{"af2f822125":0,"b2c97bf593":0}}');
INSERT INTO "notes" VALUES('pages trains.test','2 0');
INSERT INTO "notes" VALUES('streaks birds.test','{"shapes":{},"gists":{"370a277647":0,"15dbdb0c4e":0,"262b830ea2":0,"a324db09a5":0}}');
INSERT INTO "notes" VALUES('pages birds.test','4 0');
CREATE TABLE pages (
    id INTEGER PRIMARY KEY, url TEXT NOT NULL UNIQUE, status INT NOT NULL, title TEXT, content_type TEXT,
    language TEXT, depth INT NOT NULL, fetched_at TEXT NOT NULL, score REAL, concepts TEXT, matched_by TEXT,
    parent TEXT
);
INSERT INTO "pages" VALUES(1,'http://birds.test/',200,'Birds','text/html',NULL,0,'2026-12-31T12:02:04+00:00',NULL,NULL,NULL,NULL);
INSERT INTO "pages" VALUES(2,'http://birds.test/guide/1.html',200,'Chapter 1: a guide to birds','text/html',NULL,1,'2026-12-31T12:02:04+00:00',NULL,NULL,NULL,'http://birds.test/');
INSERT INTO "pages" VALUES(3,'http://trains.test/',200,'Trains','text/html',NULL,1,'2026-12-31T12:02:04+00:00',NULL,NULL,NULL,'http://birds.test/');
INSERT INTO "pages" VALUES(4,'http://birds.test/guide/2.html',200,'Chapter 2: a guide to birds','text/html',NULL,1,'2026-12-31T12:02:04+00:00',NULL,NULL,NULL,'http://birds.test/');
INSERT INTO "pages" VALUES(5,'http://trains.test/fares',200,'Fares','text/html',NULL,2,'2026-12-31T12:02:04+00:00',NULL,NULL,NULL,'http://trains.test/');
INSERT INTO "pages" VALUES(6,'http://birds.test/guide/3.html',200,'Chapter 3: a guide to birds','text/html',NULL,1,'2026-12-31T12:02:04+00:00',NULL,NULL,NULL,'http://birds.test/');
CREATE TABLE records (url TEXT NOT NULL UNIQUE, rows TEXT NOT NULL, held BLOB);
CREATE TABLE redirects (source TEXT PRIMARY KEY, target TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "redirects" VALUES('http://birds.test/old','http://birds.test/guide/1.html');
CREATE TABLE sums (ledger TEXT, key TEXT, value REAL, PRIMARY KEY (ledger, key)) WITHOUT ROWID;
CREATE TABLE tally (arrivals INT, waiting INT, leased INT, fetched INT, failed INT);
INSERT INTO "tally" VALUES(11,0,0,6,2);
CREATE INDEX best_pages ON pages (score DESC) WHERE score IS NOT NULL;
CREATE INDEX held_records ON records (url) WHERE held IS NOT NULL;
CREATE TRIGGER failure_added BEFORE INSERT ON failures BEGIN
    -- REPLACE fires no trigger for the row that it deletes.
    UPDATE failure_kinds SET count = count - 1
    WHERE kind = (SELECT substr(reason, 1, instr(reason || ':', ':') - 1) FROM failures WHERE url = new.url);
    INSERT INTO failure_kinds VALUES (substr(new.reason, 1, instr(new.reason || ':', ':') - 1), 1) ON CONFLICT DO UPDATE SET count = count + 1;
END;
CREATE TRIGGER failure_cleared AFTER DELETE ON failures BEGIN
    UPDATE failure_kinds SET count = count - 1 WHERE kind = substr(old.reason, 1, instr(old.reason || ':', ':') - 1);
END;
CREATE INDEX waiting_links ON frontier (host, priority DESC, arrival) WHERE state = 0;
CREATE INDEX unfinished_links ON frontier (state) WHERE state IN (1, 5);
CREATE INDEX sleeping_hosts ON hosts (ready_at) WHERE state = 0 AND best IS NOT NULL;
CREATE INDEX ready_hosts ON hosts (best + favour DESC, ready_at) WHERE state = 1;
CREATE INDEX hosts_in_line ON hosts (address, ready_at) WHERE state = 3;
COMMIT;
