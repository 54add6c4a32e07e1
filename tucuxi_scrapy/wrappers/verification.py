"""What is known of a field besides its rules, and whether a value squares with it."""

from collections.abc import Iterable, Sequence
from itertools import product, starmap

from pydantic import BaseModel

from tucuxi_scrapy.wrappers.examples import Value
from tucuxi_scrapy.wrappers.labels import common_labels, context, resembles, shared, texts_after, wording
from tucuxi_scrapy.wrappers.locating import locate
from tucuxi_scrapy.wrappers.page import PageMarkup, Span
from tucuxi_scrapy.wrappers.patterns import PLENTY, Patterns
from tucuxi_scrapy.wrappers.rules import VoteResult

KEPT = 200  # known values of a field
REPEATS = 30  # places of one value that are looked at
UNLIKE, ALIKE = 0.15, 0.5  # fits to the patterns
DISPUTED, AGREED = 0.5, 0.8  # agreements of the rules
CAPTION_TAGS = ("<th ", "<th>", "<dt", "<label", "<h3", "<h4", "<h5")

Sighting = tuple[PageMarkup, Span]


def texts_of(value: Value) -> list[str]:
    return [value] if isinstance(value, str) else value or []


class FieldProfile(BaseModel):
    """A field's patterns, its known values, and the wording round it."""

    patterns: Patterns = Patterns()
    labels: list[str] = []  # directly before the value; an empty one if it may also have none
    headings: list[str] = []  # a little before the label
    other_headings: list[str] = []  # before the label where it means something else
    other_labels: list[str] = []  # before the places where the page repeats the value
    twins: list[str] = []  # labels of places that the marks did not tell apart, such as a price and a total
    is_subject: bool = False  # the value says what its page is about
    is_lost: bool = False  # a redesign has left its rules behind
    values: list[str] = []

    def with_values(self, values: Iterable[str]) -> "FieldProfile":
        known = list(dict.fromkeys([*self.values, *values]))
        if len(known) > KEPT:  # the marked values, the extremes and the newest stay
            known = list(
                dict.fromkeys([*known[:20], min(known, key=len), max(known, key=len), *known[22 - KEPT :]])
            )
        return self.model_copy(update={"values": known, "patterns": Patterns.learn(known)})

    def with_places(self, sightings: Sequence[Sighting], *, is_moved: bool = False) -> "FieldProfile":
        """Adds the wording that the places of right values have in common."""
        if not sightings:
            return self
        contexts = [context(page, span.start) for page, span in sightings]
        labels = shared([texts[:1] for texts in contexts], 0.6)
        if len(sightings) == 1:  # nothing shows what is constant, so only what looks like a label counts
            labels = [label for label in labels if label in captions(sightings[0][0])]
        if is_moved and self.labels and not labels:
            labels = [""]
        headings = shared([texts[1:] for texts in contexts], 0.8)[:1] if labels else []
        repeats = [(page, locate(page, page.value(span))[:REPEATS]) for page, span in sightings[:10]]
        others = common_labels(repeats)
        is_list = len(dict(sightings)) < len(sightings)  # whose other records have the label by right
        elsewhere = [namesakes(page, span, labels) for page, span in sightings if labels and not is_list]
        foreign = shared(elsewhere, 0.5)
        learned = {
            "is_lost": False,
            "other_headings": list(dict.fromkeys([*self.other_headings, *foreign]))[-2 * REPEATS :],
            "labels": list(dict.fromkeys([*self.labels, *labels])),
            "headings": list(dict.fromkeys([*self.headings, *headings])),
            "other_labels": self.other_labels or (others if len(sightings) > 2 else []),
            "is_subject": self.is_subject or all(is_subject(page, spans) for page, spans in repeats),
        }
        return self.model_copy(update=learned)

    def with_twins(self, places: Sequence[tuple[PageMarkup, list[Span]]]) -> "FieldProfile":
        """Given where its rules read on each marked page. A subject is repeated under any label."""
        if self.is_subject or not places:
            return self
        twins = [*filter(captions(places[0][0]).__contains__, common_labels(places))]
        return self.model_copy(update={"twins": twins}) if len(twins) > 1 else self

    def has_label(self, page: PageMarkup, span: Span) -> bool:
        """Whether the label stands before the span, and is not its namesake from another section."""
        nearest, *farther = (context(page, span.start) if self.labels else []) or [""]
        is_there = bool(nearest) and any(resembles(nearest, label) for label in self.labels if label)
        return is_there and not self.is_elsewhere(farther)

    def is_elsewhere(self, before_label: Sequence[str]) -> bool:
        texts = set(before_label)
        return texts.isdisjoint(self.headings) and not texts.isdisjoint(self.other_headings)

    def doubt(self, found: VoteResult, page: PageMarkup, has_label: bool) -> str | None:
        """Why a value cannot be trusted. Short of a gross mismatch, it takes two signs."""
        texts = texts_of(found.value)
        shown = quoted(texts[0])
        for text in texts:
            if mismatch := self.patterns.mismatch(text):
                return f"{quoted(text)} {mismatch}"
        if rival := self.other_reading(found, page):
            return f"could be {shown} or {quoted(rival)}; mark this page"
        if has_label:
            return self._doubt_of_label(found, page)
        if wording(texts[0]) in filter(None, self.labels):
            return f"{shown} is the field's label"
        if self.is_lost and found.agreement < AGREED:
            return f"{shown} comes from rules that no longer fit the site"
        # What stands before a page's subject is seldom its label.
        lacks_label = bool(self.labels and all(self.labels) and found.spans) and not self.is_subject
        if found.agreement >= AGREED and not lacks_label:
            return None
        fit, is_disputed = max(map(self.patterns.fit, texts)), found.agreement < DISPUTED
        if lacks_label and ((is_disputed and fit < ALIKE) or self._is_displaced(page, found.spans[0])):
            return f"{shown} does not follow the label {quoted(self.labels[0])}"
        if fit < UNLIKE and (is_disputed or (self.patterns.count >= PLENTY and found.agreement < AGREED)):
            return f"{shown} is unlike the known values, and the rules disagree on it"
        return None

    def other_reading(self, found: VoteResult, page: PageMarkup) -> str | None:
        """What nearly as many rules read, or what follows a twin label, which outlasts a repair."""
        readings = [texts_of(rival) for rival in found.rivals[:1] if found.is_close]
        readings += [texts_after(page, label) for label in self.twins]
        for texts in readings:
            alike = [text for text in texts if self.patterns.fit(text) >= ALIKE]
            if alike and not any(starmap(overlaps, product(alike, texts_of(found.value)))):
                return alike[0]
        return None

    def _doubt_of_label(self, found: VoteResult, page: PageMarkup) -> str | None:
        """A label that pages use more than once vouches for an odd value only under its own heading."""
        if self.is_subject or not (self.other_headings and self.headings and found.spans):
            return None
        text = texts_of(found.value)[0]
        if self.patterns.fit(text) >= ALIKE or any(
            heading in self.headings for heading in context(page, found.spans[0].start)
        ):
            return None
        return f"{quoted(text)} is unlike the known values, and not under {quoted(self.headings[0])}"

    def is_announced(self, page: PageMarkup) -> bool:
        """Whether the page has the field's label, as a text of its own or before a colon."""
        markup = page.markup.lower() if self.labels else ""
        return any(
            f">{gap}{label}{end}" in markup
            for label in self.labels
            if label
            for gap in ("", " ")
            for end in ":<"
        )

    def _is_displaced(self, page: PageMarkup, span: Span) -> bool:
        """Whether the label that a value lacks stands at another place, or the value in another section."""
        if self.is_elsewhere(context(page, span.start)[1:]):
            return True
        return self.is_announced(page) and not captions(page).isdisjoint(self.labels)


