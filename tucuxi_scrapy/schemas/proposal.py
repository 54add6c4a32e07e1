"""Writes the sources and their global classes as a model for the user to edit."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tucuxi_scrapy.schemas.clustering import GlobalClass, UniqueNames
from tucuxi_scrapy.schemas.local import LocalClass
from tucuxi_scrapy.schemas.reading import Schema

_HEADER = """# Proposed by `tucuxi derive`. Affinities run from 0 to 1.
# Check each class: remove a source that does not belong, and give one name to columns that mean the same.
"""


def format_proposal(schemas: list[Schema], classes: list[GlobalClass], folder: Path) -> str:
    """The model, with paths relative to the folder that it will be in."""
    names, toml = UniqueNames(), _Toml(folder.resolve())
    tables = {c: names.take(c.name, f"{c.source}_{c.name}") for schema in schemas for c in schema.classes}
    settings: dict[str, Any] = {}
    for schema in schemas:
        for key, value in schema.settings.items():
            settings[key] = value | settings.get(key, {}) if isinstance(value, dict) else value
    united = [members for schema in schemas for members in _united(schema)]
    proposals = [p for p in classes if not any(p.mappings.keys() <= old for old in united)]
    types = {local: _types(local, proposed) for proposed in proposals for local in proposed.mappings}
    lines = [_HEADER, *toml.pairs(settings)]
    for schema in schemas:
        renamed = {local.name.lower(): tables[local] for local in schema.classes}
        for local in schema.classes:
            lines += ["", f"[{'classes' if local.is_global else 'tables'}.{_key(tables[local])}]"]
            lines += [
                *toml.pairs(_renamed(local.definition, renamed) | types.get(local, {})),
                *_blanks(local),
            ]
    for proposed in proposals:
        lines += ["", f"[classes.{_key(names.take(proposed.name, f'any_{proposed.name}'))}]"]
        lines += _class_lines(proposed, tables, toml)
    return "\n".join([*lines, ""])


def _united(schema: Schema) -> Iterator[set[LocalClass]]:
    """The tables of each class that a model has already."""
    for local in schema.classes:
        if local.is_global:
            yield {table for table in schema.classes if table.name in local.definition["sources"]}


def _types(local: LocalClass, proposed: GlobalClass) -> dict[str, dict[str, str]]:
    """The class's types, for the columns that would be read as text."""
    types = {
        column: kind.type
        for name, column in proposed.mappings[local].items()
        if (kind := proposed.kinds.get(name)) and kind.type != "text"
        if column not in local.kinds or not local.definition
    }
    return {"types": types} if types else {}


def _renamed(definition: dict[str, Any], names: dict[str, str]) -> dict[str, Any]:
    definition = dict(definition)
    for setting in definition.keys() & {"url_from", "inherits"}:
        table, dot, column = definition[setting].partition(".")
        definition[setting] = names[table.strip().lower()] + dot + column
    if "sources" in definition:
        definition["sources"] = {names[name.strip().lower()]: m for name, m in definition["sources"].items()}
    return definition


def _blanks(local: LocalClass) -> Iterator[str]:
    if not local.definition:
        yield "# Say where its rows are, with `csv` or with `sqlite` and `table`:"
        yield f"# csv = {_text(f'{local.name}.csv')}"
    elif local.definition.keys() == {"wrapper"}:
        yield '# Say where its pages are:\n# url = "https://example.org/"'


def _class_lines(proposed: GlobalClass, tables: dict[LocalClass, str], toml: "_Toml") -> Iterator[str]:
    for (first, second), affinity in proposed.affinities.items():
        yield (
            f"# {_key(tables[first])} and {_key(tables[second])}: affinity {affinity.overall:.2f} "
            f"(name {affinity.name:.2f}, structure {affinity.structure:.2f})"
        )
    first_mapping, *others = proposed.mappings.values()
    if key := next((name for name in first_mapping if all(name in other for other in others)), None):
        yield f"# key = {_text(key)}  # if rows that agree in it are one and the same"
    for local, mapping in proposed.mappings.items():
        yield f"sources.{_key(tables[local])} = {toml.value(mapping)}"


class _Toml:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def pairs(self, table: dict[str, Any]) -> list[str]:
        return [f"{_key(key)} = {self.value(value)}" for key, value in table.items()]

    def value(self, value: object) -> str:
        match value:
            case dict():
                return f"{{ {', '.join(self.pairs(value))} }}"
            case list():
                return f"[{', '.join(map(self.value, value))}]"
            case Path():
                return _text(os.path.relpath(value, self._folder))
            case str():
                return _text(value)
        return str(value).lower()


def _key(name: str) -> str:
    return name if re.fullmatch(r"[\w-]+", name, re.ASCII) else _text(name)


def _text(text: str) -> str:
    escaped = (f"\\{c}" if c in '"\\' else c if c.isprintable() else f"\\U{ord(c):08X}" for c in text)
    return f'"{"".join(escaped)}"'
