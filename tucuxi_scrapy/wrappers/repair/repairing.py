"""Repairs a wrapper: chooses the pages that show a change, and finds the broken fields on them again."""

from itertools import chain
from typing import NamedTuple

from tucuxi_scrapy.wrappers.page import PageMarkup
from tucuxi_scrapy.wrappers.repair.relearning import (
    fails,
    field_texts,
    with_new_design,
    with_new_field,
    with_new_list,
)
from tucuxi_scrapy.wrappers.repair.relocating import SlotEvidence
from tucuxi_scrapy.wrappers.repair.rows import Matches
from tucuxi_scrapy.wrappers.repair.searching import Readings, by_template, search
from tucuxi_scrapy.wrappers.verification import quoted
from tucuxi_scrapy.wrappers.wrapper import NOT_FOUND, Extraction, Wrapper

MAX_SEARCHED_PAGES = 40
MAX_TEMPLATES = 4  # kinds of page that are searched


class RepairNote(NamedTuple):
    """Something for the user to know, and a page that shows it."""

    text: str
    url: str

    def __str__(self) -> str:
        return f"{self.text} on {self.url}"


class Repair(NamedTuple):
    wrapper: Wrapper
    changes: list[RepairNote]
    asks: list[RepairNote]


def repair(wrapper: Wrapper, pages: list[PageMarkup]) -> Repair:
    """`pages` may include some that still work. Those must give the same records afterwards."""
    readings = {page: wrapper.read_any_page(page) for page in map(wrapper.view.of, pages)}
    good = {
        page: read for page, read in readings.items() if not any(fails(read, name) for name in wrapper.fields)
    }
    doubted = {page: read for page, read in readings.items() if read.is_of_page_type and page not in good}
    unread = [page for page, read in readings.items() if not read.is_of_page_type]
    redesigned = {page: readings[page] for page in _maybe_redesigned(wrapper, unread)}
    # A field that an earlier repair lost fails everywhere, which says nothing against the page.
    kept = [name for name, profile in wrapper.profiles.items() if not profile.is_lost]
    fair = good | {
        page: read for page, read in doubted.items() if not any(fails(read, name) for name in kept)
    }
    # While some pages read well, the others are more likely of another kind than in another design.
    groups = [(doubted, good), (redesigned, fair)] if fair else [(doubted | redesigned, good)]
    outcome = Repair(wrapper, [], [])
    for failed, intact in (group for group in groups if group[0]):
        searched = sorted(failed, key=lambda page: page.url not in wrapper.example_urls)[:MAX_SEARCHED_PAGES]
        sample = {page: failed[page] for page in searched}
        in_design = outcome.wrapper.for_design_of(searched[0])
        repaired, changes, asks = _repair(in_design, sample, intact, [*doubted, *unread])
        repaired = outcome.wrapper if repaired is in_design else repaired
        outcome = Repair(repaired, outcome.changes + changes, outcome.asks + asks)
    return outcome._replace(asks=outcome.asks or _unread_pages(outcome.wrapper, list(redesigned)))


def _maybe_redesigned(wrapper: Wrapper, pages: list[PageMarkup]) -> list[PageMarkup]:
    """The pages with the surest sign of being of the marked kind, less those far less like the old design."""
    kind, pages = wrapper.kind, list(filter(wrapper.may_be_redesigned, pages))
    addressed = list(filter(kind.has_address, pages))
    if any(page.url not in wrapper.example_urls for page in addressed):
        pages = addressed
    similarity = {page: kind.similarity(page) for page in pages}
    return [page for page in pages if 2 * similarity[page] >= max(similarity.values())]


def _repair(wrapper: Wrapper, failed: Readings, good: Readings, all_failed: list[PageMarkup]) -> Repair:
    """Only `failed` is searched, but the notices count every page that the new rules read."""
    failing = {name: [page for page in failed if fails(failed[page], name)] for name in wrapper.fields}
    broken = [name for name in failing if len(failing[name]) > len(failed) / 2]
    is_unread = sum(not read.is_of_page_type for read in failed.values()) > len(failed) / 2
    if is_unread and _has_lost_design(wrapper, failed, good):
        good = {}  # pages that the site has left behind, which the former design will read
    is_redesign = is_unread or (len(broken) > len(failing) / 2 and not good)
    is_certain = is_redesign and not good and any(_shows_change(wrapper, page) for page in failed)
    # After a change to the site, fields that raised no doubt may be wrong too.
    has_changed = is_redesign or (bool(broken) and len(failed) > len(good))
    names = [name for name in failing if failing[name] or has_changed or wrapper.rules.is_list]
    least = (
        SlotEvidence.PATTERNS
        if is_certain
        else SlotEvidence.HINTED
        if has_changed and not is_unread
        else SlotEvidence.NAMED
    )
    matches = _search_templates(wrapper, names, list(failed), good, least)
    if is_unread and not is_certain and not _is_whole_record(wrapper, matches):
        return Repair(wrapper, [], [])
    repaired, changed = wrapper, list[str]()
    if not wrapper.rules.is_list:
        for name in matches:
            if not has_changed and _overrules(name, matches[name], failed):
                continue
            if relearned := with_new_field(repaired, name, matches[name], failed, good):
                repaired, changed = relearned, [*changed, name]
        if changed and is_redesign:
            repaired = with_new_design(repaired, matches)
    elif matches and (is_redesign or not good) and (relearned := with_new_list(wrapper, matches, good)):
        is_repaired = not is_redesign and all(wrapper.profiles[name].is_lost for name in broken)
        if not is_repaired or _count_values(relearned, failed) > _count_values(wrapper, failed):
            repaired, changed = relearned, list(matches)
    if changed and has_changed:
        redesigned = [page for page in failed if any(matches[name].get(page) for name in changed)]
        repaired = repaired.with_former_design(wrapper.design, redesigned)
    lost = [name for name in broken if name not in changed and _is_lost(name, failed, len(good), is_redesign)]
    # Rules for a few pages of an unchanged site only add a layout that the marked pages lacked.
    is_news = has_changed or not all(map(wrapper.kind.has_frame, failed))
    reread = [repaired.read(page) for page in all_failed] if changed and is_news else []
    changes = [_change(name, matches[name], reread) for name in changed if is_news]
    return Repair(repaired, changes, _requests_to_mark(repaired, lost, list(failed)))


