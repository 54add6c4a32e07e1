"""A manifest in plain words."""

import textwrap
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from tucuxi_scrapy.crawling.manifest.format import (
    Manifest,
    ManifestPages,
    ManifestRun,
    ManifestTerm,
    ManifestTopic,
)
from tucuxi_scrapy.crawling.profiles import PROFILES
from tucuxi_scrapy.crawling.startup.arguments import Arguments
from tucuxi_scrapy.crawling.startup.stored_setup import as_options, without_defaults
from tucuxi_scrapy.utils.terminal import counted

MOST_LISTED = 12
MAX_CHARACTERS = 2000

_KINDS = {
    "crawl": "Crawled",
    "refresh": "Refreshed",
    "import": "Read from archives",
    "fetch missing": "Asked for what the archive lacked",
    "rescore": "Scored again",
    "unrecorded": "Crawled by an earlier Tucuxi, in one or more runs",
}
_ENDINGS = {
    "complete": "it ran to its end",
    "max_pages": "it reached its limit of pages",
    "max_time": "it reached its limit of time",
    "patience": "it found no more relevant pages",
    "stopped": "it was stopped",
    "killed": "its process was killed",
    "running": "it is still running",
    "failed": "every visit failed",
}
_NOT_COMPARED = {"manifest", "seeds", "wrapper"}  # they name files, whose content has its own place
_PROGRAMS = {"tucuxi": "Tucuxi", "scrapy": "Scrapy", "python": "Python", "wordnet": "WordNet"}


class MethodEntry(NamedTuple):
    heading: str
    lines: list[str]


def describe_method(manifest: Manifest) -> list[MethodEntry]:
    topic, seeds, varying = manifest.topic, manifest.seeds, _varying(manifest.runs)
    runs = [_run_text(run, varying, manifest) for run in manifest.runs]
    if len(manifest.jobs) == 1 and runs and manifest.pages.relevant != manifest.runs[-1].relevant:
        runs.append(f"Later judgements leave {counted(manifest.pages.relevant or 0, 'page')} relevant.")
    sources = dict.fromkeys(filter(None, (run.arguments.get("manifest") for run in manifest.runs)))
    entries = {
        "Crawl": [f"{manifest.profile.capitalize()}{', signed in' * manifest.signed_in}"],
        "Started from": [f"the manifest {name}, with any judgements in it" for name in sources],
        "Topic": [topic.given[:MAX_CHARACTERS]] if topic and topic.given else [],
        "Understood as": list(_understanding(topic)) if topic else [],
        "Seeds": _listed(seeds.urls),
        "Earlier seeds": _listed(seeds.earlier_urls),
        "Kept to": _listed([str(prefix) for prefix in seeds.accept]),
        "Kept out of": _listed([str(prefix) for prefix in seeds.reject]),
        "Search queries": _listed(manifest.search_queries),
        "Options": _options(manifest, varying),
        "Judgements": _judgements(manifest),
        "Runs": _listed(runs, from_end=True),
        "Made with": _versions(manifest),
        "Digest": _digests(manifest.pages),
    }
    return [MethodEntry(heading, lines) for heading, lines in entries.items() if lines]


def _listed(lines: Sequence[str], *, from_end: bool = False) -> list[str]:
    if (more := len(lines) - MOST_LISTED) <= 1:
        return list(lines)
    if from_end:
        return [lines[0], f"… {more:,} more …", *lines[more + 1 :]]
    return [*lines[:MOST_LISTED], f"and {more:,} more"]


def _understanding(topic: ManifestTopic) -> Iterator[str]:
    if topic.description and topic.description != topic.given:
        yield topic.description[:MAX_CHARACTERS]
    yield from _listed(
        [
            f"pages {'like' if page.is_wanted else 'unlike'} “{page.text.splitlines()[0][:80]}”"
            for page in topic.examples
        ]
    )
    yield from _listed([_term_text(term) for term in sorted(topic.terms, key=lambda term: -term.weight)])


def _term_text(term: ManifestTerm) -> str:
    meaning = textwrap.shorten(term.meaning or "as written", 110, placeholder="…")
    return f"{'not ' * term.excluded}{term.term}: {meaning}"


