"""Repairs a wrapper: finds broken fields again, learns new rules, and keeps those that prove right."""

from collections.abc import Iterator
from typing import NamedTuple

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.wrappers.cells import PageCells
from tucuxi_scrapy.wrappers.examples import Record
from tucuxi_scrapy.wrappers.induction import LocatedRecords, induce_located
from tucuxi_scrapy.wrappers.page import PageMarkup, Span
from tucuxi_scrapy.wrappers.relocating import FieldSearch, LostField
from tucuxi_scrapy.wrappers.rules import ExtractionRules
from tucuxi_scrapy.wrappers.verification import quoted, texts_of
from tucuxi_scrapy.wrappers.wrapper import NOT_FOUND, Extraction, Wrapper

MAX_SEARCHED_PAGES = 40
FIRST_MARKS, ROUNDS = 5, 4  # pages that rules are learned from; then those that they get wrong are added
MIN_REPRODUCED = 0.8  # the share of the matches that new rules must reproduce

Matches = dict[PageMarkup, list[Span]]  # of one field; no spans says that the page has none
Row = dict[str, list[Span]]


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
    extractions = {page: wrapper.read_any_page(page) for page in pages}
    good = {
        page: extraction
        for page, extraction in extractions.items()
        if extraction.is_of_page_type and not extraction.needs_repair
    }
    failed = _pages_to_search(wrapper, {page: extractions[page] for page in pages if page not in good})
    if not failed:
        return Repair(wrapper, [], [])
    before = {page: extractions[page] for page in failed}
    failing = {name: [page for page in failed if _fails(before[page], name)] for name in wrapper.fields}
    broken = [name for name in failing if len(failing[name]) > len(failed) / 2]
    is_redesign = (
        len(broken) > len(failing) / 2
        or sum(not r.is_of_page_type for r in before.values()) > len(before) / 2
    )
    # After a change to the site, fields that raised no doubt may be wrong too.
    has_changed = is_redesign or (bool(broken) and len(failed) > len(good))
    names = [name for name in failing if failing[name] or has_changed or wrapper.rules.is_list]
    # Beside lists that still read well, one that only looks like them is more likely of another kind.
    by_patterns_alone = is_redesign and not (wrapper.rules.is_list and good)
    matches = dict(_search(wrapper, names, failed, by_patterns_alone))
    repaired, changed = wrapper, []
    if wrapper.rules.is_list:
        if matches and (is_redesign or not good) and (relearned := _with_new_list(wrapper, matches, good)):
            repaired, changed = relearned, list(matches)
    else:
        for name in matches:
            if relearned := _with_new_field(repaired, name, matches[name], before, good):
                repaired, changed = relearned, [*changed, name]
    if changed and is_redesign and not wrapper.rules.is_list:
        repaired = _with_new_design(repaired, matches)
    changes = [_change(name, matches[name]) for name in changed]
    lost = [name for name in broken if name not in changed and _is_lost(name, before, len(good), is_redesign)]
    return Repair(repaired, changes, _requests_to_mark(repaired, lost, failed))


def _requests_to_mark(repaired: Wrapper, lost: list[str], pages: list[PageMarkup]) -> list[RepairNote]:
    """A field may have failed only because its page was not recognised, which the repair has fixed."""
    extractions = {page.url: repaired.read_any_page(page) for page in pages} if lost else {}
    failing = {name: [url for url in extractions if _fails(extractions[url], name)] for name in lost}
    return [
        RepairNote(f"{name} cannot be read for sure; mark it", urls[0])
        for name, urls in failing.items()
        if len(urls) > len(pages) / 2
    ]


def _pages_to_search(wrapper: Wrapper, extractions: dict[PageMarkup, Extraction]) -> list[PageMarkup]:
    """The pages worth searching, examples first. Those far less like the old design are left out."""
    similarity = {page: wrapper.kind.similarity(page) for page in extractions}
    least = max(similarity.values(), default=0) / 2
    pages = [
        p
        for p, extraction in extractions.items()
        if extraction.is_of_page_type or (similarity[p] >= least and wrapper.may_be_redesigned(p))
    ]
    return sorted(pages, key=lambda page: page.url not in wrapper.example_urls)[:MAX_SEARCHED_PAGES]


def _fails(extraction: Extraction, name: str) -> bool:
    return not extraction.is_of_page_type or any(name in doubts for doubts in extraction.doubts)


