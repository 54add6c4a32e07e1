"""A manifest in plain words."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tucuxi_scrapy.crawling.manifest.format import Manifest, ManifestRun, ManifestTerm, ManifestTopic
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
    "fetch missing": "Fetched what the archive lacked",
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
}
_PROGRAMS = {"tucuxi": "Tucuxi", "scrapy": "Scrapy", "python": "Python", "wordnet": "WordNet"}


class MethodEntry(NamedTuple):
    heading: str
    lines: list[str]


def describe_method(manifest: Manifest) -> list[MethodEntry]:
    topic, seeds = manifest.topic, manifest.seeds
    entries = {
        "Crawl": [f"{manifest.profile.capitalize()}{', signed in' * manifest.signed_in}"],
        "Topic": [topic.given[:MAX_CHARACTERS]] if topic and topic.given else [],
        "Understood as": list(_understanding(topic)) if topic else [],
        "Seeds": _listed(seeds.urls),
        "Earlier seeds": _listed(seeds.earlier_urls),
        "Kept to": _listed([str(prefix) for prefix in seeds.accept]),
        "Kept out of": _listed([str(prefix) for prefix in seeds.reject]),
        "Search queries": _listed(manifest.search_queries),
        "Options": _options(manifest),
        "Judgements": _judgements(manifest),
        "Runs": _listed([_run_text(run, len(manifest.jobs) > 1) for run in manifest.runs], from_end=True),
        "Made with": _versions(manifest),
        "Digest": [f"{manifest.pages.urls_sha256}, the SHA-256 of its pages\u2019 sorted URLs"],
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


def _options(manifest: Manifest) -> list[str]:
    profile = manifest.profile
    model = PROFILES.load(profile, None).arguments if profile in PROFILES.built_in else Arguments
    settings = {name: "…" if value is None else value for name, value in manifest.settings.items()}
    options = as_options("-a", without_defaults(model, manifest.arguments)), as_options("-s", settings)
    return [text[:MAX_CHARACTERS] for text in options if text]


def _judgements(manifest: Manifest) -> list[str]:
    if not (count := len(manifest.judgements)):
        return []
    relevant = sum(each.relevant for each in manifest.judgements)
    return [f"{counted(count, 'page')}: {relevant:,} relevant, and {count - relevant:,} not"]


def _run_text(run: ManifestRun, names_job: bool) -> str:
    heading = ", ".join(filter(None, [_KINDS[run.kind], run.job if names_job else "", _period(run)]))
    result = counted(run.pages, "page")
    if run.relevant is not None:
        result += f", {run.relevant:,} of them relevant"
    if found := [f"{count:,} {kind}" for kind, count in (run.changes or {}).items() if count]:
        result = f"{', '.join(found)}, leaving {result}"
    elif 0 < run.pages_added < run.pages:
        result = f"{run.pages_added:,} added, making {result}"
    if run.kind != "rescore":
        result += f"; {_ENDINGS.get(run.ending, f'it ended with {run.ending}')}"
    return f"{heading}: {result}."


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
