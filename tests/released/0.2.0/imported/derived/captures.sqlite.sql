PRAGMA journal_mode = wal;
PRAGMA application_id = 0;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE captures (
    file INT, offset INT, url TEXT, date TEXT, status INT, length INT, digest TEXT, refers_to TEXT,
    truncated TEXT, is_sound INT, is_page INT, record_id TEXT, request_id TEXT
);
INSERT INTO "captures" VALUES(1,289,'http://birds.test/robots.txt','2027-01-01T04:53:33.730102+00:00',200,170,'sha1:LXSARITL7UGSISPCZBAGEY4LJNAB7N4C',NULL,NULL,1,0,'<urn:uuid:3febd211-354b-4e1a-9a92-5690121309a6>',NULL);
INSERT INTO "captures" VALUES(1,1140,'http://birds.test/','2027-01-01T04:53:33.763612+00:00',200,519,'sha1:5SRZZEVGTE7AIJ2EKX5RLDUO66KVEXFT',NULL,NULL,1,1,'<urn:uuid:3d63bf2b-b7a7-4b35-ab2e-95c9d884479d>',NULL);
INSERT INTO "captures" VALUES(1,2103,'http://birds.test/guide/1.html','2027-01-01T04:53:38.107209+00:00',200,432,'sha1:BDCL6E2QKBQA2LOEK6M5HD6JPSB6XXG2',NULL,NULL,1,1,'<urn:uuid:3e5ab5b3-bb80-496e-803f-0ec19b1758f2>',NULL);
INSERT INTO "captures" VALUES(1,3091,'http://birds.test/guide/2.html','2027-01-01T04:53:38.248159+00:00',200,539,'sha1:IDJMGOLIZLMLM232FYAB4AX7CN7QAMQL',NULL,NULL,1,1,'<urn:uuid:9cd03c30-bc39-49ee-be43-2d33ad04a46f>',NULL);
INSERT INTO "captures" VALUES(1,4100,'http://birds.test/guide/3.html','2027-01-01T04:53:38.391833+00:00',200,433,'sha1:WJXVEBZB3QX3GB7HX5VENMFSL5F266FC',NULL,NULL,1,1,'<urn:uuid:06ec0000-c986-461e-91f2-126ecbb24702>',NULL);
INSERT INTO "captures" VALUES(1,5087,'http://birds.test/old','2027-01-01T04:53:38.539210+00:00',301,208,'sha1:3I42H3S6NNFQ2MSVX7XZKYAYSCX5QBYJ',NULL,NULL,1,1,'<urn:uuid:9c8c0866-46e6-4786-b4fd-0b6e8180c448>',NULL);
INSERT INTO "captures" VALUES(1,5926,'http://birds.test/gone','2027-01-01T04:53:38.566020+00:00',404,158,'sha1:3I42H3S6NNFQ2MSVX7XZKYAYSCX5QBYJ',NULL,NULL,1,1,'<urn:uuid:faa6461f-0770-4aeb-8ee1-a071faafff9e>',NULL);
CREATE TABLE files (
    id INTEGER PRIMARY KEY, path TEXT, start INT, version TEXT, position INT, damaged_at INT,
    UNIQUE (path, start)
);
INSERT INTO "files" VALUES(1,'/tmp/tmpz3sgegtv/archived/warc/00001-20aa926da57f.warc.gz',0,'6747 1798840690568487760',6747,NULL);
CREATE TABLE first_dates (url TEXT PRIMARY KEY, date TEXT) WITHOUT ROWID
;
INSERT INTO "first_dates" VALUES('http://birds.test/','2027-01-01T04:53:33.763612+00:00');
INSERT INTO "first_dates" VALUES('http://birds.test/gone','2027-01-01T04:53:38.566020+00:00');
INSERT INTO "first_dates" VALUES('http://birds.test/guide/1.html','2027-01-01T04:53:38.107209+00:00');
INSERT INTO "first_dates" VALUES('http://birds.test/guide/2.html','2027-01-01T04:53:38.248159+00:00');
INSERT INTO "first_dates" VALUES('http://birds.test/guide/3.html','2027-01-01T04:53:38.391833+00:00');
INSERT INTO "first_dates" VALUES('http://birds.test/old','2027-01-01T04:53:38.539210+00:00');
CREATE TABLE other_methods (record_id TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE INDEX best_captures ON captures (url, is_sound, date);
CREATE INDEX payloads ON captures (digest) WHERE refers_to IS NULL;
COMMIT;
