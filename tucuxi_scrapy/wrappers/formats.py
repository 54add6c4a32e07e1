"""The versions of a wrapper's file."""

from typing import Annotated, TypeVar

from pydantic import Field

FORMAT = 2

_Value = TypeVar("_Value")
# Jobs and caches know their wrapper by its text, so a key that format 1 lacks is written only if it is used.
SinceFormat2 = Annotated[_Value, Field(exclude_if=lambda value: not value)]
