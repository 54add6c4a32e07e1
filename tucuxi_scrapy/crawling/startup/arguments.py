"""Spider arguments, checked before anything is fetched."""

import json
import re
from collections.abc import Mapping
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
    field_validator,
    model_validator,
)

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.relevance.options import ScoringOptions
from tucuxi_scrapy.relevance.scorers import SCORERS, PageScorer
from tucuxi_scrapy.strategies.options import LinkOptions
from tucuxi_scrapy.utils.registry import HasSettings
from tucuxi_scrapy.web.auth.credentials import without_logins
from tucuxi_scrapy.web.seeds.files import read_seeds
from tucuxi_scrapy.web.seeds.model import Seeds
from tucuxi_scrapy.web.seeds.scope import Scope
from tucuxi_scrapy.web.urls.patterns import UrlPatterns
from tucuxi_scrapy.web.urls.prefixes import typed_url

if TYPE_CHECKING:
    from tucuxi_scrapy.crawling.archive.sources import WarcFiles
    from tucuxi_scrapy.job.judgements import Judgement
    from tucuxi_scrapy.thesaurus.model import Thesaurus
    from tucuxi_scrapy.wrappers.wrapper import Wrapper

FOCUSED_PAGES = 1000
GIVEN_TOPIC_FACT = "topic as given"
# The arguments that mean nothing without fetching.
LIVE_ONLY = (
    *("archive", "refresh", "search", "patience", "max_host_pages", "max_depth"),
    *("cookies_file", "headers_file"),
)
SECONDS_IN = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
_DURATION = r"(\d++(?:\.\d++)?) *+(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:ou)?r?s?|d(?:ays?)?) *+"

Contact = Annotated[
    str | None,
    Field(
        pattern=r"^(https?://[!-'*-~]+|[!-'*-~]+@[!-'*-~]+)$",
        description="the URL or e-mail address at which site owners reach you",
    ),
]


