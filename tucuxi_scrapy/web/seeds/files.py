"""Reads seeds: URLs as typed, a list in Heritrix's seeds.txt syntax, a table, or a saved list of pages."""

import io
import logging
import os
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.utils.compact import batched
from tucuxi_scrapy.utils.files import read_bytes, text_lines
from tucuxi_scrapy.web.auth.credentials import without_logins
from tucuxi_scrapy.web.formats.llms_txt import entries_in, is_saved_llms_txt
from tucuxi_scrapy.web.http.inputs import input_file, is_address
from tucuxi_scrapy.web.seeds.model import Seeds, seed_url
from tucuxi_scrapy.web.seeds.tables import find_column, is_heading
from tucuxi_scrapy.web.urls.prefixes import parse_prefix

logger = logging.getLogger(__name__)

TYPED = "The list of seeds"
SAMPLE_LINES = 300

_without_comment = re.compile(r"(?:^|\s)#.*", re.DOTALL).sub
_words = re.compile(r"\s+|(?<=/)[,;|](?=https?://)").split
_needs_cutting = re.compile(r"""[\s,;|"\ufeff]""").search
_first_cell = re.compile(r"((?:https?://)?[^/@\s]*?|\S*?/)(?:[,|\t]|;(?!\S*=))(?![^/]*@)").match
_is_remark = re.compile(r";|//|[-+=_*~,|\s]*$").match


def read_seeds(source: str) -> Seeds:
    """Reads the `seeds` argument: URLs and directives, the path of a file of them, or @ and its URL."""
    source, seeds = source.strip(), Seeds()
    if source.startswith("@") or not is_address(source):  # a plain URL is a seed
        with input_file(source) as file:
            if file:
                seeds.is_foreign, seeds.file_version = file.is_foreign, file_version(source)
                reader = SeedReader(
                    seeds, without_logins(source.removeprefix("@")), trusted=not file.is_foreign
                )
                return reader.finish(reader.read_file(file.path))
    if "\n" in source:
        return parse_seeds(source, strict=False)
    directives = [word for word in source.split() if word.startswith(("+", "-"))]
    urls = _split(" ".join(word for word in source.split() if not word.startswith(("+", "-"))))
    if wrong := next((word for word in urls if not seed_url(word)), None):
        raise InputError(
            f"The seed {_quoted(wrong)} is neither an http(s) URL nor a file that exists; "
            "give URLs, the path of one file of them, or @ and that file's URL."
        )
    if not urls:
        raise InputError("No seeds were given; give a URL, or the path of a file of them.")
    reader = SeedReader(seeds, TYPED, strict=True)
    return reader.finish(reader.read_entries(enumerate([*urls, *directives], 1)))


def parse_seeds(text: str, *, strict: bool = True, needs_urls: bool = True) -> Seeds:
    """Reads the text of a seed file. `strict` refuses a line that would be skipped as a mistake."""
    reader = SeedReader(Seeds(), TYPED, strict=strict, needs_urls=needs_urls)
    return reader.finish(reader.read_lines(io.StringIO(text, newline=None)))


def file_version(name: str) -> tuple[int, int] | None:
    """Changes with the file. None if there is none."""
    try:
        stat = os.stat(os.path.expanduser(name))  # noqa: PTH111, PTH116 (Path raises on a long URL)
    except (OSError, ValueError):
        return None
    return stat.st_mtime_ns, stat.st_size