def _count_values(wrapper: Wrapper, pages: Readings) -> int:
    return sum(bool(value) for page in pages for row in wrapper.read(page).records for value in row.values())


def _overrules(name: str, found: Matches, failed: Readings) -> bool:
    """Whether it differs from a value that raised no doubt."""
    sure = (
        page for page in found if not fails(failed[page], name) and field_texts(failed[page].records, name)
    )
    return any(set(map(page.value, found[page])) != field_texts(failed[page].records, name) for page in sure)


def _has_lost_design(wrapper: Wrapper, failed: Readings, good: Readings) -> bool:
    """Whether the marked pages themselves are in another design."""
    marked = [page for page in (*failed, *good) if page.url in wrapper.example_urls]
    return bool(marked) and not any(page in good or wrapper.kind.has_frame(page) for page in marked)


def _shows_change(wrapper: Wrapper, page: PageMarkup) -> bool:
    """Whether a page that fails cannot simply be of another kind."""
    return page.url in wrapper.example_urls or not wrapper.kind.has_frame(page)


def _is_whole_record(wrapper: Wrapper, matches: dict[str, Matches]) -> bool:
    """Every required field, and more than a main heading, which any page has."""
    required = {name for name, field in wrapper.rules.fields.items() if not field.optional}
    return required <= matches.keys() and any(not wrapper.profiles[name].is_subject for name in matches)


def _unread_pages(wrapper: Wrapper, pages: list[PageMarkup]) -> list[RepairNote]:
    kind, advice = wrapper.kind, "gave no records; if they have any, mark them, as"
    pages = [page for page in pages if not wrapper.read(page).records]
    alike = [
        RepairNote(f"pages with addresses like the marked ones {advice}", p.url)
        for p in pages
        if kind.is_numbered_alike(p)
    ]
    changed = [
        RepairNote(f"pages in another design {advice}", p.url)
        for p in pages
        if kind.frame and not kind.has_frame(p)
    ]
    return (alike or changed)[:1]


def _search_templates(
    wrapper: Wrapper, names: list[str], pages: list[PageMarkup], good: Readings, least: SlotEvidence
) -> dict[str, Matches]:
    """Where no address tells the marked kind of page from the others, it is the one that gives the most."""
    has_addresses = 2 * sum(map(wrapper.kind.has_address, pages)) > len(pages)
    groups = [pages] if has_addresses or good else by_template(pages)
    marked = [group for group in groups if any(page.url in wrapper.example_urls for page in group)]
    groups = (
        [list(chain(*marked))] if marked else [g for g in groups[:MAX_TEMPLATES] if len(g) > 2] or [pages]
    )
    return max(
        (search(wrapper, names, group, good, least) for group in groups), key=lambda f: f.score
    ).matches


def _requests_to_mark(repaired: Wrapper, lost: list[str], pages: list[PageMarkup]) -> list[RepairNote]:
    """A field may have failed only because its page was not recognised, which the repair has fixed."""
    extractions = {page.url: repaired.read_any_page(page) for page in pages} if lost else {}
    failing = {name: [url for url in extractions if fails(extractions[url], name)] for name in lost}
    return [
        RepairNote(f"{name} cannot be read for sure; mark it", urls[0])
        for name, urls in failing.items()
        if len(urls) > len(pages) / 2
    ]


def _is_lost(name: str, failed: Readings, good: int, is_redesign: bool) -> bool:
    """A field that a few pages merely lack needs no mark, nor do a few strange pages among good ones."""
    doubted = sum(
        any(d.get(name, NOT_FOUND) != NOT_FOUND for d in r.doubts)
        for r in failed.values()
        if r.is_of_page_type
    )
    return len(failed) > good or doubted > max(2, good / 4) or (is_redesign and len(failed) > 5)


def _change(name: str, matches: Matches, reread: list[Extraction]) -> RepairNote:
    page, span = next((page, spans[0]) for page, spans in matches.items() if spans)
    count = sum(bool(field_texts(extraction.records, name)) for extraction in reread)
    value = quoted(page.value(span))
    return RepairNote(f"{name} was found again on {count} of the pages and has new rules: {value}", page.url)
