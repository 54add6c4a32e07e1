"""A job's tables, archive, documents and report as files."""

from pathlib import Path

from starlette.background import BackgroundTask
from starlette.responses import FileResponse, Response

from tucuxi_scrapy.console.labels import LABELS
from tucuxi_scrapy.console.tabs import Context, open_job, tab
from tucuxi_scrapy.console.views import FormRequest, route
from tucuxi_scrapy.crawling.archive.files import warc_files
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.reader import Job, Jobs
from tucuxi_scrapy.operations.export.selection import ExportOptions
from tucuxi_scrapy.operations.export.writing import ARCHIVE_TABLES, export, export_document
from tucuxi_scrapy.operations.judge import judged_pages
from tucuxi_scrapy.tables.writers import WRITERS, write_rows

# Each file's name, what it holds, what the job must have for it, and its formats.
DOWNLOADS = [
    ("report", "The results as one page, to send to someone", None, [".html"]),
    ("manifest", "How the job was made, to cite it or to crawl again from it", None, [".json"]),
    ("pages", "Every page that was fetched", None, WRITERS),
    ("records", "What the wrapper extracted", "records", WRITERS),
    ("texts", "Each page's main text, plain and as Markdown", "content", WRITERS),
    ("chunks", "The Markdown in sections, for a search index", "content", WRITERS),
    ("data", "What pages declare in JSON-LD, microdata, OpenGraph or JSON", "content", WRITERS),
    ("documents", "Pages that belong together", "content", WRITERS),
    ("ranks", "Pages by score and by the links to them", "scores", WRITERS),
    ("sites", "Sites by score", "scores", WRITERS),
    ("judgements", "Your answers, as tucuxi judge takes them back", "scores", [".csv", ".jsonl"]),
    ("changes", "What refreshes have found new, changed and gone", None, WRITERS),
    ("failures", "URLs that gave no page, and why", None, WRITERS),
    ("edges", "Every link", None, WRITERS),
    ("nodes", "PageRank, HITS and the bow-tie, by page", None, WRITERS),
    ("hosts", "The same by host", None, WRITERS),
    ("degrees", "How many pages have each number of links", None, WRITERS),
    ("seeds", "Seeds by what they led to", None, WRITERS),
    ("replay", "Every response that the crawl archived, packed for a replay tool", "archive", [".wacz"]),
    ("index", "Where each response is in the web archive", "archive", [".cdxj"]),
    ("archive", "The stored body of each page, without images or styles", "content", [".warc.gz"]),
]
# Where a file's name would mislead as the title of its row.
TITLES = {"replay": "Web archive", "index": "Web archive index", "archive": LABELS["content"]}


def missing_from(job: Job) -> set[str]:
    has = {
        "scores": job.threshold is not None,
        "records": job.fact("fields") is not None,
        "content": job.has_content(),
        "archive": bool(warc_files(job.folder)),
    }
    return {name for name, is_there in has.items() if not is_there}


def download_list(request: FormRequest, jobs: Jobs) -> Context:
    return {"downloads": DOWNLOADS, "titles": TITLES, "missing": missing_from(jobs.jobs[0])}


def download(request: FormRequest) -> Response:
    with open_job(request).release_logs() as jobs:
        return _file_response(request, jobs)


def _file_response(request: FormRequest, jobs: Jobs) -> Response:
    name = request["file"]
    if name != "document.md" and not any(
        name == stem + end for stem, _, _, ends in DOWNLOADS for end in ends
    ):
        raise InputError(f"There is no download {name[:200]!r}; choose one from the list.")
    if name.endswith(ARCHIVE_TABLES):
        request.workspace.require_archive_inside(jobs.jobs[0].folder)
    folder = request.workspace.scratch()
    path = Path(folder.name, name)
    try:
        _write(jobs, path, request["url"], request["type"])
    except BaseException:
        folder.cleanup()
        raise
    saved_as = f"{jobs.jobs[0].folder.name}-{name}"
    return FileResponse(path, filename=saved_as, background=BackgroundTask(folder.cleanup))


def _write(jobs: Jobs, path: Path, url: str, of_type: str) -> None:
    from tucuxi_scrapy.console.report import write_report

    folders = [job.folder for job in jobs.jobs]
    match path.name:
        case "report.html":
            write_report(jobs, path)
        case "archive.warc.gz":
            export(folders, "warc", path)
        case "replay.wacz" | "index.cdxj":
            export(folders, path.suffix[1:], path)
        case "judgements.csv" | "judgements.jsonl":
            columns, rows = judged_pages(jobs.jobs[0])
            write_rows(rows, path, columns)
        case "document.md":
            export_document(folders, url, path)
        case _:
            export(folders, path.stem, path, ExportOptions(of_type=of_type or None))


routes = [tab("downloads", "downloads.html", download_list), route("download", download)]