class CheckedArguments(BaseModel):
    """A field's description completes the sentence "Give …"."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, str_min_length=1)

    _settings: HasSettings | None = None

    @classmethod
    def check(cls, given: Mapping[str, Any], settings: HasSettings | None = None) -> Self:
        """The settings may register scorers and strategies for the arguments to name."""
        try:
            arguments = cls.model_validate(given)
        except ValidationError as invalid:
            raise cls._explained(invalid, given) from None
        arguments._settings = settings
        arguments._check_names()
        return arguments

    def _check_names(self) -> None:
        """Raises InputError for what would otherwise fail, or be ignored, once the job is made."""

    @classmethod
    def _explained(cls, invalid: ValidationError, given: Mapping[str, Any]) -> InputError:
        error = min(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
        if not error["loc"]:  # arguments that do not go together
            return InputError(error["msg"].removeprefix("Value error, "))
        name = str(error["loc"][0])
        if name not in cls.model_fields:
            choices = get_close_matches(name, cls.model_fields, 1) or cls.model_fields
            return InputError(f"There is no argument {name!r}; use {', '.join(choices)}.")
        if error["type"] == "missing":
            return cls._missing(name)
        wanted = cls.model_fields[name].description
        return InputError(
            f"The argument {name} cannot be {without_logins(str(given[name]))[:80]!r}; give {wanted}."
        )

    @classmethod
    def _missing(cls, name: str) -> InputError:
        return InputError(
            f"The argument {name} is missing; add -a {name}=… with {cls.model_fields[name].description}."
        )


class Arguments(CheckedArguments):
    """What every profile takes."""

    whole_web: ClassVar[bool] = False

    seeds: str | None = Field(None, description="URLs separated by spaces, a file of them, or @ and its URL")
    warc: str | None = Field(None, description="WARC, ARC or WACZ files, a folder of them, or a pattern")
    job: Path | None = Field(None, description="the job's folder")
    manifest: str | None = Field(None, description="a file that `tucuxi export JOB manifest` wrote")
    contact: Contact = None
    scope: str | None = Field(None, description="domains such as it or example.org")
    max_pages: PositiveInt | None = Field(None, description="the most pages to fetch in all, 1 or more")
    max_host_pages: PositiveInt | None = Field(
        None, description="the most pages to fetch from one host, 1 or more"
    )
    include: str | None = Field(None, description="patterns separated by spaces, such as /docs/*")
    exclude: str | None = Field(None, description="patterns separated by spaces, such as */tags/*")
    max_depth: NonNegativeInt | None = Field(None, description="the most links from a seed, 0 or more")
    max_time: float | None = Field(  # in seconds
        None, gt=0, allow_inf_nan=False, description="the length of this run, such as 90s, 15m, 2h or 1d"
    )
    follow: bool = Field(True, description="true to follow links, or false for the seeds alone")
    content: bool = Field(True, description="true to keep page bodies, or false")
    archive: bool = Field(False, description="true to write a web archive in the job, or false")
    archive_title: str | None = Field(None, description="the title of the archived collection")
    archive_description: str | None = Field(None, description="what the archived collection holds")
    archive_operator: str | None = Field(None, description="who makes the archive")
    render: Literal["auto", "always", "never"] | None = Field(None, description="auto, always or never")
    refresh: PositiveInt | Literal["all", "failed"] | None = Field(
        None, description="how many pages to visit again, all, or failed"
    )
    cookies_file: str | None = Field(None, description="a file of cookies, as a browser exports them")
    headers_file: str | None = Field(None, description="a file of headers, each under its [host]")

    @field_validator("seeds", "warc", "scope", mode="before")
    @classmethod
    def _join(cls, value: object) -> object:
        """A spider's class may list them."""
        if not (isinstance(value, list | tuple | set) and all(isinstance(each, str) for each in value)):
            return value
        return " ".join(sorted(value) if isinstance(value, set) else value)

    @field_validator("include", "exclude", mode="before")
    @classmethod
    def _join_patterns(cls, value: object) -> object:
        if not isinstance(value, list | tuple | set):
            return value
        return " ".join(sorted(str(pattern).strip().replace(" ", "%20") for pattern in value)) or None

    @field_validator("max_time", mode="before")
    @classmethod
    def _in_seconds(cls, value: object) -> object:
        if isinstance(value, str) and re.fullmatch(f"(?:{_DURATION})+", text := value.strip().lower()):
            return sum(float(number) * SECONDS_IN[unit[0]] for number, unit in re.findall(_DURATION, text))
        return value

    @field_validator("job", mode="before")
    @classmethod
    def _named(cls, value: object) -> object:
        if value == "":  # which Path would read as the current folder
            raise ValueError
        return value

    @model_validator(mode="after")
    def _fetches_nothing_with_warc(self) -> Self:
        fields = type(self).model_fields
        live = [name for name in LIVE_ONLY if name in fields and getattr(self, name) != fields[name].default]
        if self.warc and live:
            raise ValueError(
                f"With warc nothing is fetched, so {live[0]} has no use; leave one of them out, or empty."
            )
        return self

    @model_validator(mode="after")
    def _has_usable_patterns(self) -> Self:
        UrlPatterns(self.include, self.exclude)
        return self

    @cached_property
    def url_patterns(self) -> UrlPatterns:
        return UrlPatterns(self.include, self.exclude)

    @cached_property
    def seed_list(self) -> Seeds:
        if not (self.seeds or self.warc):
            raise self._missing_seeds()
        return read_seeds(self.seeds) if self.seeds else Seeds()

    def _missing_seeds(self) -> InputError:
        return self._missing("seeds")

    @cached_property
    def warc_files(self) -> "WarcFiles":
        from tucuxi_scrapy.crawling.archive.sources import WarcFiles, find_warc_files

        return find_warc_files(self.warc) if self.warc else WarcFiles([], {})

    def make_scope(self, seeds: Seeds) -> Scope:
        whole_archive = bool(self.warc and not len(seeds.urls))
        return Scope(seeds, self.scope or "", whole_web=self.whole_web or whole_archive)

    @property
    def page_limit(self) -> int | None:
        return self.max_pages

    @property
    def tells_kinds(self) -> bool:
        """Whether every page is read to tell listings from content."""
        return True

    @property
    def uses_model(self) -> bool:
        """Whether pages are scored with the embedding model."""
        return False

    @property
    def least_score(self) -> float:
        """From which a page is relevant."""
        return PageScorer.threshold

    def fixed_facts(self) -> dict[str, object]:
        """What a job must be resumed with, or its pages would not be alike. Reads the input files."""
        return {"follow": self.follow}

    def current_facts(self) -> dict[str, object]:
        """What readers of the job need to know of the latest run."""
        return {}

    def stored_values(self) -> dict[str, Any]:
        values = self.model_dump(mode="json")
        texts = [name for name in ("seeds", "thesaurus", "wrapper") if values.get(name)]
        return values | {name: without_logins(values[name]) for name in texts}

    def identifying_facts(self) -> dict[str, object]:
        """What tells this command from others, where it names no job. Of a long list, its start does."""
        urls = next(self.seed_list.urls.batches(), [])
        seeds = {"urls": urls} | self.seed_list.rules()
        return self.current_facts() | {"arguments": self.stored_values(), "seeds": seeds}


