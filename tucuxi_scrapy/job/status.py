"""How a crawl stands."""

from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Self

from tucuxi_scrapy.job.reader import Job, Row

BEST_SHOWN = 10


@dataclass
class Results:
    """What a job holds."""

    pages: int
    relevant: int | None
    best: list[Row]
    failures: Counter[str]  # by kind

    @classmethod
    def of(cls, folder: Path) -> Self:
        job = Job(folder)
        try:
            [pages] = job.db.execute("SELECT coalesce(max(id), 0) FROM pages").fetchone()
            kind = "substr(reason, 1, instr(reason || ':', ':') - 1)"
            failures = Counter(dict(job.db.execute(f"SELECT {kind}, count(*) FROM failures GROUP BY 1")))
            if job.threshold is None:
                return cls(pages, None, [], failures)
            [relevant] = job.db.execute(
                "SELECT count(*) FROM pages WHERE score >= ?", [job.threshold]
            ).fetchone()
            return cls(pages, relevant, list(islice(job.pages(), BEST_SHOWN)), failures)
        finally:
            job.db.close()
