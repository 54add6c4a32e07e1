"""What marking pages needs: checking a value, trying a wrapper on a job, and reviewing a wrapper's crawl."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.reader import Job, Jobs
from tucuxi_scrapy.operations.wrappers import write_wrapper
from tucuxi_scrapy.utils.files import read_text
from tucuxi_scrapy.wrappers.draft.drafting import draft
from tucuxi_scrapy.wrappers.elements import content_end
from tucuxi_scrapy.wrappers.examples import Example, PlacedText, Record
from tucuxi_scrapy.wrappers.locating import nearest_text, occurrences
from tucuxi_scrapy.wrappers.marks.cotesting import Contention, contentions
from tucuxi_scrapy.wrappers.page import PageMarkup, Span
from tucuxi_scrapy.wrappers.wrapper import Extraction, Wrapper

SAMPLE = 24  # pages that a wrapper is tried on
CANDIDATES = 5000  # of a job's pages, those that the sample is taken from
SCREENED = 200  # of those with equally similar URLs, the pages whose markup is compared
SUGGESTIONS = 3
COMPARED = 2  # other pages, which show a draft what is the same on each
MAX_DOUBTS = 100

_TAG_AND_CLASS = re.compile(r"""<([a-zA-Z][\w-]*+)(?:[^<>]*?\sclass=["']?([a-zA-Z_-]*))?""")


class WrapperTrial(NamedTuple):
    extractions: dict[str, Extraction]  # of the pages that gave records
    tried: int
    contentions: list[Contention]


class Note(NamedTuple):
    text: str
    url: str
    field: str  # empty if it is about the whole page


class Review(NamedTuple):
    wrapper: str  # as the crawl was given it
    notes: dict[str, list[Note]]  # asks, repairs and doubts
    kept: set[str]  # those of the URLs whose pages can be marked
    more: int  # doubts that were left out


def checked_value(page: PageMarkup, typed: str, clicked: int | None = None, offset: int = 0) -> str:
    """The value as it is stored in a mark. `clicked` is where its element begins in the page's markup.

    `offset` counts the element's characters before the value, without white space.
    """
    if not (value := " ".join(typed.split())):
        raise InputError("It is empty; select it on the page or type it, or choose None.")
    if not (spans := occurrences(page, value)):
        hint = f' (the nearest text is "{nearest}")' if (nearest := nearest_text(page, value)) else ""
        raise InputError(f'"{value[:200]}" is not on this page{hint}; give it as the page has it.')
    if clicked is not None and len(spans) > 1:
        start = page.markup.find(">", clicked) + 1
        end = content_end(page, start)
        inside = [number for number, span in enumerate(spans, 1) if span.end > clicked and span.start < end]

        def distance(number: int) -> int:
            return len("".join(page.text(Span(start, spans[number - 1].start)).split())) - offset

        after = bisect_left(inside, 0, key=distance)
        if nearby := inside[max(after - 1, 0) : after + 1]:
            return PlacedText.at(value, min(nearby, key=lambda number: abs(distance(number))))
    return value


def pages_like(job: Job, urls: Collection[str]) -> Iterator[tuple[str, str]]:
    """The URL and HTML of a sample of the job's pages: these, then those most like them.

    Among pages with equally similar URLs, as where a site has one folder, the markup decides.
    """
    marked = [_tags(html) for url in urls if (html := job.html_of(url))]
    shared = set.intersection(*marked) if marked else set()
    others = list[str]()
    for group in _by_likeness(job, urls):
        if len(others) >= SAMPLE:
            break
        spread = group[:: len(group) // SCREENED + 1]
        others += sorted(spread, key=lambda url: len(shared - _tags(job.html_of(url) or "")))
    return ((url, html) for url in [*urls, *others[:SAMPLE]] if (html := job.html_of(url)))


def proposed_records(job: Job, url: str) -> list[Record]:
    """The marks that a draft gives this page; none if it finds no fields."""
    alike = (
        other for other in next(_by_likeness(job, [url]), []) if _likeness(url, other) == _likeness(url, url)
    )
    examples = [
        Example(each, html, []) for each in (url, *islice(alike, COMPARED)) if (html := job.html_of(each))
    ]
    try:
        return next((example.records for example in draft(examples).examples if example.url == url), [])
    except InputError:
        return []


def try_wrapper(wrapper: Wrapper, job: Job, marked: Collection[str]) -> WrapperTrial:
    """On the pages that are most like those of the marked records.

    A marked list is tried too, as most of its records are not marked.
    """
    sample = (
        each
        for each in pages_like(job, wrapper.example_urls)
        if wrapper.rules.is_list or each[0] not in marked
    )
    pages = [PageMarkup(url, html) for url, html in islice(sample, SAMPLE)]
    extractions = {page.url: extraction for page in pages if (extraction := wrapper.read(page)).records}
    unmarked = (page for page in pages if page.url not in marked)
    alike = (page for page in unmarked if page.url in extractions or _may_hold_records(wrapper, page))
    return WrapperTrial(extractions, len(pages), contentions(wrapper, alike, SUGGESTIONS))


def _may_hold_records(wrapper: Wrapper, page: PageMarkup) -> bool:
    """A like address is not enough, as a site may keep pages of all kinds in one folder."""
    records = wrapper.read_any_page(page).records if wrapper.kind.has_address(page) else []
    return any(2 * sum(map(bool, record.values())) > len(record) for record in records)


def save_wrapper(wrapper: Wrapper, path: Path, name: str, *, replace: bool) -> None:
    """Never over a file that is not a wrapper. Errors call the file `name`."""
    if path.is_file() and read_text(path) != wrapper.to_json():
        try:
            Wrapper.from_json(read_text(path), name)
        except InputError:
            raise InputError(f"{name} exists and is no wrapper; move it, then save.") from None
        if not replace:
            raise InputError(f"{name} exists already; choose Replace to write over it.")
    write_wrapper(wrapper, path)


def review_crawl(folder: Path) -> Review | None:
    """None if the job is not a wrapper's."""
    with Jobs([folder]) as jobs:
        [job] = jobs.jobs
        if (fields := job.fact("fields")) is None:
            return None
        doubts = ((doubt, record["_url"]) for record in jobs.records() for doubt in record["_doubts"])
        stored = {
            "asks": job.fact("asks", []),
            "repairs": job.fact("repairs", []),
            "doubts": list(islice(doubts, MAX_DOUBTS)),
        }
        notes = {
            kind: [Note(text, url, _field_in(text, fields)) for text, url in some]
            for kind, some in stored.items()
        }
        kept = set(filter(job.html_of, {note.url for some in notes.values() for note in some}))
        return Review(job.fact("arguments", {}).get("wrapper") or "", notes, kept, sum(1 for _ in doubts))


def _field_in(note: str, fields: Collection[str]) -> str:
    """A job stores its notes as text. One that is about a field begins with that field's name."""
    named = (name for name in fields if note.startswith((f"{name}: ", f"{name} cannot ", f"{name} was ")))
    return max(named, key=len, default="")


def _by_likeness(job: Job, urls: Collection[str]) -> Iterator[list[str]]:
    """The job's other URLs in groups that are equally like these, the most similar first."""
    groups = defaultdict(list)
    for url, _ in job.html_titles(CANDIDATES):
        if url not in urls:
            groups[max((_likeness(url, other) for other in urls), default=(0, False))].append(url)
    return (groups[likeness] for likeness in sorted(groups, reverse=True))


def _tags(html: str) -> set[tuple[str, str]]:
    """Each element's name and first class. Parsing so many pages would be slow."""
    return set(_TAG_AND_CLASS.findall(html))


def _likeness(url: str, other: str) -> tuple[int, bool]:
    """The folders that two URLs share, and whether they are equally deep."""
    segments, other_segments = url.split("/"), other.split("/")
    return sum(map(str.__eq__, segments[:-1], other_segments[:-1])), len(segments) == len(other_segments)
