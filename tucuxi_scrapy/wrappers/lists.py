"""Learns how a list is cut into records, and where it begins and ends."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from tucuxi_scrapy.wrappers.ensembles import Places
from tucuxi_scrapy.wrappers.landmarks import Extent, Tokens
from tucuxi_scrapy.wrappers.locating import is_whole
from tucuxi_scrapy.wrappers.page import PIECE, TAG, PageMarkup, Span, names_of
from tucuxi_scrapy.wrappers.rules import ExtractionRules, ListRule
from tucuxi_scrapy.wrappers.tokens import TOKEN, bare, named

_REACH = 3000  # characters before a value in which its record may open
_MAX_TAGS = 40
_MAX_BOUNDS = 3


class MarkedList(NamedTuple):
    page: PageMarkup
    records: list[dict[str, Places]]


class ListCandidate(NamedTuple):
    listing: ListRule
    scopes: list[list[Extent]]  # of each page's marked records
    outside: set[str]  # fields with values that stand outside their records
    merit: tuple[float, ...]


def within(places: Places, scope: Extent) -> Places:
    return {
        value: [span for span in spans if scope.start <= span.start and span.end <= scope.end]
        for value, spans in places.items()
    }


def best_cutting(pages: list[MarkedList]) -> ListCandidate | None:
    """The openers that put each marked record in a stretch of its own, with most of its values."""
    pages_of_several = [marked for marked in pages if len(marked.records) > 1][:2]
    openers = dict.fromkeys(
        one for page, records in pages_of_several for one in _openers(page, records[1], records[0])
    )
    cuttings = [cutting for opener in openers if (cutting := _cutting((opener,), pages))]
    best = max(cuttings, key=lambda cutting: cutting.merit, default=None)
    if not best or best.merit[:3] < (0, 0, -1):
        # Where a separator stands only between records, the first needs an opener of its own.
        page, records = pages_of_several[0]
        firsts = [one for one in _openers(page, records[0], records[1]) if len(one) == 1][-8:]
        pairs = ((opener, first) for opener in openers if len(opener) == 1 for first in firsts)
        cuttings += filter(None, (_cutting(pair, pages) for pair in pairs))
    return max(cuttings, key=lambda cutting: cutting.merit, default=None)


def bounded(rules: ExtractionRules, cutting: ListCandidate) -> ListRule:
    """The listing with landmarks that shut out what looks like a record but lies beyond the marked ones."""
    heads, tails = [], []
    for scopes in cutting.scopes:
        first, last = scopes[0], scopes[-1]
        found = [scope for scope, _ in rules.records(first.page)]
        early = [scope.start for scope in found if scope.start < first.start]
        late = [scope.start for scope in found if scope.start > last.start]
        heads.append((first.page, 0, early[-1] + 1 if early else 0, first.start + 1, bool(early)))
        tails.append(
            (first.page, first.start, last.start + 1, (late or [len(first.page.markup)])[0], bool(late))
        )
    after, before = _bounds(heads, nearest_last=True), _bounds(tails, nearest_last=False)
    return ListRule(openers=cutting.listing.openers, after=after, before=before)


def _bounds(gaps: list[tuple[PageMarkup, int, int, int, bool]], nearest_last: bool) -> tuple[str, ...]:
    """Landmarks that, sought from an origin, are first met between two positions on every page."""
    needy = next((gap for gap in gaps if gap[-1]), None)
    if not needy:
        return ()
    page, _, low, high, _ = needy
    pieces = PIECE.findall(page.markup, page.markup.find("<", low), page.markup.find(">", high - 1) + 1)
    pieces = pieces[:-200:-1] if nearest_last else pieces[:200]
    tags = [piece for piece in pieces if piece[0] == "<"]
    options = [text for tag in tags for text in (tag, bare(tag)[:-1] + " ") if text == bare(text)]
    options += [tag for tag in tags if names_of(tag) and len(gaps) > 1]
    # On one page, a text may be a record's own; before the list, it has no record to belong to.
    options += [piece for piece in pieces if piece[0] != "<" and (len(gaps) > 1 or nearest_last)]
    options += [
        "".join(pair) for pair in pairwise(pieces) if all(map(TAG.fullmatch, pair)) and pair[0][1] == "/"
    ]
    fitting = (
        text
        for text in dict.fromkeys(options)
        if all(low <= page.markup.find(text, origin) < high for page, origin, low, high, _ in gaps)
    )
    return tuple(fitting)[:_MAX_BOUNDS]


def _openers(page: PageMarkup, record: dict[str, Places], neighbour: dict[str, Places]) -> Iterator[Tokens]:
    """Tags before a record's most telling value, alone and with those that follow; then punctuation."""
    markup = page.markup
    own = [places for name, places in record.items() if places and places != neighbour.get(name)]
    options = [spans for places in own or record.values() for spans in places.values() if spans]
    for span in min(options, key=lambda spans: (len(spans), spans[0].start - spans[0].end), default=[])[:4]:
        end = markup.find(">", span.start) + 1 if page.is_address(span) else span.start
        tokens = TOKEN.findall(markup, max(markup.rfind("<", 0, max(end - _REACH, 0)), 0), end)
        yield from ((token,) for token in tokens[-4:] if len(token) == 1 and not token.isalnum())
        tags = [token for token in tokens if token[0] == "<"][-_MAX_TAGS:]
        for index, tag in enumerate(tags):
            yield (named(tag),)
            yield from (tuple(map(bare, tags[index : index + length])) for length in (1, 2, 3))


