"""A job's tables, archive, documents and report as files."""

from pathlib import Path

from starlette.background import BackgroundTask
from starlette.responses import FileResponse, Response

from tucuxi_scrapy.console.views import FormRequest
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.reader import Job, Jobs
from tucuxi_scrapy.operations.tables import TABLES
from tucuxi_scrapy.tables.writers import WRITERS, write_rows

# Each file's name, what it holds, what the job must have for it, and its formats.
OFFERS = [
    ("report", "The results as one page, to send to someone", None, [".html"]),
    ("pages", "Every page that was fetched", None, WRITERS),
    ("records", "What the wrapper extracted", "records", WRITERS),
    ("texts", "Each page's main text", "content", WRITERS),
    ("documents", "Pages that belong together", "content", WRITERS),
    ("ranks", "Pages by score and by the links to them", "scores", WRITERS),
    ("sites", "Sites by score", "scores", WRITERS),
    ("failures", "URLs that gave no page, and why", None, WRITERS),
    ("edges", "Every link", None, WRITERS),
    ("nodes", "PageRank, HITS and the bow-tie, by page", None, WRITERS),
    ("hosts", "The same by host", None, WRITERS),
    ("degrees", "How many pages have each number of links", None, WRITERS),
    ("seeds", "Seeds by what they led to", None, WRITERS),
    ("archive", "The pages as they were fetched", "content", [".warc.gz"]),
]


def lacks(job: Job) -> set[str]:
    has = {
        "scores": job.threshold is not None,
        "records": job.fact("fields") is not None,
        "content": job.db.execute("SELECT 1 FROM contents").fetchone(),
    }
    return {name for name, is_there in has.items() if not is_there}


def download(call: FormRequest, jobs: Jobs) -> Response:
    name = call["file"]
    if name != "document.md" and not any(name == stem + end for stem, _, _, ends in OFFERS for end in ends):
        raise InputError(f"There is no download {name[:200]!r}; choose one from the list.")
    folder = call.workspace.scratch()
    path = Path(folder.name, name)
    try:
        _write(jobs, path, call["url"])
    except BaseException:
        folder.cleanup()
        raise
    saved_as = f"{jobs.jobs[0].folder.name}-{name}"
    return FileResponse(path, filename=saved_as, background=BackgroundTask(folder.cleanup))


def _write(jobs: Jobs, path: Path, url: str) -> None:
    from tucuxi_scrapy.console.report import write_report
    from tucuxi_scrapy.documents.markdown import write_one
    from tucuxi_scrapy.operations.warc import write_warc

    match path.name:
        case "report.html":
            write_report(jobs, path)
        case "archive.warc.gz":
            write_warc(jobs, path)
        case "document.md":
            write_one(jobs, url, path)
        case _:
            table = TABLES[path.stem](jobs)
            write_rows(table.rows, path, table.columns)
