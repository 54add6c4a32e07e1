"""What is known of a field besides its rules, and whether a value agrees with it."""

import re
from collections.abc import Iterable, Sequence
from itertools import product, starmap

from pydantic import BaseModel

from tucuxi_scrapy.wrappers.elements import are_near, element_paths, path_of
from tucuxi_scrapy.wrappers.examples import texts_of
from tucuxi_scrapy.wrappers.formats import SinceFormat2, SinceFormat3
from tucuxi_scrapy.wrappers.labels import (
    common_labels,
    context,
    frequent_labels,
    label_key,
    resembles,
    texts_after,
)
from tucuxi_scrapy.wrappers.locating import is_whole, locate
from tucuxi_scrapy.wrappers.page import PageMarkup, Span
from tucuxi_scrapy.wrappers.patterns import MANY_VALUES, NUMBER, WORD, Patterns, shape_of
from tucuxi_scrapy.wrappers.rules import VoteResult

MAX_KNOWN_VALUES = 200
MAX_OCCURRENCES = 30  # of one value, that are looked at
POOR_FIT, GOOD_FIT = 0.15, 0.5  # fits to the patterns
DISPUTED, AGREED = 0.5, 0.8  # agreements of the rules
CAPTION_TAGS = ("<th ", "<th>", "<dt", "<label", "<h3", "<h4", "<h5")
_YEAR = re.compile(r"\b[12]\d{3}\b")
_UNSET_DATE = re.compile(r"(?<![\w+:.,])000[01](?!\d)")  # the year that programs print for no date

Occurrence = tuple[PageMarkup, Span]


