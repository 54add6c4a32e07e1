"""Keeps a job's chunks in sqlite-vec, and finds those nearest to a question.

    pip install apsw sqlite-vec
    python examples/vector_store.py birds birds.db "Where do herons nest?"

Run it again after a refresh: it embeds only what has changed.
"""

import sys
from datetime import UTC, datetime

import apsw  # Python's own sqlite3 often cannot load extensions
import sqlite_vec

import tucuxi_scrapy as tucuxi

SCHEMA = """
CREATE VIRTUAL TABLE IF NOT EXISTS chunks
    USING vec0(id TEXT PRIMARY KEY, vector FLOAT[384], +url TEXT, +markdown TEXT);
CREATE TABLE IF NOT EXISTS updates (began_at TEXT);
"""


def open_store(path):
    db = apsw.Connection(str(path))
    db.enable_load_extension(True)
    db.load_extension(sqlite_vec.loadable_path())
    db.execute(SCHEMA)
    return db


def update(db, job):
    since = db.execute("SELECT max(began_at) FROM updates").get
    with db:  # one transaction
        db.execute("INSERT INTO updates VALUES (?)", [datetime.now(UTC).isoformat()])
        for chunk in job.table("chunks", chunk_tokens=200, overlap=20, vectors=True, since=since):
            db.execute("DELETE FROM chunks WHERE id = ?", [chunk["id"]])
            if chunk.get("change") != "remove":
                vector = sqlite_vec.serialize_float32(chunk["vector"])
                values = chunk["id"], vector, chunk["url"], chunk["markdown"]
                db.execute("INSERT INTO chunks (id, vector, url, markdown) VALUES (?, ?, ?, ?)", values)


def nearest(db, question, count=3):
    query = "SELECT url, markdown FROM chunks WHERE vector MATCH ? AND k = ? ORDER BY distance"
    return db.execute(query, [sqlite_vec.serialize_float32(tucuxi.embed(question)), count]).fetchall()


if __name__ == "__main__":
    folder, path, question = sys.argv[1:]
    store = open_store(path)
    update(store, tucuxi.open_job(folder))
    for url, markdown in nearest(store, question):
        print(f"{url}\n{markdown}\n")