def overlaps(one: str, other: str) -> bool:
    """Whether one text is the other, but for words before or after it."""
    shorter, longer = sorted(map(wording, (one, other)), key=len)
    return f" {shorter} " in f" {longer} "


def namesakes(page: PageMarkup, span: Span, labels: list[str]) -> list[str]:
    """The wordings before the other places of a value's label."""
    own = context(page, span.start)
    places = [node.span.start for node in page.nodes if wording(node.text.partition(":")[0]) in labels]
    nearest = max((place for place in places if place <= span.start), default=None)
    others = [place for place in places if place != nearest][:REPEATS]
    return [text for place in others for text in context(page, place)[:3] if text not in own]


def captions(page: PageMarkup) -> set[str]:
    """The wordings that a page sets as labels."""
    labels = set()
    previous = ""
    for node in page.nodes:
        if ":" in node.text:
            labels.add(wording(node.text.partition(":")[0] or previous))
        elif any(tag.startswith(CAPTION_TAGS) for tag in node.path[-2:]):
            labels.add(wording(node.text))
        previous = node.text
    return labels


def is_subject(page: PageMarkup, spans: list[Span]) -> bool:
    """Whether a value with these places is in the title or main heading, or all over the page."""
    markup = page.markup
    return len(spans) > 7 or any(
        markup.rfind(f"<{tag}", 0, span.start) > markup.rfind(f"</{tag}>", 0, span.start)
        for span in spans
        for tag in ("title", "h1")
    )


def quoted(text: str) -> str:
    return f'"{text}"' if len(text) <= 60 else f'"{text[:60]}…"'
