"""The manifest's format. Whatever changes here needs a new version, and the old one must still be read."""

import json
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError, field_validator, model_validator

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.runs import RunKind
from tucuxi_scrapy.thesaurus.model import Concept, ExamplePage, Label, Thesaurus
from tucuxi_scrapy.utils.files import read_text
from tucuxi_scrapy.web.urls.normalising import normalise
from tucuxi_scrapy.web.urls.prefixes import Prefix

FORMAT = "tucuxi manifest"
VERSION = 1


class ManifestTerm(BaseModel):
    term: str = Field(min_length=1)
    sense: str | None = Field(pattern=r"^\d{8}-n$")  # in WordNet 3.0; None if it matches as written
    meaning: str | None = None
    weight: float = Field(1.0, gt=0, allow_inf_nan=False)
    excluded: bool = False
    labels: list[Label] = []
    broader: list[str] = []
    related: list[str] = []

    @property
    def offset(self) -> int | None:
        return int(self.sense.removesuffix("-n")) if self.sense else None


class ManifestExample(BaseModel):
    source: str
    text: str = Field(min_length=1)
    is_wanted: bool


class ManifestTopic(BaseModel):
    """`given` is what the user wrote, and the rest is how it was understood."""

    given: str | None
    description: str = ""
    examples: list[ManifestExample] = []
    terms: list[ManifestTerm]

    @model_validator(mode="after")
    def _relates_its_own_terms(self) -> Self:
        related = {name for term in self.terms for name in (*term.broader, *term.related)}
        if unknown := related - {term.term for term in self.terms}:
            raise ValueError(f"it lacks the related term {min(unknown)!r}")
        return self

    def thesaurus(self) -> Thesaurus:
        numbers = {term.term: number for number, term in enumerate(self.terms)}
        concepts = (
            Concept(
                term.term,
                term.offset,
                tuple(term.labels),
                term.weight,
                term.excluded,
                tuple(numbers[name] for name in term.broader),
                tuple(numbers[name] for name in term.related),
            )
            for term in self.terms
        )
        examples = (ExamplePage(**example.model_dump()) for example in self.examples)
        return Thesaurus(tuple(concepts), self.description, tuple(examples))


class ManifestSeeds(BaseModel):
    urls: list[str]
    earlier_urls: list[str] = []  # that were seeds until others took their place
    accept: list[Prefix] = []
    reject: list[Prefix] = []


class ManifestJudgement(BaseModel):
    url: str
    relevant: bool
    origin: str = "user"

    @field_validator("url")
    @classmethod
    def _is_url(cls, url: str) -> str:
        if not normalise(url):
            raise ValueError("it is no http(s) URL")
        return url


class ManifestRun(BaseModel):
    """Its counts are the whole job's when it ended, but for `pages_added` and `changes`."""

    job: str
    kind: RunKind
    began: datetime | None
    ended: datetime | None
    ending: str
    pages_added: int
    pages: int
    relevant: int | None
    waiting: int
    failures: dict[str, int]
    changes: dict[str, int] | None
    versions: dict[str, str]
    judgements: int = 0  # that the job had when it began
    user_agent: str | None
    search_queries: list[str]
    arguments: dict[str, Any]
    settings: dict[str, Any]

    @property
    def has_whole_setup(self) -> bool:
        """Rescoring has only the arguments of scoring, and a fetch's are for that run alone."""
        return self.kind not in ("rescore", "fetch missing")


class ManifestPages(BaseModel):
    """A digest is the SHA-256 of a line for each page, in the order of the URLs' bytes."""

    count: int
    relevant: int | None
    urls_sha256: str  # a line is the URL
    relevant_urls_sha256: str | None
    bodies_sha256: str | None  # a line is the URL, a space, and the SHA-256 of the body


class ManifestFile(BaseModel):
    name: str
    bytes: int
    sha256: str


class Manifest(BaseModel):
    """`arguments` and `settings` are those with which the job would go on."""

    format: Literal["tucuxi manifest"] = "tucuxi manifest"
    version: int = VERSION
    jobs: list[str]
    spider: str
    profile: str
    pages: ManifestPages
    archive: list[ManifestFile] = []
    versions: dict[str, str]
    arguments: dict[str, Any]
    settings: dict[str, Any]
    signed_in: bool
    topic: ManifestTopic | None
    search_queries: list[str]
    seeds: ManifestSeeds
    judgements: list[ManifestJudgement]
    sample: dict[str, Any] | None
    wrapper: dict[str, Any] | None
    runs: list[ManifestRun]


def read_manifest(name: str) -> Manifest:
    advice = "write one with `tucuxi export JOB manifest -o FILE`"
    if (path := Path(name).expanduser()).is_dir():
        raise InputError(f"{name} is a folder, and no manifest; {advice}.")
    try:
        data = json.loads(read_text(path))
    except (ValueError, RecursionError):
        raise InputError(f"{name} is not JSON, so it is no manifest; {advice}.") from None
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise InputError(f"{name} is no manifest; {advice}.")
    if isinstance(version := data.get("version"), int) and version > VERSION:
        raise InputError(f"{name} was made by a later Tucuxi; upgrade to read it.")
    try:
        return Manifest.model_validate(data)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        place, cause = ".".join(map(str, error["loc"])), error["msg"].removeprefix("Value error, ")
        raise InputError(f"In {name}, {place} is wrong ({cause}); correct it, or {advice}.") from None