class FieldProfile(BaseModel):
    """A field's patterns, its known values, and the labels and headings before it."""

    patterns: Patterns = Patterns()
    labels: list[str] = []  # directly before the value; an empty one if it may also have none
    headings: list[str] = []  # a little before the label
    other_headings: list[str] = []  # before the label where it means something else
    other_labels: list[str] = []  # before the places where the page repeats the value
    twins: list[str] = []  # labels of places that the marks did not tell apart, such as a price and a total
    is_subject: bool = False  # the value says what its page is about
    is_lost: bool = False  # its rules were not repaired after a redesign
    paths: SinceFormat2[list[str]] = []  # the elements round its values
    values: list[str] = []
    constants: SinceFormat3[list[str]] = []  # that a crawl read on every page, where the values had varied

    def with_values(self, values: Iterable[str]) -> "FieldProfile":
        known = list(dict.fromkeys([*self.values, *values]))
        if len(known) > MAX_KNOWN_VALUES:  # the marked values, the extremes and the newest stay
            known = list(
                dict.fromkeys(
                    [*known[:20], min(known, key=len), max(known, key=len), *known[22 - MAX_KNOWN_VALUES :]]
                )
            )
        return self.model_copy(update={"values": known, "patterns": Patterns.learn(known)})

    def with_places(self, occurrences: Sequence[Occurrence], *, is_moved: bool = False) -> "FieldProfile":
        """Adds the labels and headings that these occurrences of correct values share."""
        if not occurrences:
            return self
        contexts = [context(page, span.start) for page, span in occurrences]
        labels = frequent_labels([texts[:1] for texts in contexts], 0.6)
        if len(occurrences) == 1:  # nothing shows what is constant, so only what looks like a label counts
            labels = [label for label in labels if label in captions(occurrences[0][0])]
        is_list = len(dict(occurrences)) < len(occurrences)  # there, the label is expected to recur
        is_always = all(
            any(resembles(text, label) for text in texts[:1] for label in labels) for texts in contexts
        )
        if (self.labels and not labels) if is_moved else (labels and not is_always and not is_list):
            labels = [*labels, ""]
        headings = frequent_labels([texts[1:] for texts in contexts], 0.8)[:1] if labels else []
        repeats = [
            (page, locate(page, page.value(span))[:MAX_OCCURRENCES]) for page, span in occurrences[:10]
        ]
        others = common_labels(repeats)
        elsewhere = [
            context_of_other_uses(page, span, labels) for page, span in occurrences if labels and not is_list
        ]
        foreign = frequent_labels(elsewhere, 0.5)
        own = (path for page, spans in repeats for path in _sole_paths(page, spans))
        paths = dict.fromkeys([*self.paths, *own, *starmap(path_of, occurrences)])
        learned = {
            "is_lost": False,
            "paths": list(paths)[-MAX_OCCURRENCES:],
            "other_headings": list(dict.fromkeys([*self.other_headings, *foreign]))[-2 * MAX_OCCURRENCES :],
            "labels": list(dict.fromkeys([*self.labels, *labels])),
            "headings": list(dict.fromkeys([*self.headings, *headings])),
            "other_labels": self.other_labels or (others if len(occurrences) > 2 else []),
            "is_subject": self.is_subject or all(is_subject(page, spans) for page, spans in repeats),
        }
        return self.model_copy(update=learned)

    def with_ambiguous_labels(self, places: Sequence[tuple[PageMarkup, list[Span]]]) -> "FieldProfile":
        """Records in `twins` the labels of the places that the rules read, if there are several."""
        if self.is_subject or not places:
            return self
        twins = [*filter(captions(places[0][0]).__contains__, common_labels(places))]
        return self.model_copy(update={"twins": twins}) if len(twins) > 1 else self

    def has_label(self, page: PageMarkup, span: Span) -> bool:
        """Whether the label stands before the span, and is not the same label in another section."""
        nearest, *farther = (context(page, span.start) if self.labels else []) or [""]
        is_there = bool(nearest) and any(resembles(nearest, label) for label in self.labels if label)
        return is_there and not self.is_elsewhere(farther)

    def is_in_place(self, page: PageMarkup, span: Span) -> bool:
        return not self.paths or path_of(page, span) in self.paths

    def is_near_place(self, page: PageMarkup, span: Span) -> bool:
        path = path_of(page, span)
        return not self.paths or any(are_near(path, known) for known in self.paths)

    def is_unset_date(self, text: str) -> bool:
        return bool(_UNSET_DATE.search(text)) and self._lacks_year(text)

    def _lacks_year(self, text: str) -> bool:
        return bool(self.values) and not _YEAR.search(text) and all(map(_YEAR.search, self.values))

    def runs_on(self, text: str) -> bool:
        """Whether words follow the one form that all known values have, if it has several numbers."""
        if not self.patterns.digits[0] or len(self.values) < 2:
            return False
        form, shape = shape_of(self.values[0]), shape_of(text)
        if form.count(NUMBER) < 2 or shape[: len(form)] != form or WORD not in shape[len(form) :]:
            return False
        return all(shape_of(value) == form for value in self.values)

    def is_elsewhere(self, before_label: Sequence[str]) -> bool:
        texts = set(before_label)
        return texts.isdisjoint(self.headings) and not texts.isdisjoint(self.other_headings)

    def doubt(self, result: VoteResult, page: PageMarkup, has_label: bool) -> str | None:
        """Why a value cannot be trusted. Short of a gross mismatch, two checks must fail."""
        texts = texts_of(result.value)
        shown = quoted(texts[0])
        for text in texts:
            if mismatch := self.patterns.mismatch(text):
                return f"{quoted(text)} {mismatch}"
        if texts[0] in self.constants:
            return f"{shown} is on every page, unlike the known values"
        if self.is_unset_date(texts[0]):
            return f"{shown} is a date that was never set"
        if len(texts[0]) > 2 * self.patterns.length[1] and self._lacks_year(texts[0]):
            return f"{shown} is no date, unlike the known values"
        if result.unread:
            subject = "the list" if isinstance(result.value, list) else shown
            return f"{subject} may go on with {quoted(result.unread)}; mark this page"
        if alternative := self.alternative_value(result, page):
            return f"could be {shown} or {quoted(alternative)}; mark this page"
        # A label vouches for all of the text after it, but not for where a rule has cut that text.
        is_vouched_for = has_label and all(is_whole(page, span) for span in result.spans[:1])
        if not is_vouched_for and self.runs_on(texts[0]):
            return f"{shown} goes on where the known values end"
        if has_label:
            return self._doubt_of_label(result, page)
        if label_key(texts[0]) in filter(None, self.labels):
            return f"{shown} is the field's label"
        if self.is_lost and result.agreement < AGREED:
            return f"{shown} comes from rules that no longer fit the site"
        # What stands before a page's subject is seldom its label.
        lacks_label = bool(self.labels and all(self.labels) and result.spans) and not self.is_subject
        is_moved = not all(self.is_in_place(page, span) for span in result.spans[:1])
        if result.agreement >= AGREED and not (lacks_label or is_moved):
            return None
        fit, is_disputed = max(map(self.patterns.fit, texts)), result.agreement < DISPUTED
        if fit < POOR_FIT and (lacks_label or is_moved):
            return f"{shown} is unlike the known values, and not in their place"
        if lacks_label and ((is_disputed and fit < GOOD_FIT) or self._is_displaced(page, result.spans[0])):
            return f"{shown} does not follow the label {quoted(self.labels[0])}"
        if fit < POOR_FIT and (
            is_disputed or (self.patterns.count >= MANY_VALUES and result.agreement < AGREED)
        ):
            return f"{shown} is unlike the known values, and the rules disagree on it"
        return None

    def alternative_value(self, result: VoteResult, page: PageMarkup) -> str | None:
        """Another plausible value: one that nearly won the vote, or that follows a label in `twins`."""
        if result.rival and not overlaps(*(texts_of(each)[0] for each in (result.rival, result.value))):
            return texts_of(result.rival)[0]
        options = [texts_of(alternative) for alternative in result.alternatives[:1] if result.is_close]
        options += [texts_after(page, label) for label in self.twins]
        for texts in options:
            alike = [text for text in texts if self.patterns.fit(text) >= GOOD_FIT]
            if alike and not any(starmap(overlaps, product(alike, texts_of(result.value)))):
                return alike[0]
        return None

    def _doubt_of_label(self, result: VoteResult, page: PageMarkup) -> str | None:
        """A label that pages use more than once confirms an unusual value only under its own heading."""
        if self.is_subject or not (self.other_headings and self.headings and result.spans):
            return None
        text = texts_of(result.value)[0]
        if self.patterns.fit(text) >= GOOD_FIT or any(
            heading in self.headings for heading in context(page, result.spans[0].start)
        ):
            return None
        return f"{quoted(text)} is unlike the known values, and not under {quoted(self.headings[0])}"

    def has_label_anywhere(self, page: PageMarkup) -> bool:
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
        return self.has_label_anywhere(page) and not captions(page).isdisjoint(self.labels)


