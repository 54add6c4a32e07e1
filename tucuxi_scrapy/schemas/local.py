"""A local class: one table of one source, whatever format described it."""

from dataclasses import dataclass, field
from typing import Any

from tucuxi_scrapy.mediator.local import DECLARED_TYPES
from tucuxi_scrapy.mediator.values import Column

MAX_CLASSES = 1000
MAX_COLUMNS = 2000  # of one class


@dataclass(eq=False)
class LocalClass:
    name: str
    source: str  # the stem of its file
    columns: list[str] = field(default_factory=list)
    kinds: dict[str, Column] = field(default_factory=dict)  # a column without one takes any single type
    key: list[str] = field(default_factory=list)  # in lower case, like the columns of `references`
    unique: list[list[str]] = field(default_factory=list)  # other sets of columns that identify a row
    parents: list[str] = field(default_factory=list)  # classes of the same source, like `references`
    references: list[tuple[list[str], str]] = field(default_factory=list)  # columns, and where they lead
    definition: dict[str, Any] = field(default_factory=dict)  # as in a model; DDL gives none
    is_site: bool = False  # designed apart from the other classes of its source
    has_fixed_types: bool = False  # a class of its model depends on them

    @property
    def is_global(self) -> bool:
        """Whether a model has it as a class already."""
        return "sources" in self.definition

    @property
    def links(self) -> set[str]:
        return {column for columns, _ in self.references for column in columns}

    @property
    def broader(self) -> list[str]:
        """A row whose whole key is a foreign key is one of the rows that it refers to."""
        by_key = [name for columns, name in self.references if columns and set(columns) == set(self.key)]
        return [name for name in self.parents + by_key if name != self.name]


def column_type(declared: str) -> Column:
    """The type that a model gives to a column of this SQL type."""
    return Column(next((kind for word, kind in DECLARED_TYPES.items() if word in declared.upper()), "text"))
