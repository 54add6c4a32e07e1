"""Learns a wrapper that reads back its own marks."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from html import unescape
from urllib.parse import unquote

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.wrappers.checks.columns import column_doubts
from tucuxi_scrapy.wrappers.examples import Example, Record, Value, texts_of
from tucuxi_scrapy.wrappers.landmarks import Extent, Landmarks
from tucuxi_scrapy.wrappers.learn.induction import induce
from tucuxi_scrapy.wrappers.learn.lists import MarkedList
from tucuxi_scrapy.wrappers.learn.mark_places import in_page_order, marked_lists
from tucuxi_scrapy.wrappers.locating import loosely, occurrences
from tucuxi_scrapy.wrappers.marks.completing import with_following_values
from tucuxi_scrapy.wrappers.marks.gaps import gaps_in, with_gaps_filled
from tucuxi_scrapy.wrappers.page import PageMarkup, Span
from tucuxi_scrapy.wrappers.page_types import OtherKind, PageType
from tucuxi_scrapy.wrappers.rules import ExtractionRules, FieldRules, VoteResult
from tucuxi_scrapy.wrappers.verification import FieldProfile, quoted
from tucuxi_scrapy.wrappers.views import PageView, blocks_under, image_edits
from tucuxi_scrapy.wrappers.wrapper import KNOWN_ROWS, KnownPage, Wrapper

_LEARNED_LABEL_ROWS = 4  # rows of a list from which labels are learned

_Row = dict[str, VoteResult]
_Marked = list[tuple[Example, PageMarkup]]


def learn(examples: list[Example]) -> Wrapper:
    """Raises InputError, naming a mark, if no wrapper gives them all."""
    records = [record for example in examples for record in example.records]
    many = {name for record in records for name in record if isinstance(record[name], list)}
    pages = [PageMarkup(example.url, example.html) for example in examples]
    marked = [(with_following_values(e, page, many), page) for e, page in zip(examples, pages, strict=True)]
    gaps = [list(gaps_in(*each)) for each in marked]
    if not (gapped := {gap.field for some in gaps for gap in some}):
        return _learned(marked, many)
    # Entries were left out on purpose if one rule tells them from the marked ones.
    with suppress(InputError):
        as_marked = _learned(marked, many)
        if all(len(as_marked.rules.fields[name].ensembles) == 1 for name in gapped):
            return as_marked
    for (example, _), some in zip(marked, gaps, strict=True):
        for gap in (gap for gap in some if gap.values is None):
            raise InputError(
                f"{example.place or example.url}: the {gap.field} needs every value marked; "
                f"mark the one in {quoted(gap.unmarked[0])}, and the others between the first and the last."
            )
    filled = [(with_gaps_filled(e, some), page) for (e, page), some in zip(marked, gaps, strict=True)]
    return _learned(filled, many)


def _learned(marked: _Marked, many: set[str]) -> Wrapper:
    records = [record for example, _ in marked for record in example.records]
    failures: list[list[str]] = []
    for view, lists in _attempts(marked):
        try:
            wrapper = _wrapper(marked, view, induce(lists, many))
        except InputError as error:
            failures.append([str(error)] * (len(records) + 1))
            continue
        if not (problems := [text for each in marked for text in misreadings(wrapper, *each)]):
            return wrapper
        failures.append(problems)
    raise InputError(min(failures, key=len)[0])


def with_empty_pages(wrapper: Wrapper, empty: list[Example], pages: Iterable[tuple[str, str]]) -> Wrapper:
    """A copy that gives no records on pages like the empty ones, which `pages` (URL and HTML) are not."""
    urls, wrapper = {example.url for example in empty}, wrapper.model_copy(deep=True)
    with_records = [wrapper.view.of(PageMarkup(url, html)) for url, html in pages if url not in urls]
    if not with_records:
        raise InputError("The crawl kept no other page with records; mark a record on one.")
    for example in empty:
        page = PageMarkup(example.url, example.html)
        other = OtherKind.learn(wrapper.view.of(page), with_records)
        for kind in (wrapper.kind, *(design.kind for design in wrapper.other_designs)):
            kind.others += [] if other in kind.others else [other]
        for problem in misreadings(wrapper, example, page):
            raise InputError(problem)
    return wrapper


def _attempts(marked: _Marked) -> Iterator[tuple[PageView, list[MarkedList]]]:
    """A list's tables are read as grids unless that fails, and its marks may be in any order."""
    for example, page in marked:
        for heading in example.without:
            if not any(blocks_under(other, heading) for _, other in marked):
                raise InputError(
                    f'{example.place or page.url}: no block is headed "{heading}"; copy it as it stands.'
                )
    plain = PageView(
        without=tuple(dict.fromkeys(text for example, _ in marked for text in example.without)),
        images=not any(_marks_a_placeholder(*each) for each in marked),
    )
    views = [plain]
    if any(len(example.records) > 1 for example, _ in marked):
        gridded = plain.model_copy(update={"grids": True})
        differ = any(gridded.of(page).markup != plain.of(page).markup for _, page in marked)
        views = [gridded, plain] if differ else [gridded]
    for view in views:
        yield view, (lists := marked_lists(marked, view))
        if (ordered := list(map(in_page_order, lists))) != lists:
            yield view, ordered


def _marks_a_placeholder(example: Example, page: PageMarkup) -> bool:
    """Whether a mark is of a `src` that loading the images would replace, which is then a real image."""
    if not (edits := list(image_edits(page.markup))):
        return False
    replaced, loaded = {page.value(edit.span) for edit in edits}, page.edited(edits)
    texts = (text for record in example.records for value in record.values() for text in texts_of(value))
    return any(
        page.absolute(text) in replaced or (not occurrences(loaded, text) and occurrences(page, text))
        for text in texts
    )