class NationalArguments(Arguments):
    contact: Contact
    max_host_pages: PositiveInt | None = Field(
        100_000, description="the most pages to fetch from one host, 1 or more"
    )
    content: bool = Field(False, description="true to keep page bodies, or false")

    @model_validator(mode="before")
    @classmethod
    def _needs_no_contact_with_warc(cls, given: Mapping[str, Any]) -> Mapping[str, Any]:
        return {"contact": None, **given} if given.get("warc") else given

    @property
    def tells_kinds(self) -> bool:
        """Reading a page's text would slow a crawl that takes only its links by a third."""
        return self.content


class WrapperArguments(Arguments):
    wrapper: str = Field(description="a file that `tucuxi learn` made")

    @cached_property
    def learned_wrapper(self) -> "Wrapper":
        from tucuxi_scrapy.wrappers.records import read_wrapper

        return read_wrapper(self.wrapper)

    def fixed_facts(self) -> dict[str, object]:
        wrapper = self.learned_wrapper
        return super().fixed_facts() | {"wrapper": json.loads(wrapper.to_json()), "fields": wrapper.fields}


class TakenTopic(NamedTuple):
    """One that has been understood before, as a manifest has it."""

    thesaurus: "Thesaurus"
    given: str | None
    judgements: "list[Judgement]"


