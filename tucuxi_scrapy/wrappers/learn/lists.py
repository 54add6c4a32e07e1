"""Learns how a list is cut into records. An *opener* is the tokens with which a record begins."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from tucuxi_scrapy.wrappers.landmarks import Extent, Tokens
from tucuxi_scrapy.wrappers.learn.ensembles import Places
from tucuxi_scrapy.wrappers.locating import is_whole
from tucuxi_scrapy.wrappers.page import TAG, PageMarkup, Span
from tucuxi_scrapy.wrappers.rules import ListRule
from tucuxi_scrapy.wrappers.tokens import TOKEN, bare, named

# Where openers are sought.
_MAX_OCCURRENCES = 4  # of the value from which the search starts
_MAX_DISTANCE = 3000  # characters before that value
_MAX_TAGS = 40
_MAX_PUNCTUATION_DISTANCE = 4  # tokens before that value
_MAX_FIRST_OPENERS = 8  # that are tried for the first record alone
# How a marked record is matched with a segment of the page. Each of its values there scores 1, but:
_WHOLE_TEXT_SCORE = 1.1  # if it has an element to itself
_SHARED_VALUE_FACTOR = 0.5  # if the first two records share it, as it may be a heading outside them
_NEXT_RECORD_FACTOR = 0.25  # the first record adds this much of the second's score in the next segment


class MarkedList(NamedTuple):
    page: PageMarkup
    records: list[dict[str, Places]]


class CandidateRank(NamedTuple):
    """Compared field by field. Lower is better, so the counts of good things are negated."""

    fields_outside: int  # fields with values outside their records
    pages_with_gaps: int  # pages whose first two records are not in consecutive segments
    layouts: int  # different numbers of tags between an opener and the record's first value
    partial_values: int  # values that are only part of a text
    openers: int
    opener_tokens: int
    minus_similar_segments: int
    is_not_opening_tag: bool
    minus_leading_tags: int  # prefers the outermost element
    lacks_attribute: bool

    @property
    def is_regular(self) -> bool:
        return not self.fields_outside and not self.pages_with_gaps and self.layouts <= 1


class ListCandidate(NamedTuple):
    listing: ListRule
    extents: list[list[Extent]]  # of each page's marked records
    outside: set[str]  # fields with values that stand outside their records
    rank: CandidateRank


def within(places: Places, extent: Extent) -> Places:
    return {
        value: [span for span in spans if extent.start <= span.start and span.end <= extent.end]
        for value, spans in places.items()
    }


def list_candidates(pages: list[MarkedList]) -> list[ListCandidate]:
    """The openers that put each marked record in a segment of its own, the best first."""
    pages_of_several = [marked for marked in pages if len(marked.records) > 1][:2]
    openers = dict.fromkeys(
        one for page, records in pages_of_several for one in _openers(page, records[1], records[0])
    )
    candidates = [candidate for opener in openers if (candidate := _candidate((opener,), pages))]
    best = min(candidates, key=lambda candidate: candidate.rank, default=None)
    if not best or not best.rank.is_regular:
        # Where a separator stands only between records, the first needs an opener of its own.
        page, records = pages_of_several[0]
        firsts = [one for one in _openers(page, records[0], records[1]) if len(one) == 1][
            -_MAX_FIRST_OPENERS:
        ]
        pairs = ((opener, first) for opener in openers if len(opener) == 1 for first in firsts)
        candidates += filter(None, (_candidate(pair, pages) for pair in pairs))
    return sorted(candidates, key=lambda candidate: candidate.rank)


def row_candidate(candidates: list[ListCandidate], names: set[str]) -> ListCandidate | None:
    """One that cuts the best one's segments into rows, and leaves some fields over them as headings.

    Where each marked record has a heading of its own, whole groups fit the marks as well as their rows do.
    """
    best = candidates[0]
    finer = (
        candidate
        for candidate in candidates
        if best.outside < candidate.outside < names
        and not candidate.rank.pages_with_gaps
        and candidate.rank.minus_similar_segments < best.rank.minus_similar_segments
    )
    return next(finer, None)


def _openers(page: PageMarkup, record: dict[str, Places], neighbour: dict[str, Places]) -> Iterator[Tokens]:
    """Possible openers: the punctuation, tags and runs of tags before the record's rarest value."""
    markup = page.markup
    own = [places for name, places in record.items() if places and places != neighbour.get(name)]
    options = [spans for places in own or record.values() for spans in places.values() if spans]
    rarest = min(options, key=lambda spans: (len(spans), spans[0].start - spans[0].end), default=[])
    for span in rarest[:_MAX_OCCURRENCES]:
        end = markup.find(">", span.start) + 1 if page.is_in_tag(span) else span.start
        tokens = TOKEN.findall(markup, max(markup.rfind("<", 0, max(end - _MAX_DISTANCE, 0)), 0), end)
        yield from (
            (token,)
            for token in tokens[-_MAX_PUNCTUATION_DISTANCE:]
            if len(token) == 1 and not token.isalnum()
        )
        tags = [token for token in tokens if token[0] == "<"][-_MAX_TAGS:]
        for index, tag in enumerate(tags):
            yield (named(tag),)
            yield from (tuple(map(bare, tags[index : index + length])) for length in (1, 2, 3))