class SeedReader:
    """Adds to `seeds`. Its `read` methods yield after each batch, so that a crawl can go on in between."""

    def __init__(
        self, seeds: Seeds, name: str, *, trusted: bool = True, strict: bool = False, needs_urls: bool = True
    ) -> None:
        self._needs_urls = needs_urls  # directives alone will do where they add to other seeds
        self._seeds, self._name, self._trusted, self._strict = seeds, name, trusted, strict
        self._skipped, self._first_skipped = 0, ""
        self._first_widened = ""

    def finish(self, steps: Iterator[None]) -> Seeds:
        """Takes all the steps of a reading at once."""
        deque(steps, 0)
        return self._seeds

    def read_file(self, path: Path) -> Iterator[None]:
        lines = text_lines(path)
        sample = list(islice(lines, SAMPLE_LINES))
        if "".join(sample[:1]).lstrip().startswith("<") and (urls := _listed_in(path)):
            return self.read_entries(enumerate(urls, 1))
        if is_saved_llms_txt(path.name, sample):
            return self._read_llms_txt(chain(sample, lines))
        return self.read_lines(chain(sample, lines), is_csv=path.suffix.lower() in (".csv", ".tsv"))

    def _read_llms_txt(self, lines: Iterator[str]) -> Iterator[None]:
        links = [link for link, _ in entries_in("\n".join(line.rstrip() for line in lines))]
        # Taken for a seed, "guide.md" would name a host.
        if relative := next((link for link in links if link and not re.match(r"#|[a-zA-Z]+:", link)), None):
            raise InputError(
                f"{self._name} has the relative link {_quoted(relative)}; "
                "give the URL of this llms.txt as the seed, without @."
            )
        return self.read_entries(enumerate((link for link in links if link.lower().startswith("http")), 1))

    def read_lines(self, lines: Iterator[str], *, is_csv: bool = False) -> Iterator[None]:
        sample = list(islice(lines, SAMPLE_LINES))
        column, lines = find_column(sample, self._name, is_csv=is_csv), chain(sample, lines)
        if column:
            return self.read_entries(column.cells(lines, self._name))
        return self.read_entries((number, _cut_row(line.strip())) for number, line in enumerate(lines, 1))

    def read_entries(self, entries: Iterable[tuple[int, str]]) -> Iterator[None]:
        """An entry is a line number, and the text of that line or of its cell."""
        for batch in batched(entries):
            urls = [url for number, text in batch for url in self._urls_in(number, text)]
            self._seeds.add(list(dict.fromkeys(urls)), trusted=self._trusted)
            yield
        self._report()

    def _urls_in(self, number: int, text: str) -> list[str]:
        if not _needs_cutting(text) and "@" not in text and (url := seed_url(text)):  # nearly every line
            return [url]
        text = _without_comment("", text.replace("\ufeff", "")).strip().strip('"')
        if _is_remark(text) or is_heading(text):
            return []
        if text.startswith(("+", "-")):
            self._add_directive(number, text)
            return []
        urls = {word: url for word in _split(text) if (url := seed_url(word))}
        if len(urls) < len(set(_split(text))):
            self._skip(number, text, "an http(s) URL")
            return []
        for word, url in urls.items():
            if "@" in word:
                self._seeds.credentials.add_login(word, url)
        return list(urls.values())

    def _add_directive(self, number: int, text: str) -> None:
        rule = "".join(text[1:].split()) if "(" in text else text[1:].strip()
        if not (prefix := parse_prefix(rule)):
            self._skip(
                number, text, "a prefix such as +example.org, +example.org/path/ or +http://(org,example,"
            )
            return
        (self._seeds.accept if text[0] == "+" else self._seeds.reject).append(prefix)
        if "(" not in rule and "/" in rule.rpartition("://")[2] and not rule.endswith("/"):
            self._first_widened = (
                self._first_widened or f"line {number}: {_quoted(text)} means all of {prefix}"
            )

    def _skip(self, number: int, text: str, wanted: str) -> None:
        self._skipped += 1
        self._first_skipped = self._first_skipped or f"line {number}: {_quoted(text)} is not {wanted}"

    def _report(self) -> None:
        name, has_urls = self._name, len(self._seeds.urls) > 0 or not self._needs_urls
        if self._skipped and (self._strict or not has_urls):
            lack = "" if has_urls else " has no URL to start from"
            raise InputError(f"{name}{lack}, {self._first_skipped}; correct it, or start the line with #.")
        if not has_urls:
            raise InputError(f"{name} has no URL to start from; add one on a line without + or -.")
        if self._skipped:
            others = f", and so are {self._skipped - 1:,} more" if self._skipped > 1 else ""
            logger.warning("%s, %s. It is skipped%s.", name, self._first_skipped, others)
        if self._first_widened:
            logger.warning("%s, %s, as a prefix ends at its last /.", name, self._first_widened)


def _split(text: str) -> list[str]:
    """At spaces, and at separators that cannot be a part of a URL."""
    parts = (re.split("[,;|]", part) if "/" not in part else [part] for part in _words(text))
    return [word for part in chain.from_iterable(parts) if (word := part.strip(',;"'))]


def _cut_row(line: str) -> str:
    """A table's row that has strayed into a list gives its first cell."""
    cell = _needs_cutting(line) and _first_cell(line)
    return (
        cell[1] if cell and seed_url(cell[1]) and not all(map(seed_url, _split(line)[1:] or [""])) else line
    )


def _listed_in(path: Path) -> list[str]:
    from tucuxi_scrapy.web.formats.sitemaps import is_sitemap_or_feed, references_in

    body = read_bytes(path)
    return [reference for reference, *_ in references_in(body)] if is_sitemap_or_feed(body) else []


def _quoted(text: str) -> str:
    return repr(without_logins(text)[:200])
