"""A wrapper: rules, and all that is needed to check their results and to find the fields again."""

import json
from collections.abc import Iterable
from typing import NamedTuple, Self

from pydantic import BaseModel, ValidationError, model_validator

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.wrappers.examples import Example, Record
from tucuxi_scrapy.wrappers.induction import induce
from tucuxi_scrapy.wrappers.landmarks import Extent
from tucuxi_scrapy.wrappers.page import PageMarkup, Span
from tucuxi_scrapy.wrappers.page_types import PageType
from tucuxi_scrapy.wrappers.rules import ExtractionRules, VoteResult
from tucuxi_scrapy.wrappers.verification import FieldProfile, texts_of

FORMAT = 1
KNOWN_ROWS = 20  # of a list page
NOT_FOUND = "not found"


class Extraction(NamedTuple):
    records: list[Record]  # a doubtful value is None
    doubts: list[dict[str, str]]  # for each record, why fields were withheld
    is_kind: bool
    troubled: bool  # a repair may get more from the page


class KnownPage(BaseModel):
    url: str
    values: dict[str, list[str]]


class Wrapper(BaseModel):
    format: int = FORMAT
    rules: ExtractionRules
    profiles: dict[str, FieldProfile]
    kind: PageType
    examples: list[KnownPage]

    @model_validator(mode="after")
    def _has_a_profile_for_each_field(self) -> Self:
        if not self.profiles or self.profiles.keys() != self.rules.fields.keys():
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
        return self.model_dump_json(indent=1) + "\n"

    @property
    def fields(self) -> dict[str, bool]:
        """Each field's name, and whether it holds many values."""
        return {name: field.many for name, field in self.rules.fields.items()}

    @property
    def example_urls(self) -> list[str]:
        return [example.url for example in self.examples]

    def sureness(self) -> dict[str, float]:
        """Between twin labels, it can only guess."""
        return {
            name: field.sureness / (len(self.profiles[name].twins) or 1)
            for name, field in self.rules.fields.items()
        }

    def with_experience(self, records: Iterable[Record]) -> Self:
        """With its patterns widened by the values of a good run."""
        records = list(records)
        profiles = {
            name: profile.with_values(text for record in records for text in texts_of(record.get(name)))
            for name, profile in self.profiles.items()
        }
        return self.model_copy(update={"profiles": profiles})

    def read(self, page: PageMarkup) -> Extraction:
        reading = self.verified(page)
        if reading.is_kind:
            return reading
        return Extraction([], [], is_kind=False, troubled=self.may_be_kind(page))

    def verified(self, page: PageMarkup) -> Extraction:
        """Like `read`, but with whatever the rules find on a page of another kind."""
        rows = self.rules.extract(page)
        labelled = {name for name in self.profiles if self._has_label(name, page, rows)}
        records: list[Record] = []
        doubts: list[dict[str, str]] = []
        for row in rows:
            reasons = {name: self._doubt(name, found, page, name in labelled) for name, found in row.items()}
            records.append({name: None if reasons[name] else found.value for name, found in row.items()})
            doubts.append({name: reason for name, reason in reasons.items() if reason})
        return Extraction(records, doubts, self._is_kind(page, records, labelled), any(doubts))

    def may_be_kind(self, page: PageMarkup) -> bool:
        """Whether the page could be of the wrapper's kind in another design."""
        return self.kind.has_address(page) or bool(self.recognise(page)) or self.kind.kinship(page) >= 0.4

    def recognise(self, page: PageMarkup) -> KnownPage | None:
        """The example that this page is, by its address or by most of its values."""
        if same := [example for example in self.examples if example.url == page.url]:
            return same[0]
        text = page.text(Span(0, len(page.markup))).casefold()
        shown = []
        for example in self.examples:
            others = {
                v for other in self.examples if other != example for vs in other.values.values() for v in vs
            }
            own = {value for values in example.values.values() for value in values if len(value) > 3} - others
            count = sum(value.casefold() in text for value in own)
            shown += [example] * (count > 1 and count > 0.55 * len(own))
        return shown[0] if len(shown) == 1 else None  # an index shows several

    def _has_label(self, name: str, page: PageMarkup, rows: list[dict[str, VoteResult]]) -> bool:
        """Of a list, the first records stand for all."""
        spans = (span for row in rows[:3] for span in row[name].spans[:2])
        return any(self.profiles[name].has_label(page, span) for span in spans)

    def _doubt(self, name: str, found: VoteResult, page: PageMarkup, has_label: bool) -> str | None:
        profile = self.profiles[name]
        if found.value:
            return profile.doubt(found, page, has_label)
        if profile.is_lost:
            return f"{NOT_FOUND} since the site changed"
        if not self.rules.fields[name].optional:
            return "the rules disagree" if found.rivals else NOT_FOUND
        is_overlooked = not self.rules.is_list and found.agreement < 0.5 and profile.is_announced(page)
        return f"{NOT_FOUND}, though its label is there" if is_overlooked else None

    def _is_kind(self, page: PageMarkup, records: list[Record], labelled: set[str]) -> bool:
        # A value that is withheld still shows the page's kind, if it stands after its label.
        filled = labelled | {name for name in self.profiles if any(record[name] for record in records)}
        if not filled:
            return False
        needed = {name for name, field in self.rules.fields.items() if not field.optional}
        share = len(filled) / len(filled | needed)
        is_placed = self.kind.has_address(page) if len(filled) > 1 else self.kind.is_numbered_alike(page)
        if is_placed and share >= 0.5 and self.kind.lacks_only_label(page):
            return True
        is_vouched_for = share > 0.5 or bool(labelled) or self.kind.has_address(page)
        likeness = 0.25 if share == 1 and len(filled) > 2 else 0.5
        return is_vouched_for and self.kind.is_like(page, self.rules.is_list, likeness)


def learn(examples: list[Example]) -> Wrapper:
    rules = induce(examples)
    marked = [example for example in examples if example.records]
    pages = [(page := PageMarkup(example.url, example.html), rules.extract(page)) for example in marked]
    known = []
    for example, (page, rows) in zip(marked, pages, strict=True):
        read = [{name: found.value for name, found in row.items()} for row in rows[:KNOWN_ROWS]]
        records = read + example.records if rules.is_list else example.records
        values = {name: [text for r in records for text in texts_of(r.get(name))] for name in rules.fields}
        for name, texts in values.items():
            texts[:] = dict.fromkeys(map(page.absolute, texts) if rules.fields[name].address else texts)
        known.append(KnownPage(url=example.url, values=values))
    profiles = {
        name: FieldProfile()
        .with_values(text for example in known for text in example.values[name])
        .with_places(
            [(page, min(row[name].spans)) for page, rows in pages for row in rows[:4] if row[name].spans]
        )
        for name in rules.fields
    }
    if not rules.is_list:
        for name, field in rules.fields.items():
            read_at = [(page, spans) for page, _ in pages if (spans := field.places(Extent.whole(page)))]
            profiles[name] = profiles[name].with_twins(read_at)
    places = [
        (page, [span for row in rows[:1] for f in row.values() for span in f.spans]) for page, rows in pages
    ]
    return Wrapper(rules=rules, profiles=profiles, kind=PageType.learn(places), examples=known)