def _candidate(openers: tuple[Tokens, ...], pages: list[MarkedList]) -> ListCandidate | None:
    """None if the openers do not give each marked record a segment of its own."""
    listing = ListRule(openers=openers)
    segments = [listing.cut(page) for page, _ in pages]
    chosen, outside, leading_tags = [], set(), []
    pages_with_gaps = partial_values = 0
    for (page, records), extents in zip(pages, segments, strict=True):
        numbers = _assign_records(extents, records)
        if not numbers:
            return None
        pages_with_gaps += len(numbers) > 1 and numbers[1] - numbers[0] > 1
        chosen.append([extents[number] for number in numbers])
        for extent, record in zip(chosen[-1], records, strict=True):
            inside = {name: within(places, extent) for name, places in record.items()}
            outside |= {name for name, places in inside.items() if not all(places.values())}
            values = [
                _best_span(page, spans) for places in inside.values() for spans in places.values() if spans
            ]
            partial_values += sum(not is_whole(page, span) for span in values)
            leading_tags.append(len(TAG.findall(page.markup, extent.start + 1, min(values).start)))
    first_token = openers[0][0]
    rank = CandidateRank(
        fields_outside=len(outside),
        pages_with_gaps=pages_with_gaps,
        layouts=len(set(leading_tags)),
        partial_values=partial_values,
        openers=len(openers),
        opener_tokens=len(openers[0]),
        minus_similar_segments=-_count_similar(segments, chosen),
        is_not_opening_tag=first_token[0] != "<" or first_token[1] == "/",
        minus_leading_tags=-min(leading_tags),
        lacks_attribute=" " not in first_token,
    )
    return ListCandidate(listing, chosen, outside, rank)


def _best_span(page: PageMarkup, spans: list[Span]) -> Span:
    """The first occurrence that has an element to itself, or else the first."""
    return next((span for span in spans if is_whole(page, span)), spans[0])


def _count_similar(segments: list[list[Extent]], chosen: list[list[Extent]]) -> int:
    """How many segments, from the first marked record to the last, have the tags that all those share."""

    def tags(extent: Extent) -> set[tuple[str, str]]:
        return set(TAG.findall(extent.page.markup, extent.start, extent.end))

    shared = set.intersection(*(tags(extent) for extents in chosen for extent in extents))
    return sum(
        marked[0].start <= extent.start <= marked[-1].start and shared <= tags(extent)
        for extents, marked in zip(segments, chosen, strict=True)
        for extent in extents
    )


def _assign_records(extents: list[Extent], records: list[dict[str, Places]]) -> list[int] | None:
    """For each record, in order, the number of the segment that holds most of its values."""
    numbers = [-1]
    for own, following in pairwise([*_segment_scores(extents, records), {}]):
        is_first = len(numbers) == 1
        scores = {
            number: score + (_NEXT_RECORD_FACTOR * following.get(number + 1, 0) if is_first else 0)
            for number, score in sorted(own.items())
            if number > numbers[-1]
        }
        if not scores:
            return None
        numbers.append(max(scores, key=scores.__getitem__))
    return numbers[1:]


def _segment_scores(extents: list[Extent], records: list[dict[str, Places]]) -> Iterator[dict[int, float]]:
    """For each record, how well each segment matches it. Segment -1 stands for values outside them all."""
    starts = [extent.start for extent in extents]

    def segment_of(span: Span) -> int:
        number = bisect_right(starts, span.start) - 1
        return number if number >= 0 and span.end <= extents[number].end else -1

    shared = {name for second in records[1:2] for name in second if second[name] == records[0].get(name)}
    for record in records:
        scores: dict[int, float] = defaultdict(float)
        for name, places in record.items():
            for spans in places.values():
                wholes = (span for span in spans if extents and is_whole(extents[0].page, span))
                found = dict.fromkeys(map(segment_of, spans), 1.0)
                found |= dict.fromkeys(map(segment_of, wholes), _WHOLE_TEXT_SCORE)
                for number, score in found.items():
                    scores[number] += score * _SHARED_VALUE_FACTOR if name in shared else score
        yield scores
