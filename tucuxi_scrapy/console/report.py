"""The results of jobs as one page that can be sent to someone."""

from collections import Counter
from collections.abc import Callable
from importlib.resources import files
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from tucuxi_scrapy.console import listings
from tucuxi_scrapy.console.charts import job_charts
from tucuxi_scrapy.console.drawings import shape
from tucuxi_scrapy.console.views import templates
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.columns import Row
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.job.status import Status
from tucuxi_scrapy.operations import tables
from tucuxi_scrapy.tables.output import replacing
from tucuxi_scrapy.version import __version__

MOST_ROWS = 200
MOST_CHARTED = 4  # jobs
MOST_GROUPED = 20_000  # pages; grouping them into documents parses each


class Section(NamedTuple):
    name: str
    columns: dict[str, type]
    rows: list[Row]
    total: int
    lack: str | None = None  # why there is no table


def write_report(jobs: Jobs, path: Path) -> None:
    makers: list[Callable[[Jobs], tables.Table]] = [
        listings.pages,
        listings.sites,
        documents,
        tables.failures,
    ]
    if all(job.fact("fields") is not None for job in jobs.jobs):
        makers.insert(0, listings.records)
    static, threshold = files(str(__package__)) / "static", jobs.threshold
    page = (
        templates()
        .get_template("report.html")
        .render(
            version=__version__,
            style="".join((static / name).read_text("utf-8") for name in ("console.css", "reading.css")),
            jobs=[
                (job.folder.resolve().name, job.fact("profile"), Status.of(job.folder)) for job in jobs.jobs
            ],
            threshold=threshold,
            relevant=sum(bool(page.get("relevant")) for page in jobs.pages()) if jobs.scored else None,
            charted=[job_charts(job) for job in jobs.jobs[:MOST_CHARTED] if jobs.scored],
            sections={make.__name__: _section(make, jobs) for make in makers},
            errors=Counter(row["reason"].partition(":")[0] for row in jobs.failures()).most_common(20),
            shape=shape(jobs),
        )
    )
    with replacing(path) as file:
        file.write(page.encode(errors="replace"))


def documents(jobs: Jobs) -> tables.Table:
    """Its refusals name no folder, which is no business of the report's reader."""
    if listings.size_of(jobs) > MOST_GROUPED:
        raise InputError(f"Left out above {MOST_GROUPED:,} pages; `tucuxi export JOB documents` has them.")
    try:
        return listings.documents(jobs)
    except InputError:
        raise InputError("The crawl kept no content, so its pages are not grouped into documents.") from None


def _section(make: Callable[[Jobs], tables.Table], jobs: Jobs) -> Section:
    try:
        table = make(jobs)
    except InputError as error:
        return Section(make.__name__, {}, [], 0, str(error))
    rows = iter(table.rows)
    shown = list(islice(rows, MOST_ROWS))
    return Section(make.__name__, table.columns, shown, len(shown) + sum(1 for _ in rows))
