"""Marks that fit several places, as where two columns agree in the marked rows."""

from tucuxi_scrapy.wrappers.elements import path_of
from tucuxi_scrapy.wrappers.labels import context, label_key
from tucuxi_scrapy.wrappers.learn.ensembles import MarkedPlaces
from tucuxi_scrapy.wrappers.locating import is_whole
from tucuxi_scrapy.wrappers.page import PageMarkup, Span
from tucuxi_scrapy.wrappers.verification import is_subject

MAX_PLACES = 4


def readings_of(name: str, marks: list[MarkedPlaces]) -> list[list[MarkedPlaces]]:
    """The marks narrowed to each place that all of them fit, or to the column that the field is named after.

    Empty if they fit only one, or if the value is what its page is about, which any page repeats.
    """
    filled = [mark for mark in marks if mark.places]
    wholes = [_whole_texts(mark) for mark in filled]
    count = min(map(len, wholes), default=0)
    if not 1 < count <= MAX_PLACES or any(
        _is_repeated_subject(*pair) for pair in zip(filled, wholes, strict=True)
    ):
        return []
    # A record in which the value also stands elsewhere by chance does not tell which place is which.
    clear = {mark.extent: spans for mark, spans in zip(filled, wholes, strict=True) if len(spans) == count}
    readings = [
        [
            MarkedPlaces(
                extent, {value: [clear[extent][n]] for value in places} if extent in clear else places
            )
            for extent, places in marks
        ]
        for n in range(count)
    ]
    extent, spans = next(iter(clear.items()))
    named = [
        n for n, span in enumerate(spans) if label_key(name.replace("_", " ")) in _names_at(extent.page, span)
    ]
    return [readings[named[0]]] if len(named) == 1 and extent.start else readings


def _whole_texts(mark: MarkedPlaces) -> list[Span]:
    page = mark.extent.page
    spans = [span for spans in mark.places.values() for span in spans]
    texts = (span for span in spans if is_whole(page, span) and not page.is_in_tag(span))
    return sorted(span for span in texts if "<" not in page.markup[span.start : span.end])


def _is_repeated_subject(mark: MarkedPlaces, spans: list[Span]) -> bool:
    return mark.extent.start == 0 and is_subject(mark.extent.page, spans)


def _names_at(page: PageMarkup, span: Span) -> list[str]:
    """The column's heading or the label, and the class of the value's own element."""
    own_class = path_of(page, span).rpartition(" ")[2].partition(".")[2]
    return [*context(page, span.start)[:1], label_key(own_class.replace("_", " "))]
