PRAGMA journal_mode = delete;
PRAGMA application_id = 0;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE pages (
    source TEXT, url TEXT, wrapper TEXT, checked_at REAL, validators TEXT, fields TEXT, records TEXT,
    doubts TEXT, PRIMARY KEY (source, url)
);
INSERT INTO "pages" VALUES('prints','http://shop.test/prints/1','85b202d7a0816a89',1.79871852716402554512e+09,'{"If-None-Match": "\"1\""}','["name", "habitat", "price"]','[{"name": "Grey heron", "habitat": "Reed beds", "price": "\u00a312.50"}]','[{}]');
INSERT INTO "pages" VALUES('prints','http://shop.test/prints/2','85b202d7a0816a89',1798718527.16953,'{"If-None-Match": "\"1\""}','["name", "habitat", "price"]','[{"name": "Barn owl", "habitat": "Old farms", "price": "\u00a38.00"}]','[{}]');
INSERT INTO "pages" VALUES('prints','http://shop.test/prints/3','85b202d7a0816a89',1.79871852717211651802e+09,'{"If-None-Match": "\"1\""}','["name", "habitat", "price"]','[{"name": "Kingfisher", "habitat": "River banks", "price": "\u00a315.25"}]','[{}]');
INSERT INTO "pages" VALUES('prints','http://shop.test/prints/4','85b202d7a0816a89',1798718527.17477,'{"If-None-Match": "\"1\""}','["name", "habitat", "price"]','[{"name": "Puffin", "habitat": "Sea cliffs", "price": "\u00a39.75"}]','[{}]');
CREATE TABLE queries (id INTEGER PRIMARY KEY, sql TEXT, demands TEXT);
INSERT INTO "queries" VALUES(1,'SELECT name, habitat, price FROM prints ORDER BY name','[["prints", ["http://shop.test/prints/1", "http://shop.test/prints/2", "http://shop.test/prints/3", "http://shop.test/prints/4"], ["habitat", "name", "price"]]]');
COMMIT;
