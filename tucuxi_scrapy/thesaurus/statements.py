"""A topic as its author states it: by terms, by a description, by example pages, or by several of these."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.thesaurus.entries import NUMBER, Entry
from tucuxi_scrapy.thesaurus.formats.lists import SETTING
from tucuxi_scrapy.thesaurus.formats.sheets import has_header
from tucuxi_scrapy.thesaurus.languages import language_code
from tucuxi_scrapy.thesaurus.model import ExamplePage
from tucuxi_scrapy.thesaurus.sentences.prose import ends_sentence, is_prose, is_wrapped
from tucuxi_scrapy.web.http.inputs import is_address

MAX_DESCRIPTION = 20_000  # characters
PAGE_SUFFIXES = "docx?|html?|pdf|xhtml"

_STATEMENT = re.compile(rf"(description|like|unlike) ?:(?!\s*{NUMBER.pattern}\s*([,;]|$))\s*(.*)", re.I)
_COMMENT = re.compile(r"\s*(#|//|```|sep=.$)")
_CONTROL = re.compile(r"\x1b\[[\d;]*m|[\x00-\x1f\x7f]")  # with a terminal's colour codes
_PAGE_FILE = re.compile(rf".+\.({PAGE_SUFFIXES})", re.IGNORECASE)
_AFTER_PAGE = re.compile(
    r"(?:(?<=\.htm)|(?<=html)|(?<=\.pdf)|(?<=\.doc)|(?<=docx))(?:[,;] *| +)|[,;] +|[,;](?=https?:)", re.I
)


@dataclass
class StatedTopic:
    entries: list[Entry] = field(default_factory=list)
    description: str = ""
    examples: tuple[ExamplePage, ...] = ()  # the text is empty until the page is read
    language: str | None = None  # of the description, if it is stated

    @property
    def has_terms(self) -> bool:
        """Whether its author listed what to look for."""
        return any(not entry.excluded for entry in self.entries)


class SplitText(NamedTuple):
    topic: StatedTopic  # without entries
    terms: str  # the rest of the text, with its lines where they were


def split_text(text: str, *, is_sheet: bool = False, finds_prose: bool = True) -> SplitText:
    """Takes out the lines `description:`, `like:` and `unlike:`, and then the rest if that is prose."""
    topic, lines, sentences = StatedTopic(), text.splitlines(), []
    for number in range(len(lines)):
        if not (found := _STATEMENT.fullmatch(_unquoted(lines[number]))):
            continue
        kind, value = found[1].lower(), found[3]
        end = _end_of_statement(lines, number, may_wrap=kind == "description")
        more = [line.strip() for line in lines[number + 1 : end]]
        if kind == "description":
            sentences += [value, *more]
        else:
            topic.examples += _examples(value, more, number + 1, is_wanted=kind == "like")
        lines[number:end] = [""] * (end - number)
    rest = "\n".join(lines) if sentences or topic.examples else text
    settings = {line: found for line in lines[:100] if (found := SETTING.fullmatch(line.strip()))}
    body = [line for line in lines if line not in settings and not _COMMENT.match(line)]
    if finds_prose and _is_description(body, is_sheet=is_sheet):
        sentences, rest = [*sentences, *map(_unquoted, body)], "\n".join(settings)
    topic.description = " ".join(_CONTROL.sub(" ", " ".join(sentences)).split())
    named = (found[2] for found in settings.values() if found[1].lower() != "thesaurus-format")
    topic.language = next(map(language_code, named), None) if topic.description else None
    if len(topic.description) > MAX_DESCRIPTION:
        raise InputError(f"the description has over {MAX_DESCRIPTION:,} characters; shorten it")
    return SplitText(topic, rest)


def pages_in(text: str) -> list[str]:
    """The URLs and the files of pages that the text lists, or none if it has anything else."""
    lines = [line for line in text[:MAX_DESCRIPTION].splitlines() if not _COMMENT.match(line)]
    names = [name for line in lines for name in _names(_unquoted(line))]
    return names if all(is_address(name) or _PAGE_FILE.fullmatch(name) for name in names) else []


def _is_description(lines: list[str], *, is_sheet: bool) -> bool:
    text = "\n".join(lines).strip()
    if len(text) > 2 * MAX_DESCRIPTION or pages_in(text):
        return False
    return not ("\n" in text and (is_sheet or has_header(text))) and is_prose(text)


def _end_of_statement(lines: list[str], start: int, *, may_wrap: bool) -> int:
    """Indented lines continue it, and so do those of a wrapped sentence up to a full stop."""
    end = start + 1
    while end < len(lines) and lines[end].strip() and _indent(lines[end]) > _indent(lines[start]):
        end += 1
    paragraph = [lines[start].strip()]
    for number, line in enumerate(lines[start + 1 : start + 100] if may_wrap else (), start + 2):
        paragraph.append(line.strip())
        if not line.strip() or _STATEMENT.fullmatch(_unquoted(line)):
            break
        if ends_sentence(paragraph[-1]) and is_wrapped(paragraph):
            end = max(end, number)
    return end


def _examples(value: str, more: list[str], line: int, *, is_wanted: bool) -> tuple[ExamplePage, ...]:
    """TEXT lines hold what was read of the page."""
    text = "\n".join(each.removeprefix("TEXT").strip() for each in more if each.startswith("TEXT "))
    if text:
        return (ExamplePage(value, text, is_wanted),)
    names = [name for each in (value, *more) for name in _names(re.sub(r"(^|\s)#.*", "", each))]
    if not names:
        raise InputError(f"line {line} names no page; put a URL or a file after the colon")
    return tuple(ExamplePage(name, "", is_wanted) for name in names)


def _names(line: str) -> list[str]:
    """A file's name may have spaces, and a URL commas."""
    parts = (part.strip(' "') for part in _AFTER_PAGE.split(line.rstrip(",; ")))
    return [name for part in parts if part for name in (part.split() if is_address(part) else [part])]


def _unquoted(line: str) -> str:
    """Without what a spreadsheet puts round a lone cell."""
    line = line.strip()
    quoted = re.fullmatch(r'"((?:[^"]|"")*)"[,;]*', line)
    return quoted[1].replace('""', '"') if quoted else line


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