def _sole_paths(page: PageMarkup, spans: list[Span]) -> list[str]:
    """Those that no other element of the page has."""
    counts = element_paths(page)
    return [path for span in spans if is_whole(page, span) and counts[path := path_of(page, span)] == 1]


def overlaps(one: str, other: str) -> bool:
    """Whether one text is the other, but for words before or after it."""
    shorter, longer = sorted(map(label_key, (one, other)), key=len)
    return f" {shorter} " in f" {longer} "


def context_of_other_uses(page: PageMarkup, span: Span, labels: list[str]) -> list[str]:
    """The texts before the other occurrences of a value's label."""
    own = context(page, span.start)
    places = [node.span.start for node in page.nodes if label_key(node.text.partition(":")[0]) in labels]
    nearest = max((place for place in places if place <= span.start), default=None)
    others = [place for place in places if place != nearest][:MAX_OCCURRENCES]
    return [text for place in others for text in context(page, place)[:3] if text not in own]


def captions(page: PageMarkup) -> set[str]:
    """The texts that a page marks up or punctuates as labels."""
    labels = set()
    previous = ""
    for node in page.nodes:
        if ":" in node.text:
            labels.add(label_key(node.text.partition(":")[0] or previous))
        elif any(tag.startswith(CAPTION_TAGS) for tag in node.path[-2:]):
            labels.add(label_key(node.text))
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