def _is_lost(name: str, failed: dict[PageMarkup, Extraction], good: int, is_redesign: bool) -> bool:
    """A field that a few pages merely lack needs no mark, nor do a few strange pages among good ones."""
    doubted = sum(
        any(d.get(name, NOT_FOUND) != NOT_FOUND for d in r.doubts)
        for r in failed.values()
        if r.is_of_page_type
    )
    return len(failed) > good or doubted > max(2, good / 4) or (is_redesign and len(failed) > 5)


def _search(
    wrapper: Wrapper, names: list[str], pages: list[PageMarkup], by_patterns_alone: bool
) -> Iterator[tuple[str, Matches]]:
    labels = {label for profile in wrapper.profiles.values() for label in profile.labels if label}
    parsed_pages = [PageCells(page, labels) for page in pages]
    examples = {parsed: example for parsed in parsed_pages if (example := wrapper.recognise(parsed.page))}
    for name in names:
        known = {
            parsed: example.values[name] for parsed, example in examples.items() if example.values.get(name)
        }
        field = wrapper.rules.fields[name]
        search = FieldSearch(
            LostField(name, wrapper.profiles[name], field.many, field.address, wrapper.rules.is_list, known),
            parsed_pages,
        )
        if candidate := search.best(by_patterns_alone):
            yield name, search.matches(candidate, parsed_pages)


def _with_new_field(
    wrapper: Wrapper,
    name: str,
    matches: Matches,
    failed: dict[PageMarkup, Extraction],
    good: dict[PageMarkup, Extraction],
) -> Wrapper | None:
    def gain(candidate: Wrapper) -> int:
        """Pages that read as they should, less those that read something else."""
        values = {page: _texts(candidate.read_any_page(page).records[:1], name) for page in wanted}
        return sum(1 if values[page] == wanted[page] else -bool(values[page]) for page in wanted)

    wanted = {page: {page.value(span) for span in spans} for page, spans in matches.items()}
    if all(
        not _fails(failed[page], name) and _texts(failed[page].records, name) == wanted[page]
        for page in matches
    ):
        return None
    rules = _relearn({page: [{name: spans}] for page, spans in matches.items()}, wrapper)
    if not rules:
        return None
    wanted |= {page: _texts(extraction.records, name) for page, extraction in list(good.items())[:15]}
    options = [wrapper.rules.with_field(name, rules, beside=beside) for beside in (False, True)]
    if good:
        options.append(rules.with_field(name, wrapper.rules, beside=True))  # the old rules first
    candidates = [_with_rules(wrapper, option, {name: matches}) for option in options]
    best = max([wrapper, *candidates], key=gain)
    return None if best is wrapper else best


def _texts(records: list[Record], name: str) -> set[str]:
    return {text for record in records for text in texts_of(record[name])}


def _with_new_list(
    wrapper: Wrapper, matches: dict[str, Matches], good: dict[PageMarkup, Extraction]
) -> Wrapper | None:
    pages = dict.fromkeys(page for found in matches.values() for page, spans in found.items() if spans)
    rows = {
        page: _rows({name: found.get(page, []) for name, found in matches.items()}, wrapper) for page in pages
    }
    rules = _relearn({page: found for page, found in rows.items() if found}, wrapper)
    if not rules or not rules.is_list:
        return None
    # A field that was not found stays, without rules: those of the old list would read anything.
    blank = {
        n: f.model_copy(update={"ensembles": [], "optional": True}) for n, f in wrapper.rules.fields.items()
    }
    rules = ExtractionRules(listing=rules.listing, fields=blank | rules.fields)
    new = _with_new_design(_with_rules(wrapper, rules, matches), matches)
    return _beside_old_list(new, wrapper, good) if good else new


def _beside_old_list(new: Wrapper, old: Wrapper, good: dict[PageMarkup, Extraction]) -> Wrapper | None:
    """Both designs are read, if the new one has every field and the old pages read as they did."""
    both = new.model_copy(update={"rules": new.rules.model_copy(update={"former": old.rules})})
    is_whole = not any(profile.is_lost for profile in new.profiles.values())
    return both if is_whole and all(both.read_any_page(page) == good[page] for page in good) else None


