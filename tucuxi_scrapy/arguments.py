"""Spider arguments, checked before anything is fetched."""

from collections.abc import Mapping
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError, field_validator

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.strategies.base import BreadthFirst, Strategy
from tucuxi_scrapy.web.scope import Scope
from tucuxi_scrapy.web.seeds import Seeds, read_seeds

if TYPE_CHECKING:
    from tucuxi_scrapy.relevance.cohesion import Scorer
    from tucuxi_scrapy.thesaurus.model import Thesaurus

FOCUSED_PAGES = 1000


class Arguments(BaseModel):
    """What every profile takes. A description completes the sentence "Give …"."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, str_min_length=1)
    whole_web: ClassVar[bool] = False

    seeds: str = Field(description="a URL, several separated by spaces, or a file of them")
    job: Path | None = Field(None, description="the job's folder")
    contact: str | None = Field(
        None,
        pattern=r"^(https?://[!-'*-~]+|[!-'*-~]+@[!-'*-~]+)$",
        description="the URL or e-mail address at which site owners reach you",
    )
    scope: str | None = Field(None, description="domains such as it or example.org")
    max_pages: PositiveInt | None = Field(None, description="a whole number above 0")
    follow: bool = Field(True, description="true or false")
    content: bool = Field(True, description="true or false")

    @field_validator("seeds", "scope", mode="before")
    @classmethod
    def _join(cls, value: object) -> object:
        """A spider's class may list them."""
        return " ".join(value) if isinstance(value, list | tuple) else value

    @field_validator("job", mode="before")
    @classmethod
    def _named(cls, value: object) -> object:
        if value == "":  # which Path would read as the current folder
            raise ValueError
        return value

    @classmethod
    def check(cls, given: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(given)
        except ValidationError as invalid:
            error = min(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
        name = str(error["loc"][0])
        if name not in cls.model_fields:
            choices = get_close_matches(name, cls.model_fields, 1) or cls.model_fields
            raise InputError(f"There is no argument {name!r}; use {', '.join(choices)}.")
        wanted = cls.model_fields[name].description
        if error["type"] == "missing":
            raise InputError(f"The argument {name} is missing; add -a {name}=… with {wanted}.")
        raise InputError(f"The argument {name} cannot be {str(given[name])[:80]!r}; give {wanted}.")

    @cached_property
    def seed_list(self) -> Seeds:
        return read_seeds(self.seeds)

    def make_scope(self) -> Scope:
        return Scope(self.seed_list, self.scope or "", whole_web=self.whole_web)

    def make_strategy(self) -> Strategy:
        return BreadthFirst()

    @property
    def page_limit(self) -> int | None:
        return self.max_pages

    def fixed_facts(self) -> dict[str, object]:
        """What a job must be resumed with, or its pages would not be alike. Reads the input files."""
        return {"follow": self.follow}

    def current_facts(self) -> dict[str, object]:
        """What readers of the job need to know of the latest run."""
        return {"arguments": self.model_dump(mode="json")}


class FocusedArguments(Arguments):
    whole_web = True

    thesaurus: str = Field(description="a file with one term a line, or terms separated by commas")
    threshold: float | None = Field(None, ge=0, le=1, description="a score from 0 to 1")
    nouns: Literal["lexicon", "spacy"] = Field("lexicon", description="lexicon or spacy")

    @cached_property
    def topic(self) -> "Thesaurus":
        from tucuxi_scrapy.thesaurus.reading import read_thesaurus

        return read_thesaurus(self.thesaurus)

    @cached_property
    def scorer(self) -> "Scorer":
        from tucuxi_scrapy.lexicon.wordnet import load_lexicon
        from tucuxi_scrapy.relevance.cohesion import Scorer

        return Scorer(load_lexicon(), self.topic)

    def make_strategy(self) -> Strategy:
        from tucuxi_scrapy.strategies.concepts import ConceptsFirst

        return ConceptsFirst(self.scorer)

    @property
    def least_score(self) -> float:
        from tucuxi_scrapy.relevance.cohesion import DEFAULT_THRESHOLD

        return DEFAULT_THRESHOLD if self.threshold is None else self.threshold

    @property
    def page_limit(self) -> int | None:
        return self.max_pages or (FOCUSED_PAGES if self.follow else None)

    def fixed_facts(self) -> dict[str, object]:
        return super().fixed_facts() | {"thesaurus": self.topic.to_json(), "nouns": self.nouns}

    def current_facts(self) -> dict[str, object]:
        return super().current_facts() | {"threshold": self.least_score}
