"""What a job's pages declare, to be read one type at a time."""

import json
import sqlite3
from collections import Counter
from functools import lru_cache
from threading import Lock

from tucuxi_scrapy.job.declared_table import declared_rows, flat_table, with_nested
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.tables.browsing import SortableTable

_KEPT_TABLES = 4


class DeclaredTypes:
    """The things are kept in a temporary database, as reading them from the pages is slow."""

    def __init__(self, jobs: Jobs) -> None:
        jobs.require_content()
        self._db, self._lock = sqlite3.connect("", check_same_thread=False), Lock()
        self._db.execute("CREATE TABLE things (row)")
        self.counts: Counter[str] = Counter()
        for row in declared_rows(jobs.html_pages(), for_flattening=True):
            self.counts.update(name for each in with_nested([row]) for name in (each["type"] or "").split())
            self._db.execute("INSERT INTO things VALUES (?)", [json.dumps(row)])
        self.table = lru_cache(_KEPT_TABLES)(self._table)

    def _table(self, of_type: str) -> SortableTable:
        with self._lock:
            rows = (json.loads(row) for (row,) in self._db.execute("SELECT row FROM things"))
            return SortableTable(flat_table(rows, of_type))
