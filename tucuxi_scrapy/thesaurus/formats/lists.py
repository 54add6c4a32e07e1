"""Reads term lists, and the display form of ISO 2788 that extends them with relations."""

import re
from collections.abc import Iterable

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.thesaurus.entries import (
    NUMBER,
    SEPARATOR,
    Entry,
    cells,
    check_count,
    parse_labels,
    parse_term,
    tidy_pin,
)
from tucuxi_scrapy.thesaurus.languages import language_code
from tucuxi_scrapy.thesaurus.model import Label

FORMAT_VERSION = 2  # version 1 has no description and no examples

_COMMENT = re.compile(r"""^["']?#.*|\s#(?!\d+\s*(?:$|[,;^])).*|^\s*//.*|^sep=.$|^```.*""")
_SPACED_PIN = re.compile(r" #(?=\d)")
SETTING = re.compile(r"(language|lang|thesaurus-format) ?[:=] ?(\S+)", re.IGNORECASE)
_RELATION = re.compile(r"(SYN|UF|BT|NT|RT)\d?(?::|\s)", re.IGNORECASE)
_PROPERTY = re.compile(r"(USE|SN|SENSE|WEIGHT)(?::|\s)|(?i:(use|sn|sense|weight):)")


def parse_list(text: str) -> list[Entry]:
    lines = [_SPACED_PIN.sub("#", _COMMENT.sub("", line)) for line in text.splitlines()]
    # One line such as "BT Group" is a term. Several are relations that have lost their indentation.
    is_unindented = sum(bool(_RELATION.match(line)) and line[:2].isupper() for line in lines) > 1
    reader = _ListReader(is_unindented)
    for number, line in enumerate(lines, 1):
        try:
            reader.read(line)
        except InputError as error:
            raise InputError(f"on line {number}, {error}") from None
    return reader.entries


def as_list(terms: Iterable[str]) -> str:
    """Text that is read as these terms. The numbers keep them from being taken for prose or for a heading."""
    whole = (SEPARATOR.sub(" ", " ".join(term.split())).lstrip("# ") for term in terms)
    return "\n".join(f"{number}. {term}," for number, term in enumerate(filter(None, whole), 1))


class _ListReader:
    def __init__(self, is_unindented: bool) -> None:
        self.entries: list[Entry] = []
        self._is_unindented = is_unindented
        self._language: str | None = None
        self._term_indent = 0
        self._tag, self._tag_indent = "", 0

    def read(self, line: str) -> None:
        text = line.strip()
        if not text:
            return
        indent = len(line[: len(line) - len(line.lstrip())].expandtabs())
        tag = _RELATION.match(text) or _PROPERTY.match(text)
        if setting := SETTING.fullmatch(text.strip('",;')):
            self._set(setting[1].lower(), setting[2])
        elif tag and self.entries and (self._is_unindented or indent > self._term_indent):
            self._tag, self._tag_indent = (tag[1] or tag[2]).upper(), indent
            self._apply_tag(text[tag.end() :].strip())
        elif self._tag and indent > self._tag_indent:
            self._apply_tag(text)
        else:
            self._tag, self._term_indent = "", indent
            self._add_terms(cells(text))

    def _set(self, name: str, value: str) -> None:
        if name != "thesaurus-format":
            self._language = language_code(value)
        elif value not in ("1", str(FORMAT_VERSION)):
            raise InputError(f"the format is not version 1 or {FORMAT_VERSION}; upgrade Tucuxi")

    def _add_terms(self, row: list[str]) -> None:
        check_count(len(self.entries) + len(row))
        for position, cell in enumerate(row):
            if len(row) == 1 or not NUMBER.fullmatch(cell):
                entry = parse_term(cell)
                entry.language = entry.language or self._language
                self.entries.append(entry)
            elif position and self.entries[-1].weight is None:
                self.entries[-1].set_weight(cell)
            else:
                raise InputError(f"the number {cell[:20]} follows no term; remove it or give it its own line")

    def _apply_tag(self, value: str) -> None:
        entry = self.entries[-1]
        match self._tag:
            case "SYN" | "UF":
                entry.labels += parse_labels(value, self._language)
            case "BT":
                entry.broader += cells(value)
            case "NT":
                entry.narrower += cells(value)
            case "RT":
                entry.related += cells(value)
            case "SENSE":
                entry.sense = tidy_pin(value)
            case "WEIGHT":
                entry.set_weight(value)
            case "USE":  # the entry is another name for these
                self.entries.pop()
                self._add_terms(preferred := cells(value) or [entry.term])
                for other in self.entries[-len(preferred) :]:
                    other.labels.append(Label(entry.term, entry.language))
                self._tag = ""
