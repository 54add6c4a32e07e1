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

SEARCHED = 40  # troubled pages
FIRST_MARKS, ROUNDS = 5, 4  # pages that rules are learned from; then those that they get wrong are added
PROVEN = 0.8  # the share of the finds that new rules must read back

Finds = dict[PageMarkup, list[Span]]  # of one field; no spans says that the page has none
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
    """Pages that read well may be among the troubled ones: they must read the same afterwards."""
    readings = {page: wrapper.verified(page) for page in pages}
    good = {page: reading for page, reading in readings.items() if reading.is_kind and not reading.troubled}
    troubled = _of_the_kind(wrapper, {page: readings[page] for page in pages if page not in good})
    if not troubled:
        return Repair(wrapper, [], [])
    before = {page: readings[page] for page in troubled}
    failing = {name: [page for page in troubled if _fails(before[page], name)] for name in wrapper.fields}
    broken = [name for name in failing if len(failing[name]) > len(troubled) / 2]
    is_redesign = (
        len(broken) > len(failing) / 2 or sum(not r.is_kind for r in before.values()) > len(before) / 2
    )
    has_changed = is_redesign or (
        bool(broken) and len(troubled) > len(good)
    )  # then others may be wrong unnoticed
    names = [name for name in failing if failing[name] or has_changed or wrapper.rules.is_list]
    # Beside lists that still read well, one that only looks like them is more likely of another kind.
    by_patterns_alone = is_redesign and not (wrapper.rules.is_list and good)
    finds = dict(_search(wrapper, names, troubled, by_patterns_alone))
    repaired, changed = wrapper, []
    if wrapper.rules.is_list:
        if finds and (is_redesign or not good) and (relearned := _with_new_list(wrapper, finds, good)):
            repaired, changed = relearned, list(finds)
    else:
        for name in finds:
            if relearned := _with_new_field(repaired, name, finds[name], before, good):
                repaired, changed = relearned, [*changed, name]
    if changed and is_redesign and not wrapper.rules.is_list:
        repaired = _with_new_design(repaired, finds)
    changes = [_change(name, finds[name]) for name in changed]
    lost = [name for name in broken if name not in changed and _is_lost(name, before, len(good), is_redesign)]
    return Repair(repaired, changes, _asks(repaired, lost, troubled))


def _asks(repaired: Wrapper, lost: list[str], pages: list[PageMarkup]) -> list[RepairNote]:
    """A field may have failed only because its page was not recognised, which the repair has mended."""
    readings = {page.url: repaired.verified(page) for page in pages} if lost else {}
    failing = {name: [url for url in readings if _fails(readings[url], name)] for name in lost}
    return [
        RepairNote(f"{name} cannot be read for sure; mark it", urls[0])
        for name, urls in failing.items()
        if len(urls) > len(pages) / 2
    ]


def _of_the_kind(wrapper: Wrapper, readings: dict[PageMarkup, Extraction]) -> list[PageMarkup]:
    """The pages worth searching, examples first. None has far less of the old wording than the others."""
    kinship = {page: wrapper.kind.kinship(page) for page in readings}
    least = max(kinship.values(), default=0) / 2
    pages = [
        p
        for p, reading in readings.items()
        if reading.is_kind or (kinship[p] >= least and wrapper.may_be_kind(p))
    ]
    return sorted(pages, key=lambda page: page.url not in wrapper.example_urls)[:SEARCHED]


def _fails(reading: Extraction, name: str) -> bool:
    return not reading.is_kind or any(name in doubts for doubts in reading.doubts)


def _is_lost(name: str, troubled: dict[PageMarkup, Extraction], good: int, is_redesign: bool) -> bool:
    """A field that a few pages merely lack needs no mark, nor do a few strange pages among good ones."""
    doubted = sum(
        any(d.get(name, NOT_FOUND) != NOT_FOUND for d in r.doubts) for r in troubled.values() if r.is_kind
    )
    return len(troubled) > good or doubted > max(2, good / 4) or (is_redesign and len(troubled) > 5)


def _search(
    wrapper: Wrapper, names: list[str], pages: list[PageMarkup], by_patterns_alone: bool
) -> Iterator[tuple[str, Finds]]:
    labels = {label for profile in wrapper.profiles.values() for label in profile.labels if label}
    sheets = [PageCells(page, labels) for page in pages]
    examples = {sheet: example for sheet in sheets if (example := wrapper.recognise(sheet.page))}
    for name in names:
        known = {
            sheet: example.values[name] for sheet, example in examples.items() if example.values.get(name)
        }
        field = wrapper.rules.fields[name]
        search = FieldSearch(
            LostField(name, wrapper.profiles[name], field.many, field.address, wrapper.rules.is_list, known),
            sheets,
        )
        if guess := search.best(by_patterns_alone):
            yield name, search.finds(guess, sheets)


def _with_new_field(
    wrapper: Wrapper,
    name: str,
    finds: Finds,
    troubled: dict[PageMarkup, Extraction],
    good: dict[PageMarkup, Extraction],
) -> Wrapper | None:
    def gain(candidate: Wrapper) -> int:
        """Pages that read as they should, less those that read something else."""
        values = {page: _texts(candidate.verified(page).records[:1], name) for page in wanted}
        return sum(1 if values[page] == wanted[page] else -bool(values[page]) for page in wanted)

    wanted = {page: {page.value(span) for span in spans} for page, spans in finds.items()}
    if all(
        not _fails(troubled[page], name) and _texts(troubled[page].records, name) == wanted[page]
        for page in finds
    ):
        return None
    rules = _relearn({page: [{name: spans}] for page, spans in finds.items()}, wrapper)
    if not rules:
        return None
    wanted |= {page: _texts(reading.records, name) for page, reading in list(good.items())[:15]}
    options = [wrapper.rules.with_field(name, rules, beside=beside) for beside in (False, True)]
    if good:
        options.append(rules.with_field(name, wrapper.rules, beside=True))  # the old rules first
    candidates = [_with_rules(wrapper, option, {name: finds}) for option in options]
    best = max([wrapper, *candidates], key=gain)
    return None if best is wrapper else best


