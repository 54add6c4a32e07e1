"""Where a crawl starts: URLs as typed, or a file in Heritrix's seeds.txt syntax."""

import re
from dataclasses import dataclass, field, replace

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.utils.files import read_text
from tucuxi_scrapy.web.inputs import input_file, is_address
from tucuxi_scrapy.web.prefixes import Prefix, parse_prefix, typed_url

_COMMENT = re.compile(r"(?:^|\s)#")
_SEPARATOR = re.compile(r"\s+|(?<=/)[,;](?=https?://)")
_looks_like_file = re.compile(
    r"[/~.]|[a-z]:[\\/](?!/)|[^/:]*\.(?:txt|text|csv|tsv|lst|list|seeds|urls|dat|jsonl?|xlsx?)$",
    re.IGNORECASE,
).match
# Without a scheme, only a dot or a port tells a host from any other word.
_looks_like_url = re.compile(r"https?://|[^/@\\]*[.:][^/@\\]+(?:/|$)|localhost(?:/|$)", re.IGNORECASE).match


@dataclass
class Seeds:
    urls: list[str] = field(default_factory=list)
    accept: list[Prefix] = field(default_factory=list)
    reject: list[Prefix] = field(default_factory=list)
    is_foreign: bool = False  # the list came from a public host

    @property
    def trusted_urls(self) -> list[str]:
        """The URLs that the user answers for, which alone may open a private address."""
        return [] if self.is_foreign else self.urls


def read_seeds(source: str) -> Seeds:
    """Reads the `seeds` argument: URLs and directives, the path of a file of them, or @ and its URL."""
    source = source.strip()
    if source.startswith("@") or not is_address(source):  # a plain URL is a seed
        with input_file(source) as file:
            if file:
                seeds = parse_seeds(read_text(file.path), source.removeprefix("@"))
                return replace(seeds, is_foreign=file.is_foreign)
    if "\n" in source:
        return parse_seeds(source, "The list of seeds")
    words = source.split()
    directives = [word for word in words if word.startswith(("+", "-"))]
    urls = _words(" ".join(word for word in words if not word.startswith(("+", "-"))))
    if wrong := next((word for word in urls if not seed_url(word)), None):
        raise InputError(
            f"The seed {wrong[:200]!r} is neither an http(s) URL nor a file that exists; "
            "give URLs, the path of one file of them, or @ and that file's URL."
        )
    if not urls:
        raise InputError("No seeds were given; give a URL, or the path of a file of them.")
    return parse_seeds("\n".join([*urls, *directives]), "The list of seeds")


def parse_seeds(text: str, name: str) -> Seeds:
    """Reads the text of a seed file. `name` is for messages."""
    seeds = Seeds()
    for number, line in enumerate(text.splitlines(), 1):
        line = _COMMENT.split(line.replace("\ufeff", ""), 1)[0].strip().strip('"')
        if line.startswith(("+", "-")):
            rule = "".join(line[1:].split()) if "(" in line else line[1:].strip()
            if not (prefix := parse_prefix(rule)):
                raise InputError(
                    f"{name}, line {number}: {line[:200]!r} is not a prefix; "
                    "write it as +example.org, +http://example.org/path/ or +http://(org,example,"
                )
            (seeds.accept if line[0] == "+" else seeds.reject).append(prefix)
            continue
        for word in _words(line):
            if not (url := seed_url(word)):
                raise InputError(
                    f"{name}, line {number}: {word[:200]!r} is not an http(s) URL; "
                    "correct it, or start the line with # to skip it."
                )
            seeds.urls.append(url)
    if not seeds.urls:
        raise InputError(f"{name} has no URL to start from; add one on a line without + or -.")
    seeds.urls = list(dict.fromkeys(seeds.urls))
    return seeds


def _words(line: str) -> list[str]:
    return [word for part in _SEPARATOR.split(line) if (word := part.strip(',;"'))]


def seed_url(word: str) -> str | None:
    return typed_url(word) if _looks_like_url(word) and not _looks_like_file(word) else None