class ScoringArguments(CheckedArguments, ScoringOptions):
    """What it takes to score pages, in a crawl or after it."""

    thesaurus: str = Field(description="a sentence, terms separated by commas, example pages, or a file")
    measure: str = Field(default="hybrid", description="hybrid, cohesion, linear or exponential")
    threshold: float | None = Field(None, ge=0, le=1, description="a score from 0 to 1")

    _stored_thesaurus: str | None = None  # of the job that these arguments continue
    _reads_thesaurus: bool = True
    _taken_topic: TakenTopic | None = None

    def take_topic(self, topic: TakenTopic) -> None:
        """In place of what the argument names."""
        self._taken_topic = topic

    @property
    def taken_judgements(self) -> "list[Judgement]":
        return self._taken_topic.judgements if self._taken_topic else []

    @property
    def topic_as_given(self) -> str | None:
        """None if it is the job's own."""
        from tucuxi_scrapy.thesaurus.reading import as_given

        if self._taken_topic:
            return self._taken_topic.given
        return without_logins(as_given(self.thesaurus)) if self._reads_thesaurus else None

    def keep_stored_topic(self) -> None:
        """Once they continue a job, its thesaurus is the topic, whatever the argument names."""
        self._reads_thesaurus = False

    def continuing(self, thesaurus: str, scoring: Mapping[str, Any]) -> Self:
        """For a job with these facts: its measure holds unless one was given, and so do its example pages."""
        arguments = self.model_copy()
        for cached in ("topic", "scoring", "scorer_class", "page_scorer"):
            vars(arguments).pop(cached, None)
        if "measure" not in self.model_fields_set:
            vars(arguments)["measure"] = ScoringOptions.model_validate(scoring).measure  # still not given
        arguments._stored_thesaurus = thesaurus
        return arguments

    @cached_property
    def topic(self) -> "Thesaurus":
        from tucuxi_scrapy.embedding.loading import load_model
        from tucuxi_scrapy.thesaurus.model import Thesaurus
        from tucuxi_scrapy.thesaurus.reading import read_again, read_thesaurus

        if self._taken_topic:
            return self._taken_topic.thesaurus
        if self._stored_thesaurus and not self._reads_thesaurus:
            return Thesaurus.from_json(self._stored_thesaurus)
        model = load_model() if self.uses_model else None
        if self._stored_thesaurus:
            return read_again(self.thesaurus, model, self._stored_thesaurus)
        return read_thesaurus(self.thesaurus, model)

    @property
    def uses_model(self) -> bool:
        return "embedding" in self.scorer_class.needs

    @cached_property
    def scoring(self) -> ScoringOptions:
        return ScoringOptions(**self.model_dump(include=set(ScoringOptions.model_fields)))

    @cached_property
    def scorer_class(self) -> type[PageScorer]:
        return SCORERS.load(self.measure, self._settings)

    @cached_property
    def page_scorer(self) -> PageScorer:
        return self.scorer_class(self.topic, self.scoring)

    def _check_names(self) -> None:
        SCORERS.load(self.measure, self._settings)

    @property
    def least_score(self) -> float:
        return self.scorer_class.threshold if self.threshold is None else self.threshold

    def scoring_facts(self) -> dict[str, object]:
        """All that a score depends on besides its page."""
        from tucuxi_scrapy.relevance.cohesion import SCORING_VERSION

        scoring = self.scoring.model_dump(mode="json", exclude_defaults=True) | {"version": SCORING_VERSION}
        return {"thesaurus": self.topic.to_json(), "scoring": scoring}


class FocusedArguments(ScoringArguments, Arguments, LinkOptions):
    whole_web = True

    search: str | None = Field(None, description="the URL of a SearXNG instance")
    queries: int = Field(
        10, ge=1, le=1000, description="the number of search queries to send, from 1 to 1,000"
    )
    patience: PositiveInt | None = Field(
        None, description="how many irrelevant pages in a row end the crawl, 1 or more"
    )

    _learned_name: str | None = None

    def keep_learned_name(self, name: str | None) -> None:
        """As the job's first run wrote it, which may have been started in another folder."""
        self._learned_name = name

    @field_validator("search")
    @classmethod
    def _instance(cls, value: str) -> str:
        if not (url := typed_url(value)):
            raise ValueError
        return url

    @cached_property
    def seed_list(self) -> Seeds:
        return Seeds() if self.search and not self.seeds else super().seed_list

    def _missing_seeds(self) -> InputError:
        other = "or -a search=… with the URL of a SearXNG instance that is to find some"
        return InputError(f"{str(super()._missing_seeds()).removesuffix('.')}, {other}.")

    @cached_property
    def search_queries(self) -> list[str]:
        if not self.search:
            return []
        from tucuxi_scrapy.crawling.startup.search import make_queries
        from tucuxi_scrapy.lexicon.wordnet import load_lexicon

        return make_queries(self.topic, load_lexicon(), self.queries)

    def _check_names(self) -> None:
        super()._check_names()
        self.check_links(self._settings)

    @property
    def page_limit(self) -> int | None:
        return self.max_pages or (FOCUSED_PAGES if self.follow and not self.warc else None)

    def fixed_facts(self) -> dict[str, object]:
        facts = super().fixed_facts() | self.scoring_facts() | self.fixed_link_facts()
        return facts | {"learned": self._learned_name or facts["learned"]}

    def current_facts(self) -> dict[str, object]:
        return super().current_facts() | {"threshold": self.least_score}
