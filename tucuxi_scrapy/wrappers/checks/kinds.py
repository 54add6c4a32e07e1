"""Decides whether a page on which the rules found values is of the marked kind."""

from typing import NamedTuple

from tucuxi_scrapy.wrappers.checks.outlines import lacks_outline, repeats_values
from tucuxi_scrapy.wrappers.examples import Record
from tucuxi_scrapy.wrappers.page import PageMarkup
from tucuxi_scrapy.wrappers.page_types import PageType
from tucuxi_scrapy.wrappers.rules import ExtractionRules, VoteResult
from tucuxi_scrapy.wrappers.verification import DISPUTED, GOOD_FIT, POOR_FIT, FieldProfile

REPEATS = "it has several such records"
# The share of a design's phrases that a page needs…
_MIN_PHRASES = 0.5  # to be of the wrapper's page type
_MIN_PHRASES_IF_COMPLETE = 0.25  # the same, if it has every required field and more than two in all

_Row = dict[str, VoteResult]


class KindCheck(NamedTuple):
    kind: PageType
    rules: ExtractionRules
    profiles: dict[str, FieldProfile]
    marked_pages: int

    def accepts(self, page: PageMarkup, rows: list[_Row], records: list[Record], labelled: set[str]) -> bool:
        """A list is judged by its first record that has a value."""
        return self._is_of_page_type(page, records, labelled) and self._is_laid_out_alike(
            page, *max(zip(rows, records, strict=True), key=lambda pair: any(pair[1].values())), labelled
        )

    def signs_of_other_kind(self, page: PageMarkup, row: _Row) -> list[str]:
        """None unless they outweigh the rules' fit: a kind's own pages vary in address, or in outline."""
        kind = self.kind
        if self.rules.is_list or not kind.outlines or kind.is_numbered_alike(page):
            return []
        spans = {name: result.spans[0] for name, result in row.items() if result.spans}
        body_paths = (path for name in spans for path in self.profiles[name].paths if " head " not in path)
        was_alone = not set(body_paths).isdisjoint(kind.outlines[-1])
        signs = {
            REPEATS: was_alone and repeats_values(page, spans.values()),
            "its layout differs": lacks_outline(page, kind.outlines),
            "its address differs": self.marked_pages > 1 and bool(kind.folder) and not kind.has_address(page),
        }
        found = [sign for sign, is_there in signs.items() if is_there]
        return found if signs[REPEATS] or len(found) > 1 else []

    def _is_laid_out_alike(self, page: PageMarkup, row: _Row, record: Record, labelled: set[str]) -> bool:
        """Without a label or a like address, the values must stand where the marked ones did."""
        if self.kind.is_excluded(page):
            return False
        subjects = {name for name, profile in self.profiles.items() if profile.is_subject}
        if self.kind.is_numbered_alike(page) or any(record[name] for name in labelled - subjects):
            return True
        read = [(self.profiles[name], result) for name, result in row.items() if result.spans]
        has_address = self.kind.has_address(page)
        if not has_address and any(each.is_unset_date(page.value(r.spans[0])) for each, r in read):
            return False
        # A whole record at a like address is one in other markup, so its doubts must be seen.
        fits = [each.patterns.fit(page.value(r.spans[0])) for each, r in read if not each.is_subject]
        if has_address and len(read) == len(row) and len(fits) > 1 and min(fits) >= POOR_FIT:
            return True
        in_place = [profile.is_in_place(page, result.spans[0]) for profile, result in read]
        filled = {name for name in record if record[name]}
        has_sign = has_address or self.kind.has_whole_frame(page)
        if filled <= subjects and len(filled) < len(record):
            # Any page has a heading, and the same menu before it.
            return bool(filled & labelled) and has_sign and all(in_place)
        fit = all(
            each.is_subject or each.patterns.fit(page.value(r.spans[0])) >= GOOD_FIT for each, r in read
        )
        is_disputed = all(result.agreement < DISPUTED for _, result in read)
        if not has_sign and ((is_disputed and not all(in_place)) or (self.kind.folder and not fit)):
            return False
        is_near = all(profile.is_near_place(page, result.spans[0]) for profile, result in read)
        if fit and is_near and len(filled) > (1 if has_sign else 2):
            return True
        if filled & labelled and any(in_place):
            return True
        return all(in_place) or 2 * sum(in_place) > len(in_place)

    def _is_of_page_type(self, page: PageMarkup, records: list[Record], labelled: set[str]) -> bool:
        # A withheld value is still evidence of the page's type if it follows its label.
        filled = labelled | {name for name in self.profiles if any(record[name] for record in records)}
        if not filled:
            return False
        required = {name for name, field in self.rules.fields.items() if not field.optional}
        share = len(filled) / len(filled | required)
        has_known_url = self.kind.has_address(page) if len(filled) > 1 else self.kind.is_numbered_alike(page)
        if has_known_url and share >= 0.5 and self.kind.lacks_only_label(page):
            return True
        has_evidence = share > 0.5 or bool(labelled) or self.kind.has_address(page)
        min_phrases = _MIN_PHRASES_IF_COMPLETE if share == 1 and len(filled) > 2 else _MIN_PHRASES
        return has_evidence and self.kind.is_like(page, self.rules.is_list, min_phrases)