def _varying(runs: list[ManifestRun]) -> set[str]:
    """The arguments and settings in which runs differ. Rescoring has only those of scoring."""
    crawls = [run.arguments | run.settings for run in runs if run.has_whole_setup]
    names = {name for options in crawls for name in options} - _NOT_COMPARED
    values = {name: {repr(options.get(name)) for options in crawls} for name in names}
    for run in (run for run in runs if run.kind == "rescore"):
        for name in run.arguments.keys() & names:
            values[name] |= {repr(run.arguments[name])} - {"None"}
    return {name for name, found in values.items() if len(found) > 1}


def _options(manifest: Manifest, varying: set[str]) -> list[str]:
    """Those that held throughout."""
    text = _as_typed(manifest.profile, manifest, lambda name: name not in varying)
    return [text] if text else []


def _as_typed(profile: str, of: Manifest | ManifestRun, is_shown: Callable[[str], bool]) -> str:
    model = PROFILES.load(profile, None).arguments if profile in PROFILES.built_in else Arguments
    given = without_defaults(model, of.arguments)
    arguments = {name: value for name, value in given.items() if is_shown(name) and value is not None}
    settings = {
        name: "…" if value is None else value for name, value in of.settings.items() if is_shown(name)
    }
    return f"{as_options('-a', arguments)} {as_options('-s', settings)}".strip()[:MAX_CHARACTERS]


def _judgements(manifest: Manifest) -> list[str]:
    lines = []
    for is_sampled, use in ((False, "that taught the scoring"), (True, "judged only for a random sample")):
        verdicts = [each.relevant for each in manifest.judgements if (each.origin == "sample") == is_sampled]
        if verdicts:
            yes, no = verdicts.count(True), verdicts.count(False)
            lines.append(f"{counted(len(verdicts), 'page')} {use}: {yes:,} relevant, and {no:,} not")
    return lines


def _digests(pages: ManifestPages) -> list[str]:
    digests = {"its pages": pages.urls_sha256, "its relevant pages": pages.relevant_urls_sha256}
    return [f"{digest}, the SHA-256 of the sorted URLs of {of}" for of, digest in digests.items() if digest]


def _run_text(run: ManifestRun, varying: set[str], manifest: Manifest) -> str:
    job = run.job if len(manifest.jobs) > 1 else ""
    judged = f"after {counted(run.judgements, 'judgement')}" if run.judgements else ""
    heading = ", ".join(filter(None, [_KINDS[run.kind], job, _period(run), judged]))
    ending = "" if run.kind == "rescore" else f"; {_ENDINGS.get(run.ending, f'it ended with {run.ending}')}"
    options = "" if run.kind == "fetch missing" else _as_typed(manifest.profile, run, varying.__contains__)
    return f"{heading}: {_result_text(run)}{ending}.{f' Options: {options}' if options else ''}"


def _result_text(run: ManifestRun) -> str:
    changes = ", ".join(f"{count:,} {kind}" for kind, count in (run.changes or {}).items() if count)
    if run.kind == "fetch missing":
        return changes or "no files"
    pages = counted(run.pages, "page")
    if run.relevant is not None:
        pages += f", {run.relevant:,} of them relevant"
    if changes:
        return f"{changes}, leaving {pages}"
    is_addition = run.kind != "rescore" and 0 <= run.pages_added < run.pages
    return f"{run.pages_added:,} added, making {pages}" if is_addition else pages


def _period(run: ManifestRun) -> str:
    began, ended = (moment and f"{moment:%Y-%m-%d %H:%M}" for moment in (run.began, run.ended))
    if not began:
        return f"until {ended} UTC" if ended else ""
    return f"{began} UTC" if ended in (None, began) else f"{began} to {ended} UTC"


def _versions(manifest: Manifest) -> list[str]:
    used = dict.fromkeys(pair for run in manifest.runs for pair in run.versions.items())
    programs = ", ".join(f"{_PROGRAMS[name]} {version}" for name, version in used if name in _PROGRAMS)
    models = [f"the embedding model {version}" for name, version in used if name == "embedding_model"]
    return list(filter(None, [programs, *models]))
