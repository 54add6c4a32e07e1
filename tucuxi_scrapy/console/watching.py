"""A crawl as it runs, and its controls."""

from pathlib import Path
from threading import Lock

from rich.filesize import decimal
from starlette.responses import Response

from tucuxi_scrapy.console.launching import start
from tucuxi_scrapy.console.views import FormRequest, route
from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.job.controls import ADDED_SEEDS, PAUSE, STOP
from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.job.status import Status
from tucuxi_scrapy.operations import steering
from tucuxi_scrapy.operations.activity import recent_activity
from tucuxi_scrapy.operations.charts import job_charts
from tucuxi_scrapy.operations.subprocesses import command_line

LOG_LINES = 12

_starting: dict[Path, Lock] = {}  # so that the second click of a double click sees what the first began


def watch(request: FormRequest, error: str | None = None) -> Response:
    name, folder = request["job"], request.workspace.job(request["job"])
    status = Status.of(folder)
    with Job(folder) as job:
        command = steering.resume_command(job, name)
        return request.render(
            "watch.html",
            400 if error else 200,
            error=error,
            job=name,
            profile=job.fact("profile"),
            crawl=status,
            size=decimal,
            command=command and command_line(*command),
            refresh=job.latest_refresh(),
            is_refreshing=steering.is_refreshing(job),
            latest_refresh=_latest_refresh(job),
            charts=None if job.threshold is None else job_charts(job),
            log=steering.last_lines(request.workspace.path(f"{name}/{steering.LOG}"), LOG_LINES),
            **recent_activity(job)._asdict(),
        )


def control(request: FormRequest) -> Response:
    folder = request.workspace.job(request["job"])
    try:
        for name in (PAUSE, STOP, ADDED_SEEDS):
            request.workspace.require_inside(folder / name)
        match request["action"]:
            case "pause":
                steering.pause(folder)
            case "stop":
                steering.stop(folder)
            case "resume":
                steering.unpause(folder)
                _start_unless_live(request, folder)
            case "refresh":
                _refresh(request, folder)
            case "seeds":
                steering.add_seeds(folder, request["seeds"])
                _start_unless_live(request, folder)
    except TucuxiError as error:
        return watch(request, str(error))
    return request.redirect("watch", job=request["job"])


def _start_unless_live(request: FormRequest, folder: Path) -> None:
    with _starting.setdefault(folder, Lock()):
        if not Status.of(folder).is_live:
            with Job(folder) as job:
                command = steering.resume_command(job, request["job"])
            _start(request, folder, command)


def _refresh(request: FormRequest, folder: Path) -> None:
    """The form names the refresh that it has seen, so sending it again begins no other."""
    most_pages = request.number("most_pages")
    if request["most_pages"] and not most_pages:
        raise InputError("A refresh visits 1 page or more; give a whole number, or none for all pages.")
    with _starting.setdefault(folder, Lock()):
        with Job(folder) as job:
            if request["after"] != _latest_refresh(job):
                return
            command = steering.refresh_command(job, request["job"], most_pages)
        if Status.of(folder).is_live:
            raise InputError("The job is running; refresh it when it has ended, or stop it first.")
        _start(request, folder, command)


def _latest_refresh(job: Job) -> str:
    return str(latest.began_at) if (latest := job.latest_refresh()) else ""


def _start(request: FormRequest, folder: Path, command: list[str] | None) -> None:
    if not command:
        raise InputError(
            "This job was run with a spider or settings of its own; repeat that command in a terminal."
        )
    start(request.workspace, folder, command)


routes = [route("watch", watch), route("control", control, "POST")]
