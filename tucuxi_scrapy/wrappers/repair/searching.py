"""Searches pages for all of a wrapper's broken fields, which must make records together."""

from typing import NamedTuple

from tucuxi_scrapy.wrappers.elements import element_paths
from tucuxi_scrapy.wrappers.landmarks import Landmarks
from tucuxi_scrapy.wrappers.page import PageMarkup
from tucuxi_scrapy.wrappers.repair.cells import PageCells, template_texts
from tucuxi_scrapy.wrappers.repair.relearning import field_texts
from tucuxi_scrapy.wrappers.repair.relocating import FieldSearch, LostField, SlotCandidate, SlotEvidence
from tucuxi_scrapy.wrappers.repair.rows import Matches, Rows, featured_row
from tucuxi_scrapy.wrappers.rules import FieldRules
from tucuxi_scrapy.wrappers.wrapper import Extraction, Wrapper

MAX_INTACT_PAGES = 5  # with which a candidate is compared
_SAME_TEMPLATE = 0.6  # the share of their element paths that two pages of one kind have in common

Readings = dict[PageMarkup, Extraction]


class Finding(NamedTuple):
    matches: dict[str, Matches]
    score: float


def by_template(pages: list[PageMarkup]) -> list[list[PageMarkup]]:
    """The pages that have much the same elements, such as a blog's posts and its lists; the most first."""
    groups: list[tuple[set[str], list[PageMarkup]]] = []
    for page in pages:
        own = set(element_paths(page))
        shares = [len(own & paths) / max(len(own | paths), 1) for paths, _ in groups]
        if shares and max(shares) >= _SAME_TEMPLATE:
            groups[shares.index(max(shares))][1].append(page)
        else:
            groups.append((own, [page]))
    return sorted((group for _, group in groups), key=len, reverse=True)


def search(
    wrapper: Wrapper, names: list[str], pages: list[PageMarkup], good: Readings, least: SlotEvidence
) -> Finding:
    labels = {label for profile in wrapper.profiles.values() for label in profile.labels if label}
    values = (value for profile in wrapper.profiles.values() for value in profile.values)
    template = set() if wrapper.rules.is_list else template_texts(pages, values)
    parsed_pages = [PageCells(page, labels, template) for page in pages]
    intact = {PageCells(page, labels, template): good[page] for page in list(good)[:MAX_INTACT_PAGES]}
    searches = {
        field.name: FieldSearch(field, parsed_pages)
        for field in _lost_fields(wrapper, names, parsed_pages, intact)
    }
    best = {name: candidate for name in names if (candidate := searches[name].best(least))}
    matches: dict[str, Matches] = {}
    score, rows = 0.0, None
    # The surest field goes first. Its place is then taken, and in a list it shows the rows.
    for name in sorted(names, key=lambda name: _certainty(best.get(name), wrapper.rules.fields[name])):
        field = wrapper.rules.fields[name]
        candidate = searches[name].best(least, list(matches.values()), None if field.heading else rows)
        if candidate:
            matches[name] = searches[name].matches(candidate, parsed_pages)
            score += candidate.score
            if wrapper.rules.is_list and not (rows or field.many or field.heading):
                rows = Rows(matches[name])
    if rows:
        _add_featured_rows(wrapper, matches, parsed_pages)
    return Finding({name: matches[name] for name in names if name in matches}, score)


def _certainty(candidate: SlotCandidate | None, field: FieldRules) -> tuple[bool, bool, float]:
    """Lower is surer."""
    return not candidate, field.many or field.optional, -candidate.score if candidate else 0


def _lost_fields(
    wrapper: Wrapper, names: list[str], pages: list[PageCells], intact: dict[PageCells, Extraction]
) -> list[LostField]:
    # An index or a side box shows a marked page's values too, so they tell it only if its address is gone.
    has_addresses = bool(intact) or any(parsed.page.url in wrapper.example_urls for parsed in pages)
    examples = {
        parsed: example
        for parsed in pages
        if (example := wrapper.recognise(parsed.page))
        and (example.url == parsed.page.url or not has_addresses)
    }
    fields = []
    for name in names:
        rules = wrapper.rules.fields[name]
        first = next((r for each in rules.ensembles for r in each if isinstance(r, Landmarks)), None)
        lost = LostField(
            name,
            wrapper.profiles[name],
            rules.many,
            rules.address,
            (first and first.attribute) or "",
            wrapper.rules.is_list,
            known={parsed: each.values[name] for parsed, each in examples.items() if each.values.get(name)},
            intact={parsed: sorted(field_texts(read.records, name)) for parsed, read in intact.items()},
        )
        fields.append(lost)
    return fields


def _add_featured_rows(wrapper: Wrapper, matches: dict[str, Matches], pages: list[PageCells]) -> None:
    fields = wrapper.rules.fields
    known = {name: wrapper.profiles[name].values for name in matches if not fields[name].many}
    for parsed in pages:
        columns = {name: matches[name].get(parsed.page, []) for name in known if not fields[name].heading}
        for name, spans in featured_row(parsed, columns, known).items():
            matches[name][parsed.page] = spans + columns[name]