def _rows(columns: Row, wrapper: Wrapper) -> list[Row]:
    """Cells in the page's order, cut into records wherever the order of the fields starts again."""
    fields = wrapper.rules.fields
    cells = sorted((span, name) for name, spans in columns.items() for span in spans)
    order = list(dict.fromkeys(name for _, name in cells))
    rows: list[Row] = []
    headings: Row = {}
    last = len(order)
    for span, name in cells:
        if fields[name].heading and len(columns[name]) < max(map(len, columns.values())):
            headings[name], last = [span], len(order)
            continue
        rank = order.index(name)
        if rank < last or (rank == last and not fields[name].many):
            rows.append({name: [] for name in columns} | headings)
        rows[-1][name].append(span)
        last = rank
    return rows


def _relearn(matches: dict[PageMarkup, list[Row]], wrapper: Wrapper) -> ExtractionRules | None:
    """Rules that reproduce the matches, on pages that they were not learned from too."""
    many = [name for name, is_many in wrapper.fields.items() if is_many]
    filled = [page for page, rows in matches.items() if any(any(row.values()) for row in rows)]
    marked = filled[:: len(filled) // FIRST_MARKS + 1]

    def attempt(pages: list[PageMarkup]) -> tuple[ExtractionRules | None, dict[PageMarkup, float]]:
        try:
            marks = [LocatedRecords(page, matches[page][:2] + matches[page][2:][-1:]) for page in pages]
            rules = induce_located(marks, many)
        except InputError:
            return None, dict.fromkeys(matches, 0.0)
        return rules, {page: _reproduced_share(rules, page, rows) for page, rows in matches.items()}

    if not marked:
        return None
    best, shares = attempt(marked)
    untried = [page for page in dict.fromkeys([*filled, *matches]) if page not in marked]
    for _ in range(ROUNDS):
        if not (misread := next((page for page in untried if shares[page] < 0.9), None)):
            break
        untried.remove(misread)
        rules, new_shares = attempt([*marked, misread])
        if sum(new_shares.values()) > sum(shares.values()):
            best, shares, marked = rules, new_shares, [*marked, misread]
    return best if sum(shares.values()) >= MIN_REPRODUCED * len(shares) else None


def _reproduced_share(rules: ExtractionRules, page: PageMarkup, rows: list[Row]) -> float:
    wanted = {tuple(frozenset(map(page.value, spans)) for spans in row.values()) for row in rows}
    read = {tuple(frozenset(texts_of(row[name].value)) for name in rows[0]) for row in rules.extract(page)}
    return len(wanted & read) / len(wanted | read)


def _with_rules(wrapper: Wrapper, rules: ExtractionRules, matches: dict[str, Matches]) -> Wrapper:
    """With these rules for the fields that were found, and with their new labels."""
    fields, profiles = wrapper.rules.fields | rules.fields, dict(wrapper.profiles)
    for name, found in matches.items():
        is_optional = fields[name].optional or wrapper.rules.fields[name].optional
        fields[name] = fields[name].model_copy(update={"optional": is_optional})
        places = [
            (page, span) for page, spans in found.items() for span in spans[: 4 if rules.is_list else 1]
        ]
        profiles[name] = profiles[name].with_places(places[:10], is_moved=True)
    return wrapper.model_copy(
        update={"rules": ExtractionRules(listing=rules.listing, fields=fields), "profiles": profiles}
    )


def _with_new_design(wrapper: Wrapper, matches: dict[str, Matches]) -> Wrapper:
    """Adds the new design to the page type, and distrusts the rules of the fields that were not found."""
    pages = dict.fromkeys(page for found in matches.values() for page in found)
    places = [
        (page, [span for found in matches.values() for span in found.get(page, [])[:1]]) for page in pages
    ]
    places.sort(key=lambda place: -len(place[1]))
    kind = wrapper.kind.with_design(places[: min(len(places) // 2 + 1, 8)])
    profiles = {n: p.model_copy(update={"is_lost": n not in matches}) for n, p in wrapper.profiles.items()}
    return wrapper.model_copy(update={"kind": kind, "profiles": profiles})


def _change(name: str, matches: Matches) -> RepairNote:
    found = [(page, spans[0]) for page, spans in matches.items() if spans]
    page, span = found[0]
    value = quoted(page.value(span))
    return RepairNote(
        f"{name} was found again on {len(found)} of the pages and has new rules: {value}", page.url
    )