def _texts(records: list[Record], name: str) -> set[str]:
    return {text for record in records for text in texts_of(record[name])}


def _with_new_list(
    wrapper: Wrapper, finds: dict[str, Finds], good: dict[PageMarkup, Extraction]
) -> Wrapper | None:
    pages = dict.fromkeys(page for found in finds.values() for page, spans in found.items() if spans)
    rows = {
        page: _rows({name: found.get(page, []) for name, found in finds.items()}, wrapper) for page in pages
    }
    rules = _relearn({page: found for page, found in rows.items() if found}, wrapper)
    if not rules or not rules.is_list:
        return None
    # A field that was not found stays, without rules: those of the old list would read anything.
    blank = {
        n: f.model_copy(update={"ensembles": [], "optional": True}) for n, f in wrapper.rules.fields.items()
    }
    rules = ExtractionRules(listing=rules.listing, fields=blank | rules.fields)
    new = _with_new_design(_with_rules(wrapper, rules, finds), finds)
    return _beside_old_list(new, wrapper, good) if good else new


def _beside_old_list(new: Wrapper, old: Wrapper, good: dict[PageMarkup, Extraction]) -> Wrapper | None:
    """Both designs are read, if the new one has every field and the old pages read as they did."""
    both = new.model_copy(update={"rules": new.rules.model_copy(update={"former": old.rules})})
    is_whole = not any(profile.is_lost for profile in new.profiles.values())
    return both if is_whole and all(both.verified(page) == good[page] for page in good) else None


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


def _relearn(finds: dict[PageMarkup, list[Row]], wrapper: Wrapper) -> ExtractionRules | None:
    """Rules that read the finds back, on pages that they were not learned from too."""
    many = [name for name, is_many in wrapper.fields.items() if is_many]
    filled = [page for page, rows in finds.items() if any(any(row.values()) for row in rows)]
    marked = filled[:: len(filled) // FIRST_MARKS + 1]

    def attempt(pages: list[PageMarkup]) -> tuple[ExtractionRules | None, dict[PageMarkup, float]]:
        try:
            marks = [LocatedRecords(page, finds[page][:2] + finds[page][2:][-1:]) for page in pages]
            rules = induce_located(marks, many)
        except InputError:
            return None, dict.fromkeys(finds, 0.0)
        return rules, {page: _read_back(rules, page, rows) for page, rows in finds.items()}

    if not marked:
        return None
    best, shares = attempt(marked)
    untried = [page for page in dict.fromkeys([*filled, *finds]) if page not in marked]
    for _ in range(ROUNDS):
        if not (misread := next((page for page in untried if shares[page] < 0.9), None)):
            break
        untried.remove(misread)
        rules, new_shares = attempt([*marked, misread])
        if sum(new_shares.values()) > sum(shares.values()):
            best, shares, marked = rules, new_shares, [*marked, misread]
    return best if sum(shares.values()) >= PROVEN * len(shares) else None


def _read_back(rules: ExtractionRules, page: PageMarkup, rows: list[Row]) -> float:
    wanted = {tuple(frozenset(map(page.value, spans)) for spans in row.values()) for row in rows}
    read = {tuple(frozenset(texts_of(row[name].value)) for name in rows[0]) for row in rules.extract(page)}
    return len(wanted & read) / len(wanted | read)


def _with_rules(wrapper: Wrapper, rules: ExtractionRules, finds: dict[str, Finds]) -> Wrapper:
    """With these rules for the fields that were found, and with the wording round them."""
    fields, profiles = wrapper.rules.fields | rules.fields, dict(wrapper.profiles)
    for name, found in finds.items():
        is_optional = fields[name].optional or wrapper.rules.fields[name].optional
        fields[name] = fields[name].model_copy(update={"optional": is_optional})
        places = [
            (page, span) for page, spans in found.items() for span in spans[: 4 if rules.is_list else 1]
        ]
        profiles[name] = profiles[name].with_places(places[:10], is_moved=True)
    return wrapper.model_copy(
        update={"rules": ExtractionRules(listing=rules.listing, fields=fields), "profiles": profiles}
    )


def _with_new_design(wrapper: Wrapper, finds: dict[str, Finds]) -> Wrapper:
    """Takes the new design for its kind, and distrusts the rules of the fields that were not found."""
    pages = dict.fromkeys(page for found in finds.values() for page in found)
    places = [
        (page, [span for found in finds.values() for span in found.get(page, [])[:1]]) for page in pages
    ]
    places.sort(key=lambda place: -len(place[1]))
    kind = wrapper.kind.with_design(places[: min(len(places) // 2 + 1, 8)])
    profiles = {n: p.model_copy(update={"is_lost": n not in finds}) for n, p in wrapper.profiles.items()}
    return wrapper.model_copy(update={"kind": kind, "profiles": profiles})


def _change(name: str, finds: Finds) -> RepairNote:
    found = [(page, spans[0]) for page, spans in finds.items() if spans]
    page, span = found[0]
    value = quoted(page.value(span))
    return RepairNote(
        f"{name} was found again on {len(found)} of the pages and has new rules: {value}", page.url
    )
