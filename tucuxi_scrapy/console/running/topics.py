"""How a job's topic was understood, and the form that scores its pages against another."""

from pathlib import Path

from starlette.responses import Response

from tucuxi_scrapy.console.crawl_form import THESAURUS_SUFFIXES, chosen_thesaurus
from tucuxi_scrapy.console.labels import LABELS, field_at_fault, in_form_words, label
from tucuxi_scrapy.console.launching import check_inside, one_at_a_time
from tucuxi_scrapy.console.views import FormRequest, route
from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.job.status import Status
from tucuxi_scrapy.operations.subprocesses import run
from tucuxi_scrapy.operations.views.activity import understood_topic
from tucuxi_scrapy.relevance.scorers import SCORERS


def topic(request: FormRequest) -> Response:
    name, folder, error = request["job"], request.workspace.job(request["job"]), None
    with Job(folder) as job:
        profile, understood, threshold = job.fact("profile"), understood_topic(job), job.threshold
        scoring = {"measure": "cohesion"} | job.fact("scoring", {})
    if request.is_post:
        try:
            with one_at_a_time(folder):
                _rescore(request, folder, has_topic=bool(understood))
            return request.redirect("topic", job=name, done="scored")
        except (TucuxiError, OSError) as problem:
            error = request.in_shown_names(
                in_form_words(problem, f"choose cohesion under {label('measure')}")
            )
    return request.render(
        "topic.html",
        400 if error else 200,
        error=error,
        at_fault=field_at_fault(error),
        labels=LABELS,
        job=name,
        profile=profile,
        topic=understood,
        measure=scoring["measure"],
        measures={name: name for name in (*SCORERS.built_in, scoring["measure"])},
        threshold=threshold,
        crawl=Status.of(folder),
        thesauri=request.workspace.files(*THESAURUS_SUFFIXES),
    )


def _rescore(request: FormRequest, folder: Path, *, has_topic: bool) -> None:
    if Status.of(folder).is_live:
        raise InputError("The job is running; stop it under Watch, and then score it again.")
    words = ["rescore", str(folder), "-a", f"threshold={request['threshold'].strip()}"]
    if request["measure"]:
        words += ["-a", f"measure={request['measure']}"]
    if request["terms"].strip() or request["thesaurus"] or not has_topic:
        words.append(_topic_file(request, folder))
    done = run(request.workspace.root, *words)
    if done.returncode:
        raise InputError(done.stderr.strip().rpartition("\n")[2] or "The pages were not scored; try again.")


def _topic_file(request: FormRequest, folder: Path) -> str:
    if not (source := chosen_thesaurus(request)):
        source = request.workspace.name(folder / "rescored.txt")
        request.workspace.path(source).write_text(request["terms"], "utf-8")
    check_inside(request.workspace, [f"thesaurus={source}"])
    return f"./{source}"


routes = [route("topic", topic, "GET", "POST")]
