"""A crawl as it runs, and its controls."""

from pathlib import Path

from rich.filesize import decimal
from starlette.responses import Response

from tucuxi_scrapy.console.crawl_form import LIMIT_ARGUMENTS
from tucuxi_scrapy.console.crawls import FORM
from tucuxi_scrapy.console.labels import LABELS, field_at_fault, in_form_words, label
from tucuxi_scrapy.console.launching import check_inside, one_at_a_time, start
from tucuxi_scrapy.console.tabs import in_time
from tucuxi_scrapy.console.views import FormRequest, route
from tucuxi_scrapy.crawling.archive.files import warc_files
from tucuxi_scrapy.crawling.audit.fetch_log import FetchOutcome, last_fetch
from tucuxi_scrapy.crawling.startup.stored_setup import IMPORTED_FACT
from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.job.naming import ADDED_SEEDS, PAUSE, STOP
from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.job.status import Status
from tucuxi_scrapy.operations import steering
from tucuxi_scrapy.operations.results import finish_killed_scoring
from tucuxi_scrapy.operations.views.activity import recent_activity
from tucuxi_scrapy.operations.views.endings import ending_of, page_limit, state_word
from tucuxi_scrapy.operations.views.result_tables import job_charts
from tucuxi_scrapy.utils.terminal import counted

LOG_LINES = 12
CHANGEABLE = ("max_pages", "patience", "contact", *LIMIT_ARGUMENTS)


def watch(request: FormRequest) -> Response:
    """Its forms are sent to its own address, so that the page with an error is as live as any other."""
    name, folder, error = request["job"], request.workspace.job(request["job"]), None
    if request.is_post:
        try:
            with one_at_a_time(folder):
                return request.redirect("watch", job=name, **_control(request, folder))
        except (TucuxiError, OSError) as problem:
            error = in_form_words(problem)
    finish_killed_scoring(folder)
    status = Status.of(folder)
    with Job(folder) as job:
        command = steering.resume_command(job, name)
        fetch = _latest_fetch(request, job)
        shown_command = ["audit", f"./{name}", "--fetch"] if fetch else command
        return request.render(
            "watch.html",
            400 if error else 200,
            error=error,
            at_fault=field_at_fault(error),
            labels=LABELS,
            job=name,
            profile=job.fact("profile"),
            arguments=job.fact("arguments", {}),
            crawl=status,
            state=state_word(job, status),
            ending=ending_of(job, status),
            limit=page_limit(job),
            has_form=(folder / FORM).exists(),
            size=decimal,
            rendered=job.count_rendered(),
            archive_bytes=sum(path.stat().st_size for path in warc_files(folder)),
            can_repeat=bool(command),
            command=shown_command and request.command_line(*shown_command),
            fetch=fetch,
            is_imported=job.fact(IMPORTED_FACT),
            refresh=job.latest_refresh(),
            is_refreshing=steering.is_refreshing(job),
            seed_example=None if status.is_live else steering.seed_to_ask_for(job),
            latest_refresh=latest_refresh_id(job),
            charts=None if job.threshold is None else job_charts(job),
            log=steering.last_lines(request.workspace.path(f"{name}/{steering.LOG}"), LOG_LINES),
            **recent_activity(job)._asdict(),
        )


def _latest_fetch(request: FormRequest, job: Job) -> FetchOutcome | None:
    """If the job's latest run, ended or not, is one for the files that its archive lacks."""
    if not (runs := job.runs.all()) or runs[-1].setup.kind != "fetch missing":
        return None
    request.workspace.require_inside(job.folder / "derived")
    return last_fetch(job)


def _control(request: FormRequest, folder: Path) -> dict[str, object]:
    """Returns what the page is to confirm."""
    for name in (PAUSE, STOP, ADDED_SEEDS):
        request.workspace.require_inside(folder / name)
    match request["action"]:
        case "pause":
            steering.pause(folder)
        case "unpause":
            steering.unpause(folder)
        case "stop":
            steering.stop(folder)
        case "resume":
            _resume(request, folder)
        case "refresh" | "retry":
            _refresh(request, folder)
        case "seeds":
            return {"done": "seeds", **steering.add_seeds(folder, request["seeds"])._asdict()}
    return {}


def _resume(request: FormRequest, folder: Path) -> None:
    """The form names the end that it has seen, so sending it again begins no other run."""
    status = Status.of(folder)
    if status.is_live or request["after"] != str(status.updated_at):
        return
    changes = {name: request[name].strip() for name in CHANGEABLE if name in request.values}
    with Job(folder) as job:
        limit = page_limit(job, max_pages=request.number("max_pages"))
        is_full = limit and status.fetched >= limit and not steering.is_refreshing(job)
        if is_full and (request.number("max_pages") or not changes.get("max_pages")):
            raise InputError(
                f"The crawl has {counted(status.fetched, 'page')}; set {label('max_pages')} higher than that."
            )
        command = steering.resume_command(job, request["job"], changes)
    start_again(request, folder, command)


def _refresh(request: FormRequest, folder: Path) -> None:
    """The form names the refresh that it has seen, so sending it again begins no other."""
    most_pages = request.number("most_pages")
    if request["most_pages"] and not most_pages:
        raise InputError("A refresh visits 1 page or more; give a whole number, or none for all pages.")
    changes = {name: value for name in ("contact", "content") if (value := request[name].strip())}
    if "max_depth" in request.values:  # where an empty one lifts the limit
        changes["max_depth"] = request["max_depth"]
    with Job(folder) as job:
        if request["after"] != latest_refresh_id(job):
            return
        if steering.seed_to_ask_for(job):
            steering.name_private_host(job, request["seed"])
        pages = "failed" if request["action"] == "retry" else most_pages
        command = steering.refresh_command(job, request["job"], pages, changes)
    if Status.of(folder).is_live:
        raise InputError("The job is running; refresh it when it has ended, or stop it first.")
    start_again(request, folder, command)


def latest_refresh_id(job: Job) -> str:
    return str(latest.began_at) if (latest := job.latest_refresh()) else ""


def start_again(request: FormRequest, folder: Path, command: list[str] | None) -> None:
    if not command:
        raise InputError(
            "This job was run with a spider or settings of its own; repeat that command in a terminal."
        )
    with Job(folder) as job:
        paths = steering.inherited_paths(job, request.workspace.root)
    if any(word.startswith("refresh=") for word in command):  # which reads no WARC file
        paths.pop("warc", None)
    check_inside(request.workspace, [f"{name}={path}" for name, path in paths.items()])
    start(request.workspace, folder, command)


routes = [route("watch", in_time(watch, "Watch"), "GET", "POST")]
