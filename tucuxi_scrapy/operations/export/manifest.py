"""Gathers how jobs were made into a manifest, which holds no secret and no folder's path."""

import heapq
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from datetime import UTC, datetime
from hashlib import file_digest, sha256
from itertools import groupby
from pathlib import Path
from typing import Any

from tucuxi_scrapy.crawling.archive.files import warc_files
from tucuxi_scrapy.crawling.manifest.format import (
    Manifest,
    ManifestExample,
    ManifestFile,
    ManifestJudgement,
    ManifestPages,
    ManifestRun,
    ManifestSeeds,
    ManifestTerm,
    ManifestTopic,
)
from tucuxi_scrapy.crawling.manifest.recording import result_of
from tucuxi_scrapy.crawling.startup.arguments import GIVEN_TOPIC_FACT
from tucuxi_scrapy.crawling.startup.stored_setup import COPIED_INPUTS, FOR_ONE_RUN
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.database import SeedKind
from tucuxi_scrapy.job.judgements import JudgementStore
from tucuxi_scrapy.job.reader import Job, Jobs
from tucuxi_scrapy.job.sampling import sample_result
from tucuxi_scrapy.job.status import Status
from tucuxi_scrapy.operations.export.publishing import public_input, public_options
from tucuxi_scrapy.relevance.options import ScoringOptions
from tucuxi_scrapy.tables.output import STANDARD_OUTPUT, replacing
from tucuxi_scrapy.thesaurus.model import Thesaurus
from tucuxi_scrapy.web.auth.credentials import without_secrets


def write_manifest(jobs: Jobs, output: Path) -> int:
    """Returns the number of runs."""
    if output not in STANDARD_OUTPUT and output.suffix.lower() != ".json":
        raise InputError(f"A manifest is JSON; name a file such as {output.stem or 'manifest'}.json.")
    manifest = build_manifest(jobs)
    manifest.pages.bodies_sha256 = _bodies_digest(jobs)
    manifest.archive = [_archive_file(path) for job in jobs.jobs for path in warc_files(job.folder)]
    text = json.dumps(manifest.model_dump(mode="json"), ensure_ascii=False, indent=2)
    with replacing(output) as file:
        file.write(f"{text}\n".encode(errors="replace"))
    return len(manifest.runs)


def build_manifest(jobs: Jobs) -> Manifest:
    """Without the slow digests, of bodies and archives. The first job's set-up stands for all."""
    first = jobs.jobs[0]
    if other := next((job for job in jobs.jobs if job.fact("profile") != first.fact("profile")), None):
        raise InputError(f"{first.folder} and {other.folder} are different kinds of crawl; name one of them.")
    runs_by_job = [list(_runs(job)) for job in jobs.jobs]
    runs = sorted((run for runs in runs_by_job for run in runs), key=lambda run: str(run.began or ""))
    crawls = [run for run in runs_by_job[0] if run.has_whole_setup]
    sample = sample_result(first)
    return Manifest(
        jobs=[job.name for job in jobs.jobs],
        spider=first.fact("run", {}).get("spider") or first.fact("profile", "plain"),
        profile=first.fact("profile", "plain"),
        pages=_pages(jobs),
        versions={name: version for run in runs for name, version in run.versions.items()},
        arguments=_current_arguments(first, crawls[-1].arguments if crawls else {}),
        settings=crawls[-1].settings if crawls else {},
        signed_in=any(job.is_private for job in jobs.jobs),
        topic=_topic(first),
        search_queries=list(dict.fromkeys(query for run in runs for query in run.search_queries)),
        seeds=_seeds(jobs),
        judgements=_judgements(jobs),
        sample=asdict(sample) if sample else None,
        wrapper=json.loads(without_secrets(json.dumps(first.fact("wrapper")))),
        runs=runs,
    )


def _runs(job: Job) -> Iterator[ManifestRun]:
    pages_before, found_before = 0, Counter[str]()
    for began_at, setup, stored in job.runs.all():
        is_running = not stored and Status.of(job.folder).is_live
        result = stored or result_of(job, setup, Status.last_in(job))
        changes = result.changes
        if setup.kind == "refresh" and changes is not None:  # which counts on from where it was stopped
            changes = {kind: count - found_before[kind] for kind, count in changes.items()}
            found_before = Counter({} if result.is_refresh_over else result.changes)
        yield ManifestRun(
            job=job.name,
            kind=setup.kind,
            began=_moment(began_at),
            ended=None if is_running else _moment(result.ended_at),
            ending="running" if is_running else result.ending,
            pages_added=result.pages - pages_before,
            pages=result.pages,
            relevant=result.relevant,
            waiting=result.waiting,
            failures=result.failures,
            changes=changes,
            versions=setup.versions,
            judgements=setup.judgements,
            user_agent=setup.user_agent,
            search_queries=setup.search_queries,
            arguments=public_options(setup.arguments),
            settings=public_options(setup.settings),
        )
        pages_before = result.pages


