"""Turns the form of a new crawl into its command."""

import re
from typing import NamedTuple

from tucuxi_scrapy.console.labels import label
from tucuxi_scrapy.console.views import FormRequest
from tucuxi_scrapy.crawling.profiles import PROFILES
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.operations.steering import crawl_command, seed_lines
from tucuxi_scrapy.web.seeds.files import parse_seeds
from tucuxi_scrapy.web.seeds.model import Seeds
from tucuxi_scrapy.web.seeds.scope import Scope

LIMIT_ARGUMENTS = ("include", "exclude", "max_depth", "max_time")
COMMON_ARGUMENTS = (
    "scope",
    "contact",
    "max_pages",
    "follow",
    "archive",
    "archive_title",
    "render",
    *LIMIT_ARGUMENTS,
)
OWN_ARGUMENTS = {"focused": ("strategy", "mode", "threshold", "patience"), "national": ("content",)}
THESAURUS_SUFFIXES = (".txt", ".csv", ".tsv", ".ttl", ".rdf", ".owl", ".skos", ".nt")
MAX_NAME = 80
MAX_INLINE_BYTES = 100_000  # Linux takes 128 KiB in one word of a command

_is_name = re.compile(r"\w[\w.-]*").fullmatch
_is_plain_prose = re.compile(r"(?=.*[ ,])[\w ,:'()-]+[.?!]?").fullmatch


class NewCrawl(NamedTuple):
    profile: str
    job: str
    arguments: dict[str, str]
    typed: dict[str, str]  # the text of `seeds` and of `thesaurus`
    delay: str

    def files(self) -> dict[str, str]:
        """Typed text goes into the job's folder, since other users can see a running command."""
        return {f"{self.job}/{argument}.txt": text for argument, text in self.typed.items()}

    def command(self) -> list[str]:
        """It needs the files."""
        return self._command(dict(zip(self.typed, self.files(), strict=True)))

    def whole_command(self) -> list[str]:
        """The same crawl, with the typed text in the command itself."""
        as_argument = {"seeds": _seeds_argument, "thesaurus": _topic_argument}
        inputs = {argument: as_argument[argument](text) for argument, text in self.typed.items()}
        if any(len(text.encode()) > MAX_INLINE_BYTES for text in inputs.values()):
            raise InputError("The text is too long for a command; start the crawl here, or use a file.")
        return self._command(inputs)

    def _command(self, inputs: dict[str, str]) -> list[str]:
        return crawl_command(self.profile, {"job": self.job} | inputs | self.arguments, self.delay)


def read_form(request: FormRequest, profile: str, name: str) -> NewCrawl:
    if not _is_name(name) or len(name) > MAX_NAME:
        raise InputError(
            f"{label('name')} takes up to {MAX_NAME} letters, digits, dots and hyphens; choose another."
        )
    names = (*COMMON_ARGUMENTS, *OWN_ARGUMENTS.get(profile, ()))
    arguments = {field: request[field].strip() for field in names if request[field].strip()}
    typed = {"seeds": request["seeds"]} if request["seeds"].strip() else {}
    arguments |= {field: _chosen_file(request, field) for field in ("warc", "manifest") if request[field]}
    if not (typed or request["warc"] or request["manifest"]):
        raise InputError(
            f"{label('seeds')} is empty; give a URL to start from, or choose WARC files or a manifest."
        )
    Scope(parse_seeds(typed["seeds"]) if typed else Seeds(), arguments.get("scope", ""))
    is_complete = not request["manifest"]  # a manifest supplies what the form leaves empty
    if profile == "wrapper" and (is_complete or request["wrapper"]):
        arguments["wrapper"] = _chosen_file(request, "wrapper")
    if profile == "focused" and (is_complete or request["terms"].strip() or request["thesaurus"]):
        if file := chosen_thesaurus(request):
            arguments["thesaurus"] = file
        else:
            typed["thesaurus"] = request["terms"]
    if profile == "focused" and request["no_model"]:
        arguments["measure"] = "cohesion"
    if is_complete:  # the rest can be checked only with the manifest's values, as the crawl starts
        PROFILES.load(profile, None).arguments.check(typed | arguments)
    return NewCrawl(profile, f"jobs/{name}", arguments, typed, _delay(request))


def chosen_thesaurus(request: FormRequest) -> str | None:
    """None if the topic is typed."""
    is_typed = bool(request["terms"].strip())
    if is_typed and request["thesaurus"]:
        raise InputError(f"Both {label('terms')} and {label('thesaurus')} are filled in; clear one of them.")
    if not (is_typed or request["thesaurus"]):
        raise InputError(f"{label('terms')} is empty; type a sentence or terms, or choose a saved thesaurus.")
    return None if is_typed else _chosen_file(request, "thesaurus")


def _chosen_file(request: FormRequest, field: str) -> str:
    if not request[field]:
        raise InputError(f"The crawl needs a file under {label(field)}; choose one.")
    return request.workspace.name(request.workspace.path(request[field]))


def _delay(request: FormRequest) -> str:
    if (delay := request["delay"].strip()) and not re.fullmatch(r"\d{1,5}(\.\d+)?", delay):
        raise InputError(f"{label('delay')} cannot be {delay[:80]!r}; give a number, such as 1 or 2.5.")
    return delay


def _seeds_argument(text: str) -> str:
    lines = seed_lines(text)
    return " ".join(lines) if not any(map(re.compile(r"[\s,;|@]").search, lines)) else _as_lines(lines)


def _topic_argument(text: str) -> str:
    return text.strip() if _is_plain_prose(text.strip()) else _as_lines(text.strip().splitlines())


def _as_lines(lines: list[str]) -> str:
    """An argument of several lines is read as a file's text, and is never taken for the name of one."""
    return "\n".join(lines if len(lines) > 1 else ["#", *lines])
