"""The parts of a URL in which its twins differ from it, and which of those name a version."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tucuxi_scrapy.web.urls.normalising import origin_of

MAX_FOLDERS = 8  # from the top, that may vary
MAX_PARAMETERS = 4

CURRENT = ("latest", "current", "stable")  # the last is the best, as "latest" may be unreleased
UNRELEASED = ("dev", "devel", "develop", "main", "master", "next", "nightly", "trunk", "unstable")
_RELEASE = r"(?:[a-z]{1,12}-?)?\d{1,4}(?:\.(?:\d{1,4}|x)){1,3}(?:[-.]?[a-z][a-z\d.]{0,12})?|v\d{1,3}"
_VERSION = "|".join([_RELEASE, *CURRENT, *UNRELEASED, r"\d\d?"])
_is_release = re.compile(_RELEASE, re.IGNORECASE).fullmatch
_is_version = re.compile(_VERSION, re.IGNORECASE).fullmatch
_is_preview = re.compile(r"\d[-.]?(?:a\d|b\d|alpha|beta|dev|pre|rc|snapshot)", re.IGNORECASE).search
_may_have_version = re.compile(
    rf"\d\.[\dx]|/(?:v?\d++|{'|'.join(CURRENT + UNRELEASED)})/", re.IGNORECASE
).search
_numbers = re.compile(r"\d+").findall


class Variant(NamedTuple):
    """One part of a URL: a folder, the last name in its path, or a parameter."""

    place: str  # the URL before a folder. The other parts stand anywhere on a site, so theirs is its origin.
    name: str  # empty for a folder that the URL lacks, and its twin has
    without: str  # the URL without this part

    @property
    def is_folder(self) -> bool:
        return self.place.endswith("/")

    def with_name(self, name: str) -> str:
        """The twin that has another folder here, or no such part."""
        return f"{self.place}{name}/{self.without[len(self.place) :]}" if name else self.without


def variants_of(url: str) -> list[Variant]:
    path, mark, query = url.partition("?")
    origin, variants = origin_of(url), list[Variant]()
    start, last = len(origin) + 1, path.rstrip("/").rfind("/") + 1
    while start < last and len(variants) < MAX_FOLDERS:
        stop = path.index("/", start)
        if stop > start:
            variants.append(Variant(url[:start], url[start:stop], url[:start] + url[stop + 1 :]))
        start = stop + 1
    if last > len(origin):
        variants.append(Variant(origin, path[last:], path[:last] + mark + query))
    parameters = query.split("&") if query else []
    for number, parameter in enumerate(parameters[:MAX_PARAMETERS]):
        others = "&".join(parameters[:number] + parameters[number + 1 :])
        variants.append(Variant(origin, f"?{parameter.partition('=')[0]}", f"{path}?{others}".rstrip("?")))
    return variants


def version_folders(urls: Iterable[str]) -> Iterator[tuple[str, str]]:
    """The place and name of each folder that may be a version, even if the URL ends with it."""
    for folder in {url.partition("?")[0].rpartition("/")[0] + "/" for url in urls}:
        if _may_have_version(folder):
            for variant in variants_of(f"{folder}page"):
                if variant.is_folder and is_version(variant.name):
                    yield variant.place, variant.name


def is_version(name: str) -> bool:
    """Whether it may be one. A bare number is more often a chapter or a month."""
    return bool(_is_version(name))


def is_release(name: str) -> bool:
    """Whether it is numbered as releases are: "v2", "1.3", "2.x"."""
    return bool(_is_release(name))


def is_named_current(name: str) -> bool:
    return name.lower() in CURRENT


def recency(name: str) -> tuple[int, ...]:
    """Higher for a more current version. No folder at all is the unversioned one."""
    if is_named_current(name):
        return 4, CURRENT.index(name.lower())
    if not is_version(name):
        return (0,) if name else (3,)
    numbers = map(int, _numbers(name))
    return (1, *numbers) if name.lower() in UNRELEASED or _is_preview(name) else (2, *numbers)


def is_later_version(url: str, other: str) -> bool:
    """Whether the two differ only in a version's folder, and `url` has the more current one."""
    own, others = _recencies(url), _recencies(other)
    return any(own[page] > others[page] for page in own.keys() & others.keys())


def _recencies(url: str) -> dict[str, tuple[int, ...]]:
    """By the URL without the folder."""
    return {url: recency("")} | {
        place + url.removeprefix(f"{place}{name}/"): recency(name) for place, name in version_folders([url])
    }
