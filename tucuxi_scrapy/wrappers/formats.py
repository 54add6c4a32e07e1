"""The versions of a wrapper's file."""

from typing import Annotated, TypeVar

from pydantic import Field

FORMAT = 3

_Value = TypeVar("_Value")
# Jobs and caches know their wrapper by its text, so a key that older formats lack is written only if used.
SinceFormat2 = Annotated[_Value, Field(exclude_if=lambda value: not value)]
SinceFormat3 = Annotated[_Value, Field(exclude_if=lambda value: not value)]
