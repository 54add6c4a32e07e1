"""A wrapper: rules, and all that is needed to check their results and to find the fields again."""

import json
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import chain
from typing import NamedTuple, Self

from pydantic import BaseModel, ValidationError, model_validator

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.web.html.page import HtmlPage
from tucuxi_scrapy.wrappers.checks.blocks import Blocks, UnreadBlock
from tucuxi_scrapy.wrappers.checks.columns import column_doubts, other_column
from tucuxi_scrapy.wrappers.checks.kinds import REPEATS, KindCheck
from tucuxi_scrapy.wrappers.checks.outlines import values_at
from tucuxi_scrapy.wrappers.designs import SiteDesign, nearer_design, paths_of
from tucuxi_scrapy.wrappers.elements import element_paths, path_of
from tucuxi_scrapy.wrappers.examples import Record, texts_of
from tucuxi_scrapy.wrappers.formats import FORMAT, SinceFormat2, SinceFormat3
from tucuxi_scrapy.wrappers.labels import context, label_key
from tucuxi_scrapy.wrappers.locating import locate
from tucuxi_scrapy.wrappers.page import PageMarkup, Span
from tucuxi_scrapy.wrappers.page_types import PageType
from tucuxi_scrapy.wrappers.rules import ExtractionRules, VoteResult
from tucuxi_scrapy.wrappers.verification import (
    AGREED,
    DISPUTED,
    GOOD_FIT,
    POOR_FIT,
    FieldProfile,
    is_subject,
    quoted,
)
from tucuxi_scrapy.wrappers.views import PageView

KNOWN_ROWS = 20  # rows of a marked list whose values the wrapper remembers
NOT_FOUND = "not found"

_MAX_OTHER_DESIGNS = _MAX_CONSTANTS = 4
_CHECKED_LABEL_ROWS = 3  # rows of a list in which labels are looked for
_MIN_BLANK_AGREEMENT = 0.5  # with less, a blank beside the field's label is doubted
# A page is a marked one at another URL if it has over this share of the values that only that one had.
_RECOGNISED_SHARE = 0.55
_MIN_DISTINCTIVE_LENGTH = 4  # characters of such a value
_MIN_PHRASES_IF_REDESIGNED = 0.4  # of a design's phrases, that a page needs to be tried in a repair


_Row = dict[str, VoteResult]


class Extraction(NamedTuple):
    records: list[Record]  # a doubtful value is None
    doubts: list[dict[str, str]]  # for each record, why fields were withheld
    is_of_page_type: bool  # the page is of the type that the wrapper was learned from
    needs_repair: bool  # a repair may get more from the page
    seems_other: bool = False  # the rules fit the page, but it may be of another kind, so no repair uses it

    @property
    def is_blank(self) -> bool:
        """Whether it has a record, but neither a value nor a doubt."""
        return bool(self.records) and not any(self.doubts) and not any(any(r.values()) for r in self.records)


class KnownPage(BaseModel):
    url: str
    values: dict[str, list[str]]