def _cutting(openers: tuple[Tokens, ...], pages: list[MarkedList]) -> ListCandidate | None:
    listing = ListRule(openers=openers)
    chosen, outside, lead_ins = [], set(), []
    apart = loose = 0
    cuts = [listing.cut(page) for page, _ in pages]
    for (page, records), scopes in zip(pages, cuts, strict=True):
        numbers = _assigned(scopes, records)
        if not numbers:
            return None
        apart += len(numbers) > 1 and numbers[1] - numbers[0] > 1
        chosen.append([scopes[number] for number in numbers])
        for scope, record in zip(chosen[-1], records, strict=True):
            inside = {name: within(places, scope) for name, places in record.items()}
            outside |= {name for name, places in inside.items() if not all(places.values())}
            options = [spans for places in inside.values() for spans in places.values() if spans]
            wholes = [[span for span in spans if is_whole(page, span)] for spans in options]
            loose += wholes.count([])
            first = min((whole or spans)[0] for whole, spans in zip(wholes, options, strict=True))
            lead_ins.append(tuple(TAG.findall(page.markup, scope.start + 1, first.start)))
    opener = openers[0]
    merit = (
        -len(outside),
        -apart,
        -len({len(tags) for tags in lead_ins}),
        -loose,
        -len(openers),
        -len(opener),
        _likeness(cuts, chosen),
        opener[0][0] == "<" and opener[0][1] != "/",
        min(map(len, lead_ins)),  # the outermost element
        " " in opener[0],
    )
    return ListCandidate(listing, chosen, outside, merit)


def _likeness(cuts: list[list[Extent]], chosen: list[list[Extent]]) -> int:
    """How many stretches among the marked records have the tags that those share."""

    def tags(scope: Extent) -> set[tuple[str, str]]:
        return set(TAG.findall(scope.page.markup, scope.start, scope.end))

    shared = set.intersection(*(tags(scope) for scopes in chosen for scope in scopes))
    return sum(
        marked[0].start <= scope.start <= marked[-1].start and shared <= tags(scope)
        for scopes, marked in zip(cuts, chosen, strict=True)
        for scope in scopes
    )


def _assigned(scopes: list[Extent], records: list[dict[str, Places]]) -> list[int] | None:
    """For each record, in order, the stretch that holds most of its values."""
    starts = [scope.start for scope in scopes]

    def holder(span: Span) -> int:
        number = bisect_right(starts, span.start) - 1
        return number if number >= 0 and span.end <= scopes[number].end else -1

    # What the first two records share may be a heading, which lies in another record's stretch.
    shared = {name for second in records[1:2] for name in second if second[name] == records[0].get(name)}
    tallies = []
    for record in records:
        tally: dict[int, float] = defaultdict(float)
        for name, places in record.items():
            for spans in places.values():
                held = {holder(span): 1.0 for span in spans}
                held |= {holder(span): 1.1 for span in spans if scopes and is_whole(scopes[0].page, span)}
                for number, score in held.items():
                    tally[number] += score / 2 if name in shared else score
        tallies.append(tally)
    numbers = [-1]
    for tally, following in pairwise([*tallies, {}]):
        scores = {
            number: score + (following.get(number + 1, 0) / 4 if len(numbers) == 1 else 0)
            for number, score in sorted(tally.items())
            if number > numbers[-1]
        }
        if not scores:
            return None
        numbers.append(max(scores, key=scores.__getitem__))
    return numbers[1:]