def _wrapper(marked: _Marked, view: PageView, rules: ExtractionRules) -> Wrapper:
    examples = [example for example, _ in marked if example.records]
    viewed = [view.of(page) for example, page in marked if example.records]
    pages = [(page, _trusted_rows(page, rules, examples)) for page in viewed]
    known = [_known_page(example, *page, rules) for example, page in zip(examples, pages, strict=True)]
    profiles = {name: _field_profile(name, known, pages, rules) for name in rules.fields}
    first_records = [
        (
            page,
            [
                span
                for row in rows[:1]
                for name in row
                for span in _places(page, rules.fields[name], row[name])
            ],
        )
        for page, rows in pages
    ]
    kind, with_records = PageType.learn(first_records), [page for page, _ in pages]
    kind.others = [
        OtherKind.learn(view.of(page), with_records) for example, page in marked if not example.records
    ]
    wrapper = Wrapper(view=view, rules=rules, profiles=profiles, kind=kind, examples=known)
    unread = map(wrapper.unread_blocks, viewed, (len(example.records) for example in examples))
    wrapper.kind.skipped = sorted({block.name for blocks in unread for block in blocks})
    return wrapper


def _places(page: PageMarkup, field: FieldRules, result: VoteResult) -> list[Span]:
    """A list counts as one place, as what its entries say besides their values is no phrase of the design."""
    entries = (entry for at in field.entries for entry in at.entries(Extent.whole(page)))
    read = sorted(entry for entry in entries if any(map(entry.holds, result.spans)))
    return [Span(read[0].start, read[-1].end)] if read and field.iterates else list(result.spans)


def _trusted_rows(page: PageMarkup, rules: ExtractionRules, examples: list[Example]) -> list[_Row]:
    """A list's unmarked values are checked against the marked ones, or a wrong one would vouch for itself."""
    rows = rules.extract(page)
    for name in rules.fields if rules.is_list else ():
        values = (text for each in examples for record in each.records for text in texts_of(record.get(name)))
        for number in column_doubts(FieldProfile().with_values(values), [row[name] for row in rows], page):
            rows[number][name] = VoteResult()
    return rows


def _known_page(example: Example, page: PageMarkup, rows: list[_Row], rules: ExtractionRules) -> KnownPage:
    extracted = [{name: result.value for name, result in row.items()} for row in rows[:KNOWN_ROWS]]
    records = extracted + example.records if rules.is_list else example.records
    values = {}
    for name, field in rules.fields.items():
        texts = [text for record in records for text in texts_of(record.get(name))]
        values[name] = list(dict.fromkeys(map(page.absolute, texts) if field.address else texts))
    return KnownPage(url=example.url, values=values)


def _field_profile(
    name: str, known: list[KnownPage], pages: list[tuple[PageMarkup, list[_Row]]], rules: ExtractionRules
) -> FieldProfile:
    values = (text for example in known for text in example.values[name])
    found = [
        (page, min(row[name].spans))
        for page, rows in pages
        for row in rows[:_LEARNED_LABEL_ROWS]
        if row[name].spans
    ]
    profile = FieldProfile().with_values(values).with_places(found)
    if rules.is_list:
        return profile
    places = [(page, spans) for page, _ in pages if (spans := rules.fields[name].places(Extent.whole(page)))]
    return profile.with_ambiguous_labels(places)


def misreadings(wrapper: Wrapper, example: Example, page: PageMarkup) -> Iterator[str]:
    """A sentence for each marked record that it does not give."""
    where, (records, doubts, *_) = example.place or example.url, wrapper.read(page)
    if records and not example.records:
        yield f"{where}: nothing tells this page from those that hold records; mark another of each kind."
    for marked in example.records:
        if not any(marked.values()):
            continue
        if not records:
            yield f"{where}: the rules find no record on this page; mark another page like it."
            return
        differences = [_differing(page, marked, record) for record in records]
        nearest = min(range(len(records)), key=lambda number: len(differences[number]))
        for name, doubt in doubts[nearest].items():
            if name in marked and not marked[name] and _is_memorised(wrapper, name):
                yield (
                    f"{where}: the marks disagree, as the {name} is marked as null in one record ({doubt}); "
                    "mark that value, or leave the field out of that record."
                )
        for name in differences[nearest][:1]:
            read = doubts[nearest].get(name) or _shown(records[nearest][name])
            yield (
                f"{where}: the {name} is marked as {_shown(marked[name])}, but the rules give: {read}; "
                "check that its marks mean the same place on every page, or mark another page like this."
            )


def _is_memorised(wrapper: Wrapper, name: str) -> bool:
    """Whether a list's field has rules for each marked record, which start from that record's own values."""
    ensembles = wrapper.rules.fields[name].ensembles
    values = {text for example in wrapper.examples for texts in example.values.values() for text in texts}
    anchors = [
        {unescape(rule.anchor).strip("<> ") for rule in rules if isinstance(rule, Landmarks)} & values
        for rules in ensembles
    ]
    return wrapper.rules.is_list and len(anchors) > 1 and all(anchors) and not set.intersection(*anchors)


def _differing(page: PageMarkup, marked: Record, read: Record) -> list[str]:
    def forms(value: Value) -> set[str]:
        return {loosely(unquote(page.absolute(text))) for text in texts_of(value)}

    def texts(value: Value) -> set[str]:
        return set(map(loosely, texts_of(value)))

    return [
        name
        for name, value in marked.items()
        if texts(value) != texts(read[name]) and forms(value) != forms(read[name])
    ]


def _shown(value: Value) -> str:
    return ", ".join(map(quoted, texts_of(value)[:5])) or "nothing"