class Wrapper(BaseModel):
    format: int = FORMAT
    view: SinceFormat2[PageView] = PageView()
    rules: ExtractionRules
    profiles: dict[str, FieldProfile]
    kind: PageType
    examples: list[KnownPage]
    paths: SinceFormat3[
        list[str]
    ] = []  # of the elements of the design that `rules` read, if there are others
    other_designs: SinceFormat3[list[SiteDesign]] = []

    @model_validator(mode="after")
    def _has_a_profile_for_each_field(self) -> Self:
        named = [names for each in self.other_designs for names in (each.profiles, each.rules.fields)]
        if not self.profiles or any(
            set(names) != set(self.profiles) for names in (self.rules.fields, *named)
        ):
            raise ValueError("its rules and its profiles name different fields")
        return self

    @classmethod
    def from_json(cls, text: str, name: str) -> Self:
        try:
            data = json.loads(text)
            if isinstance(data, dict) and isinstance(data.get("format"), int) and data["format"] > FORMAT:
                raise InputError(f"{name} is a wrapper of the later format {data['format']}; update Tucuxi.")
            return cls.model_validate(data)
        except ValidationError as error:
            first = error.errors()[0]
            cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}".removeprefix(": ")
        except (json.JSONDecodeError, RecursionError) as error:
            cause = str(error)
        raise InputError(f"{name} is damaged or no wrapper ({cause}); make one with `tucuxi learn`.")

    def to_json(self) -> str:
        has_paths = self.kind.paths or any(profile.paths for profile in self.profiles.values())
        has_constants = any(profile.constants for profile in self.profiles.values())
        added = self.paths, self.other_designs, self.kind.skipped, self.kind.outlines, self.view.images
        has_lists = any(field.as_one_list for field in self.rules.fields.values())
        version = (
            FORMAT if has_constants or has_lists or any(added) else 2 if has_paths else min(self.format, 2)
        )
        return self.model_copy(update={"format": version}).model_dump_json(indent=1) + "\n"

    @property
    def fields(self) -> dict[str, bool]:
        """Each field's name, and whether it holds many values."""
        return {name: field.many for name, field in self.rules.fields.items()}

    @property
    def example_urls(self) -> list[str]:
        return [example.url for example in self.examples]

    @property
    def urls_with_values(self) -> list[str]:
        return [example.url for example in self.examples if any(example.values.values())]

    def confidence(self) -> dict[str, float]:
        """The confidence in each field, divided among the places if the marks fit several."""
        return {
            name: field.sureness / max(len(self.profiles[name].twins), len(field.rivals), 1)
            for name, field in self.rules.fields.items()
        }

    def with_verified_values(self, records: Iterable[Record]) -> Self:
        """A copy whose patterns also cover the values of these verified records."""
        records = list(records)
        profiles = {
            name: profile.with_values(text for record in records for text in texts_of(record.get(name)))
            for name, profile in self.profiles.items()
        }
        return self.model_copy(update={"profiles": profiles})

    @property
    def design(self) -> SiteDesign:
        paths = self.paths or self.kind.paths
        return SiteDesign(paths=paths, rules=self.rules, profiles=self.profiles, kind=self.kind)

    def for_design_of(self, page: PageMarkup) -> Self:
        """The wrapper with the rules of the page's design in use, and the rest among `other_designs`."""
        if not self.other_designs or not (chosen := nearer_design(page, self.paths, self.other_designs)):
            return self
        others = [design for design in self.other_designs if design is not chosen]
        return self.model_copy(update=dict(chosen) | {"other_designs": [*others, self.design]})

    def with_constants(self, constants: Mapping[str, str]) -> Self:
        """A copy that doubts each of these fields' one value."""
        doubting = {
            name: profile.model_copy(
                update={"constants": [*profile.constants[-_MAX_CONSTANTS:], constants[name]]}
            )
            for name, profile in self.profiles.items()
            if name in constants
        }
        return self.model_copy(update={"profiles": self.profiles | doubting}) if doubting else self

    def with_former_design(self, former: SiteDesign, redesigned: list[PageMarkup]) -> Self:
        """Keeps the rules from before a repair, if the elements of the pages tell the two designs apart."""
        paths = paths_of(redesigned)
        if not former.paths or any(nearer_design(page, paths, [former]) for page in redesigned):
            return self
        others = [*self.other_designs, former][-_MAX_OTHER_DESIGNS:]
        return self.model_copy(update={"paths": paths, "other_designs": others})

    def read(self, page: PageMarkup) -> Extraction:
        extraction = self.read_any_page(page)
        if extraction.is_of_page_type or extraction.seems_other:
            return extraction
        if self._lacks_every_field(page, extraction):
            # Only other pages can show whether the site has changed, so a repair still gets this one.
            return extraction._replace(is_of_page_type=True, needs_repair=True)
        return Extraction([], [], is_of_page_type=False, needs_repair=self.may_be_redesigned(page))

    def read_any_page(self, page: PageMarkup) -> Extraction:
        """Like `read`, but it keeps what the rules find on a page of another type."""
        page = self.view.of(page)
        return self.for_design_of(page)._read(page)

    def _read(self, page: PageMarkup) -> Extraction:
        rows = self.rules.extract(page)
        blocks = self._blocks(page, rows)
        for name in self.profiles:
            for number in blocks.outside(name):
                rows[number][name] = VoteResult()
        labelled = {name for name in self.profiles if self._has_label(name, page, rows)}
        records: list[Record] = []
        doubts: list[dict[str, str]] = []
        in_column = {
            name: column_doubts(profile, [row[name] for row in rows], page) if self.rules.is_list else {}
            for name, profile in self.profiles.items()
        }
        for name, profile in self.profiles.items():
            in_column[name] |= blocks.doubts(name, profile)
        for number, row in enumerate(rows):
            reasons = {
                name: self._doubt(name, row, page, name in labelled) or in_column[name].get(number)
                for name in row
            }
            records.append({name: None if reasons[name] else result.value for name, result in row.items()})
            doubts.append({name: reason for name, reason in reasons.items() if reason})
        check = KindCheck(self.kind, self.rules, self.profiles, len(self.examples))
        # A list that may go on is withheld, but what was read of it still shows the page's type.
        lists = [name for name, field in self.rules.fields.items() if field.as_one_list]
        shown = [
            record | {name: row[name].value for name in lists if row[name].unread}
            for record, row in zip(records, rows, strict=True)
        ]
        is_of_type = check.accepts(page, rows, shown, labelled)
        if is_of_type and (signs := check.signs_of_other_kind(page, rows[0])):
            is_index = REPEATS in signs and len(signs) > 1 and self.kind.has_frame(page)
            reason = f"the page may be of another kind, as {' and '.join(signs)}; if not, mark it"
            records = [] if is_index else [dict.fromkeys(self.profiles)]
            doubts = [dict.fromkeys(record, reason) for record in records]
            return Extraction(records, doubts, is_of_page_type=False, needs_repair=False, seems_other=True)
        for block in reversed(blocks.unread(self.profiles)):
            if block.name not in self.kind.skipped:
                reason = f"{quoted(block.text)} is like the records, but was not read; mark this page"
                records.insert(block.before, dict.fromkeys(self.profiles))
                doubts.insert(block.before, dict.fromkeys(self.profiles, reason))
        return Extraction(records, doubts, is_of_type, any(doubts))

    def unread_blocks(self, page: PageMarkup, marked_rows: int) -> list[UnreadBlock]:
        """Those of a marked page that its marks pass over."""
        rows = self.rules.extract(page)
        unread = self._blocks(page, rows).unread(self.profiles)
        return [block for block in unread if block.before < marked_rows or len(rows) <= marked_rows]

    def _blocks(self, page: PageMarkup, rows: list[_Row]) -> Blocks:
        own = [name for name, field in self.rules.fields.items() if self.rules.is_list and not field.heading]
        return Blocks(page, [{name: min(row[name].spans) for name in own if row[name].spans} for row in rows])

    def shows_its_kind(self, page: PageMarkup) -> bool:
        """Whether a page that gave no records has a sign that an "About" page lacks."""
        labelled = (each for each in self.profiles.values() if not each.is_subject)
        return self.kind.has_address(page) or any(each.has_label_anywhere(page) for each in labelled)

    def may_be_redesigned(self, page: PageMarkup) -> bool:
        """Whether the page could be of the wrapper's page type, in a new design."""
        if self.kind.is_excluded(page):
            return False
        if self.kind.frame:
            return self.kind.has_address(page) or not self.kind.has_frame(page)
        is_alike = self.kind.has_address(page) or self.kind.similarity(page) >= _MIN_PHRASES_IF_REDESIGNED
        return is_alike or bool(self.recognise(page))

    def recognise(self, page: PageMarkup) -> KnownPage | None:
        """The marked page that this one is, judging by its URL or by its values."""
        if same := [example for example in self.examples if example.url == page.url]:
            return same[0]
        text = page.text(Span(0, len(page.markup))).casefold()
        matching = []
        for example in self.examples:
            values = self._distinctive_values(example)
            count = sum(value.casefold() in text for value in values)
            if count > 1 and count > _RECOGNISED_SHARE * len(values) and self._has_subject_of(page, example):
                matching.append(example)
        return matching[0] if len(matching) == 1 else None  # an index page matches several

    def _lacks_every_field(self, page: PageMarkup, extraction: Extraction) -> bool:
        """Whether the marks allow a page without values, and nothing on this one shows a change."""
        if self.rules.is_list or not all(field.optional for field in self.rules.fields.values()):
            return False
        if not extraction.is_blank or self.kind.is_excluded(page) or not self.kind.has_frame(page):
            return False
        if any(profile.has_label_anywhere(page) for profile in self.profiles.values()):
            return False
        if page.url in self.example_urls:
            return page.url not in self.urls_with_values
        return self.kind.has_address(page) or not self.kind.folder

    def _has_subject_of(self, page: PageMarkup, example: KnownPage) -> bool:
        subjects = [
            value
            for name, profile in self.profiles.items()
            if profile.is_subject
            for value in example.values[name][:1]
        ]
        return (
            not subjects
            or "<h1" not in page.markup
            or any(is_subject(page, locate(page, value)) for value in subjects)
        )

    def _distinctive_values(self, example: KnownPage) -> set[str]:
        own = {value for value in chain(*example.values.values()) if len(value) >= _MIN_DISTINCTIVE_LENGTH}
        return own.difference(*(chain(*other.values.values()) for other in self.examples if other != example))

    def _has_label(self, name: str, page: PageMarkup, rows: list[_Row]) -> bool:
        """Whether the field follows its label. In a list, only the first records are checked."""
        spans = (span for row in rows[:_CHECKED_LABEL_ROWS] for span in row[name].spans[:2])
        return any(self.profiles[name].has_label(page, span) for span in spans)

    def _doubt(self, name: str, row: _Row, page: PageMarkup, has_label: bool) -> str | None:
        profile, result = self.profiles[name], row[name]
        if result.value:
            is_vouched_for = has_label and profile.patterns.fit(texts_of(result.value)[0]) >= GOOD_FIT
            if not is_vouched_for and (other := other_column(name, row, self.profiles, page)):
                return f"{quoted(texts_of(result.value)[0])} is like the values of {other}"
            if misplacement := self._misplacement(name, row, page, has_label):
                return f"{quoted(texts_of(result.value)[0])} {misplacement}"
            return profile.doubt(result, page, has_label)
        if profile.is_lost:
            return f"{NOT_FOUND} since the site changed"
        if not self.rules.fields[name].optional:
            return "the rules disagree" if result.alternatives else NOT_FOUND
        if self.rules.is_list or not profile.values:
            return None
        taken = {text for other in row.values() for text in texts_of(other.value)}
        for text in map(page.value, values_at(page, profile.paths, self.rules.fields[name].address)):
            if text not in taken and profile.patterns.fit(text) >= GOOD_FIT:
                return f"{NOT_FOUND}, though {quoted(text)} stands in its place"
        if result.agreement >= _MIN_BLANK_AGREEMENT:
            return None
        if profile.has_label_anywhere(page):
            return f"{NOT_FOUND}, though its label is there"
        if result.alternatives and not result.agreement:
            return "the rules disagree"
        # A label would have shown the field wherever it went.
        if not any(profile.labels) and not self.kind.has_whole_frame(page):
            read = ((self.profiles[other], span) for other in row for span in row[other].spans[:1])
            if not all(each.is_near_place(page, span) for each, span in read):
                return f"{NOT_FOUND}, on a page where other values have moved"
        return None

    def _misplacement(self, name: str, row: _Row, page: PageMarkup, has_label: bool) -> str | None:
        """Where a page lacks a field, its rules may read the next one, or another product's."""
        profile, result = self.profiles[name], row[name]
        if self.rules.is_list or not result.spans:
            return None
        if profile.labels and all(profile.labels) and not profile.is_subject:
            others = {label for other in self.profiles.values() for label in other.labels}
            others.update(label_key(phrase) for design in self.kind.designs for phrase in design)
            for text in context(page, min(result.spans).start)[:1]:
                # Without its value, a label runs into the next one: "by, filed under".
                label = text.removeprefix(f"{profile.labels[0]} ")
                if (label != text or not has_label) and label in others.difference(
                    profile.labels, profile.other_labels
                ):
                    return f"follows {quoted(label)}, and not {quoted(profile.labels[0])}"
        if profile.is_in_place(page, span := result.spans[0]) or self.rules.fields[name].many:
            return None
        if (has_label or profile.is_subject) and result.agreement >= DISPUTED:
            return None
        if (path := path_of(page, span)) in self.kind.paths:
            return "stands where the marked pages had something else"
        # Another class on an element round the whole record stops most rules, and moves every value alike.
        others_read = [(self.profiles[n], row[n].spans[0]) for n in row if n != name and row[n].spans]
        has_all_moved = bool(others_read) and all(
            each.is_near_place(page, at) and not each.is_in_place(page, at) for each, at in others_read
        )
        if (
            profile.is_near_place(page, span)
            and (result.agreement >= DISPUTED or has_all_moved)
            and profile.patterns.fit(page.value(span)) >= AGREED
        ):
            return None
        if element_paths(page)[path] > 1 and (
            not has_label or profile.patterns.fit(page.value(span)) < AGREED
        ):
            return "is one of several in another part of the page"
        return "is unlike the known values" if profile.patterns.fit(page.value(span)) < POOR_FIT else None


def extract_with(wrapper_json: str, page: HtmlPage) -> Extraction:
    """In the process that parses a crawl's pages."""
    # lexbor cannot clone a tree whose doctype has a system id alone.
    return _wrapper(wrapper_json).read(PageMarkup(page.url, page.tree.html or "", page.encoding))


@lru_cache(maxsize=2)
def _wrapper(text: str) -> Wrapper:
    return Wrapper.from_json(text, "The wrapper")
