"""Finds, for each marked value, the places on its page that the mark may mean."""

from collections.abc import Sequence
from itertools import islice, takewhile

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.wrappers.elements import ancestors, content_of, has_blocks, whole_of
from tucuxi_scrapy.wrappers.examples import Example, PlacedText, texts_of
from tucuxi_scrapy.wrappers.learn.ensembles import Places
from tucuxi_scrapy.wrappers.learn.lists import MarkedList
from tucuxi_scrapy.wrappers.linked_data import properties
from tucuxi_scrapy.wrappers.locating import is_whole, locate, locate_in_attributes, nearest_text, places_meant
from tucuxi_scrapy.wrappers.page import PageMarkup, Span
from tucuxi_scrapy.wrappers.views import PageView

_MAX_ENCLOSING = 4  # elements round a value of several paragraphs
_MAX_TRIED = 50  # occurrences of a record's rarest value


def marked_lists(examples: Sequence[tuple[Example, PageMarkup]], view: PageView) -> list[MarkedList]:
    """A field is sought in attributes too if some mark of it is no text of its own, and is one of those."""
    in_attributes = {
        name
        for example, page in examples
        for record in example.records
        for name, value in record.items()
        for text in texts_of(value)
        if _is_only_in_attributes(page, text)
    }
    pages = [
        MarkedList(
            view.of(page),
            [
                {
                    name: _places(page, view, example, name, texts_of(record[name]), name in in_attributes)
                    for name in record
                }
                for record in example.records
            ],
        )
        for example, page in examples
    ]
    _add_enclosing_elements(pages)
    return pages


def by_value(page: PageMarkup, spans: list[Span]) -> Places:
    places: Places = {}
    for span in spans:
        places.setdefault(page.value(span), []).append(span)
    return places


def in_page_order(marked: MarkedList) -> MarkedList:
    return MarkedList(marked.page, sorted(marked.records, key=_position))


def _position(record: dict[str, Places]) -> int:
    """Of that occurrence of its rarest value to which its other values stand nearest."""
    values = [spans for places in record.values() for spans in places.values() if spans]
    starts = [span.start for span in min(values, key=len, default=[])[:_MAX_TRIED]]
    return min(
        starts, key=lambda at: sum(min(abs(s.start - at) for s in spans) for spans in values), default=0
    )


def _is_only_in_attributes(page: PageMarkup, text: str) -> bool:
    spans = locate(page, text)
    if any(is_whole(page, span) for span in spans):
        return False
    found = locate_in_attributes(page, text)
    return bool(found) and not spans


def _places(
    served: PageMarkup, view: PageView, example: Example, name: str, texts: list[str], in_attributes: bool
) -> Places:
    page, places = view.of(served), Places()
    where = example.place or example.url
    for text in filter(str.strip, texts):
        spans = locate(page, text) + (locate_in_attributes(page, text) if in_attributes else [])
        if isinstance(text, PlacedText):
            meant = places_meant(served, text)
            if not meant:
                raise InputError(
                    f'{where}: "{text}" is not {text.occurrence} times on its page; mark it again.'
                )
            spans = [page.moved(span) for span in meant]
        if spans:
            # Occurrences may differ in spacing. Those spelled exactly like the mark are preferred.
            spellings = by_value(page, spans)
            spelling = str(text) if text in spellings else next(iter(spellings))
            places[spelling] = spellings[spelling]
        elif any(text in values for values in properties(page).values()):
            places[text] = []
        elif locate(served, text):
            raise InputError(f'{where}: the {name} "{text}" is in a block that is left out; unmark one.')
        else:
            nearest = nearest_text(page, text)
            hint = f'the nearest text is "{nearest}"' if nearest else "it has no text"
            raise InputError(
                f'{where}: the {name} "{text}" is not on its page ({hint}); '
                "copy the value as the page has it."
            )
    return places


def _add_enclosing_elements(pages: list[MarkedList]) -> None:
    """Where a field runs over paragraphs, its rules must start outside them, even if a page has only one."""
    marks = [(page, *field) for page, records in pages for record in records for field in record.items()]
    long = {
        name
        for page, name, places in marks
        for spans in places.values()
        if spans and has_blocks(page, spans[0])
    }
    for page, name, places in marks:
        for value, spans in places.items() if name in long else ():
            enclosing = [outer for span in spans for outer in _enclosing(page, span, value)]
            spans[:] = dict.fromkeys([*reversed(enclosing), *spans])


def _enclosing(page: PageMarkup, span: Span, value: str) -> list[Span]:
    openers = islice(ancestors(page, span.start), _MAX_ENCLOSING)
    outer = (each(page, opener) for opener in openers for each in (content_of, whole_of))
    holding = (each for each in outer if each.end >= span.end)
    return list(takewhile(lambda each: page.value(each) == value, holding))
