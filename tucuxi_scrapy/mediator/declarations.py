"""The schema of a model's TOML file, and the messages for mistakes in it."""

import re
import tomllib
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, ValidationError, model_validator

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.utils.files import read_text

Texts = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def unknown(what: str, name: str, choices: Iterable[str]) -> str:
    choices = list(choices)
    near = get_close_matches(name.lower(), choices, 1)
    advice = f"did you mean {near[0]}?" if near else f"choose from {', '.join(choices) or 'none'}."
    return f"there is no {what} {name!r}; {advice}"


def one_of(name: str, choices: Collection[str], what: str, place: str) -> str:
    """The choice that matches the name. As in SQL, letter case is ignored."""
    for choice in choices:
        if choice.lower() == name.strip().lower():
            return choice
    raise InputError(f"{place}: {unknown(what, name, choices)}")


def _seconds(text: object) -> float:
    if match := re.fullmatch(r"(\d+(?:\.\d+)?) *([smhd])", str(text).strip().lower()):
        return float(match[1]) * SECONDS[match[2]]
    raise ValueError('write a number and s, m, h or d, such as "7d".')


class _Section(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _has_known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            raise ValueError("it must be a section of keys and values.")
        for key in data:
            if key not in cls.model_fields:
                raise ValueError(unknown("key", key, cls.model_fields))
        return data


class TableSection(_Section):
    wrapper: str | None = None
    url: Texts = []
    url_from: str | None = None
    next: bool = False
    csv: str | None = None
    sqlite: str | None = None
    table: str | None = None
    job: str | None = None
    of_type: str | None = None
    types: dict[str, str] = {}
    decimal: Literal[".", ","] | None = None
    dates: Literal["dmy", "mdy"] | None = None
    lifetime: Annotated[float, BeforeValidator(_seconds)] = SECONDS["d"]

    @model_validator(mode="after")
    def _has_one_origin(self) -> "TableSection":
        origin = {key for key in ("wrapper", "url", "url_from", "csv", "sqlite", "job") if getattr(self, key)}
        if origin not in ({"wrapper", "url"}, {"wrapper", "url_from"}, {"csv"}, {"sqlite"}, {"job"}):
            raise ValueError("give it wrapper and url, or wrapper and url_from, or csv, or sqlite, or job.")
        if self.of_type and not self.job:
            raise ValueError("only what a job's pages declare has a type; remove of_type.")
        if self.next and not self.wrapper:
            raise ValueError("only pages have a next link; remove next.")
        return self


class ClassSection(_Section):
    key: str | None = None
    inherits: str | None = None
    sources: dict[str, Annotated[dict[str, str], Field(min_length=1)]] = Field(min_length=1)


class ModelFile(_Section):
    cache_mb: float = Field(100, ge=0, allow_inf_nan=False)
    max_pages: int = Field(10_000, ge=1)
    aliases: dict[str, Texts] = {}
    tables: dict[str, TableSection] = Field(min_length=1)
    classes: dict[str, ClassSection] = {}


def is_model(path: Path) -> bool:
    """Whether a TOML file is meant as a model, even if it has a mistake."""
    try:
        return "tables" in tomllib.loads(text := read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError):
        return "[tables" in text
    except InputError:
        return False


def read_declarations(path: Path) -> ModelFile:
    try:
        return ModelFile.model_validate(tomllib.loads(read_text(path)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not TOML: {error}; correct it there.") from None
    except ValidationError as error:
        first = error.errors()[0]
        place = ", ".join(filter(None, [str(path), ".".join(map(str, first["loc"]))]))
        cause = "this is missing; add it." if first["type"] == "missing" else first["msg"]
        raise InputError(f"{place}: {cause.removeprefix('Value error, ')}") from None