def _moment(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(int(seconds), UTC)


def _current_arguments(job: Job, latest: dict[str, Any]) -> dict[str, Any]:
    """`rescore` may have changed the scoring since. The inputs have places of their own."""
    if job.fact("thesaurus"):
        scoring = ScoringOptions.model_validate(job.fact("scoring", {})).model_dump()
        latest = latest | scoring | {"threshold": job.threshold}
    left_out = (*FOR_ONE_RUN, *COPIED_INPUTS)
    return {name: value for name, value in latest.items() if value is not None and name not in left_out}


def _topic(job: Job) -> ManifestTopic | None:
    if not (stored := job.fact("thesaurus")):
        return None
    from tucuxi_scrapy.thesaurus.summary import gloss_of

    thesaurus, given = Thesaurus.from_json(stored), job.fact(GIVEN_TOPIC_FACT)
    names = [concept.term for concept in thesaurus.concepts]
    terms = [
        ManifestTerm(
            term=concept.term,
            sense=None if concept.offset is None else f"{concept.offset:08}-n",
            meaning=gloss_of(concept),
            weight=concept.weight,
            excluded=concept.excluded,
            labels=list(concept.labels),
            broader=[names[number] for number in concept.broader],
            related=[names[number] for number in concept.related],
        )
        for concept in thesaurus.concepts
    ]
    examples = [
        ManifestExample(source=public_input(source), text=text, is_wanted=is_wanted)
        for source, text, is_wanted in thesaurus.examples
    ]
    if given and examples:  # otherwise a path in it is a part of the topic
        given = public_input(given)
    return ManifestTopic(
        given=given and without_secrets(given),
        description=thesaurus.description,
        examples=examples,
        terms=terms,
    )


def _seeds(jobs: Jobs) -> ManifestSeeds:
    def urls_of(kind: SeedKind) -> dict[str, None]:
        batches = (without_secrets("\n".join(urls)) for job in jobs.jobs for urls in job.seed_batches(kind))
        return dict.fromkeys(url for batch in batches for url in batch.split("\n"))

    urls, rules = urls_of("given"), jobs.jobs[0].fact("seeds", {})
    earlier = [url for url in urls_of("dropped") if url not in urls]
    return ManifestSeeds(urls=list(urls), earlier_urls=earlier, **rules)


def _judgements(jobs: Jobs) -> list[ManifestJudgement]:
    """Example pages are a part of the topic."""
    by_url = {each.url: each for job in jobs.jobs[::-1] for each in JudgementStore(job).judgements()}
    return [
        ManifestJudgement(url=without_secrets(url), relevant=each.relevant, origin=each.origin)
        for url, each in by_url.items()
        if each.origin != "example"
    ]


def _pages(jobs: Jobs) -> ManifestPages:
    relevant = sorted(page["url"] for page in jobs.pages() if page["relevant"]) if jobs.scored else None
    return ManifestPages(
        count=jobs.count_pages(),
        relevant=None if relevant is None else len(relevant),
        urls_sha256=_digest(_sorted_urls(jobs)),
        relevant_urls_sha256=None if relevant is None else _digest(relevant),
        bodies_sha256=None,
    )


def _bodies_digest(jobs: Jobs) -> str | None:
    """None unless every page's body was kept."""
    if any(job.count_pages_without_content() for job in jobs.jobs):
        return None

    def line_of(url: str) -> str:
        job, page = next((job, page) for job in jobs.jobs if (page := job.page(url)))
        content = job.content(page.id)
        return f"{url} {sha256(content.body if content else b'').hexdigest()}"

    return _digest(map(line_of, _sorted_urls(jobs)))


def _archive_file(path: Path) -> ManifestFile:
    with path.open("rb") as file:
        return ManifestFile(name=path.name, sha256=file_digest(file, "sha256").hexdigest(), bytes=file.tell())


def _sorted_urls(jobs: Jobs) -> Iterator[str]:
    return (url for url, _ in groupby(heapq.merge(*(job.sorted_urls() for job in jobs.jobs))))


def _digest(lines: Iterable[str]) -> str:
    digest = sha256()
    for line in lines:
        digest.update(f"{line}\n".encode())
    return digest.hexdigest()
