"""The graph of hosts and the summary of pages, worked out once and kept beside the job."""

import json
import sqlite3
import weakref
from collections.abc import Iterator
from itertools import pairwise
from threading import Lock
from typing import Any, Literal

import numpy as np

from tucuxi_scrapy.graph import figures, loading
from tucuxi_scrapy.graph.links import Links
from tucuxi_scrapy.job.columns import Row
from tucuxi_scrapy.job.derived import open_derived
from tucuxi_scrapy.job.reader import Jobs

VERSION = 2
SCHEMA = """
CREATE TABLE summary (revision TEXT NOT NULL, summary TEXT NOT NULL);
CREATE TABLE hosts (
    id INTEGER PRIMARY KEY, host TEXT NOT NULL UNIQUE, pages INT, in_degree INT, out_degree INT,
    pagerank REAL, bow_tie TEXT
);
CREATE INDEX best_hosts ON hosts (pagerank DESC);
CREATE TABLE sources (id INTEGER PRIMARY KEY, links BLOB NOT NULL);
CREATE TABLE targets (id INTEGER PRIMARY KEY, links BLOB NOT NULL)
"""
COLUMNS: dict[str, Any] = {
    "host": str,
    **dict.fromkeys(("pages", "in_degree", "out_degree"), int),
    "pagerank": float,
    "bow_tie": str,
}
LINK = np.dtype("<i4")  # a host's id, and then the number of page links

Neighbour = tuple[str, int]  # a host, and the number of links between the two hosts' pages


class StoredGraph:
    """As it stood when it was opened or updated. That of several jobs is kept only while it is open."""

    def __init__(self, jobs: Jobs) -> None:
        if jobs.jobs[1:]:
            self._db = sqlite3.connect("", isolation_level=None, check_same_thread=False)
            self._db.executescript(SCHEMA)
        else:
            self._db = open_derived(jobs.jobs[0], "graph", SCHEMA, VERSION)
        weakref.finalize(self, self._db.close)
        self._lock = Lock()
        self._begin_reading()

    def is_current(self, jobs: Jobs) -> bool:
        return self._revision == _revision(jobs)

    def update(self, jobs: Jobs) -> None:
        """Reads every link of the jobs."""
        self._db.execute("COMMIT")
        revision, within, matrix = _revision(jobs), loading.crawled_domains(jobs), loading.LinkMatrix(jobs)
        summary = figures.Nodes(matrix.graph(within), hits=False).summary()
        graph = matrix.graph(within, hosts=True)
        hosts, inward = figures.Nodes(graph, hits=False).table(), graph.links.reversed()
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            for table in ("summary", "hosts", "sources", "targets"):
                self._db.execute(f"DELETE FROM {table}")
            self._db.execute("INSERT INTO summary VALUES (?, ?)", [revision, json.dumps(summary)])
            self._db.executemany(f"INSERT INTO hosts VALUES (:id, :{', :'.join(COLUMNS)})", hosts.rows)
            self._db.executemany("INSERT INTO sources VALUES (?, ?)", _packed(inward))
            self._db.executemany("INSERT INTO targets VALUES (?, ?)", _packed(graph.links))
        self._begin_reading()

    def hosts(self, count: int = -1) -> list[Row]:
        """The highest PageRank first."""
        query = f"SELECT {', '.join(COLUMNS)} FROM hosts ORDER BY pagerank DESC, id LIMIT ?"
        return [dict(zip(COLUMNS, row, strict=True)) for row in self._rows(query, count)]

    def pages_of(self, host: str) -> int | None:
        """None if it is not in the graph."""
        return next((pages for (pages,) in self._rows("SELECT pages FROM hosts WHERE host = ?", host)), None)

    def neighbours(self, host: str, side: Literal["sources", "targets"]) -> list[Neighbour]:
        """Those with most links come first."""
        [(packed,)] = self._rows(f"SELECT links FROM {side} JOIN hosts USING (id) WHERE host = ?", host)
        numbers, counts = np.frombuffer(packed, LINK).reshape(-1, 2).T.tolist()
        query = "SELECT host FROM hosts WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id"
        names = (name for (name,) in self._rows(query, json.dumps(numbers)))
        return sorted(zip(names, counts, strict=True), key=lambda pair: (-pair[1], pair[0]))

    def _begin_reading(self) -> None:
        """The transaction hides other processes' updates, which number the hosts anew."""
        self._db.execute("BEGIN")
        stored: tuple[str, str] = self._db.execute("SELECT * FROM summary").fetchone() or ("", "{}")
        self._revision = stored[0]
        self.page_summary: dict[str, Any] = json.loads(stored[1])  # empty until the first update

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._lock:
            return self._db.execute(query, values).fetchall()


def _revision(jobs: Jobs) -> str:
    return json.dumps([loading.crawled_domains(jobs), *(job.link_revision() for job in jobs.jobs)])


def _packed(links: Links) -> Iterator[tuple[int, bytes]]:
    for nodes, block in links.blocks():
        pairs = np.column_stack([block.indices, block.data]).astype(LINK)
        for node, (start, end) in enumerate(pairwise(block.indptr.tolist()), nodes.start):
            yield node, pairs[start:end].tobytes()
