"""Writes the sources and their global classes as a model for the user to edit."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import Table

from tucuxi_scrapy.mediator.values import Column
from tucuxi_scrapy.schemas.clustering import GlobalClass
from tucuxi_scrapy.schemas.columns import UniqueNames
from tucuxi_scrapy.schemas.local import LocalClass
from tucuxi_scrapy.schemas.reading import Schema

_HEADER = """Proposed by `tucuxi derive`. Affinities run from 0 to 1.
Check each class: remove a source that does not belong, and give one name to columns that mean the same."""


def format_proposal(schemas: list[Schema], classes: list[GlobalClass], folder: Path) -> str:
    """The model, with paths relative to the folder that it will be in."""
    unique, folder = UniqueNames(), folder.resolve()
    names = {c: unique.take(c.name, f"{c.source}_{c.name}") for schema in schemas for c in schema.classes}
    existing = [members for schema in schemas for members in _existing_classes(schema)]
    proposals = [p for p in classes if not any(p.mappings.keys() <= members for members in existing)]
    types = {local: _types(local, proposed) for proposed in proposals for local in proposed.mappings}

    sections: dict[str, dict[str, Table]] = {"tables": {}, "classes": {}}
    for schema in schemas:
        renamed = {local.name.lower(): names[local] for local in schema.classes}
        for local in schema.classes:
            definition = _renamed(local.definition, renamed)
            if changed := types.get(local):
                lowered = {column.lower() for column in changed}
                kept = {
                    c: kind for c, kind in definition.get("types", {}).items() if c.lower() not in lowered
                }
                definition["types"] = kept | changed
            section = sections["classes" if local.is_global else "tables"]
            section[names[local]] = _local_table(local, definition, folder)
    for proposed in proposals:
        sections["classes"][unique.take(proposed.name, f"any_{proposed.name}")] = _class_table(
            proposed, names
        )

    document = tomlkit.document().add(tomlkit.comment(_HEADER))
    for key, value in _settings(schemas).items():
        document.add(key, _inline(value))
    document.update({name: tables for name, tables in sections.items() if tables})
    return tomlkit.dumps(document)


def _settings(schemas: list[Schema]) -> dict[str, Any]:
    """The models' own settings. Their aliases are merged, and the first model's win."""
    settings: dict[str, Any] = {}
    for schema in schemas:
        for key, value in schema.settings.items():
            settings[key] = value | settings.get(key, {}) if isinstance(value, dict) else value
    return settings


def _existing_classes(schema: Schema) -> Iterator[set[LocalClass]]:
    """The tables of each class that a model has already."""
    for local in schema.classes:
        if local.is_global:
            yield {table for table in schema.classes if table.name in local.definition["sources"]}


def _types(local: LocalClass, proposed: GlobalClass) -> dict[str, str]:
    """The class's types, for the columns that could be read as another: a CSV file has only text."""
    types = {}
    for name, column in proposed.mappings[local].items():
        read_as = {local.kinds.get(column, Column()).type} | (set() if local.definition else {"text"})
        if read_as != {proposed.kinds[name].type}:
            types[column] = proposed.kinds[name].type
    return types


def _renamed(definition: dict[str, Any], names: dict[str, str]) -> dict[str, Any]:
    definition = dict(definition)
    for setting in definition.keys() & {"url_from", "inherits"}:
        table, dot, column = definition[setting].partition(".")
        definition[setting] = names[table.strip().lower()] + dot + column
    if "sources" in definition:
        definition["sources"] = {names[name.strip().lower()]: m for name, m in definition["sources"].items()}
    return definition


def _local_table(local: LocalClass, definition: dict[str, Any], folder: Path) -> Table:
    """A source's table or class, with comments where the user must say where its rows are."""
    table = tomlkit.table()
    for key, value in definition.items():
        table.add(key, os.path.relpath(value, folder) if isinstance(value, Path) else _inline(value))
    if not local.definition:
        table.add(tomlkit.comment("Say where its rows are, with `csv` or with `sqlite` and `table`:"))
        table.add(tomlkit.comment(f"csv = {_quoted(f'{local.name}.csv')}"))
    elif local.definition.keys() == {"wrapper"}:
        table.add(tomlkit.comment("Say where its pages are:"))
        table.add(tomlkit.comment('url = "https://example.org/"'))
    return table


def _class_table(proposed: GlobalClass, names: dict[LocalClass, str]) -> Table:
    """A proposed class, under comments that give its affinities and suggest a key."""
    table = tomlkit.table()
    for pair, affinity in proposed.affinities.items():
        members = " and ".join(tomlkit.key(names[local]).as_string() for local in pair)
        parts = f"name {affinity.name:.2f}, structure {affinity.structure:.2f}, links {affinity.links:.2f}"
        table.add(tomlkit.comment(f"{members}: affinity {affinity.overall:.2f} ({parts})"))
    if proposed.key:
        table.add(
            tomlkit.comment(f"key = {_quoted(proposed.key)}  # if rows that agree in it are one and the same")
        )
    for local, mapping in proposed.mappings.items():
        table.add(tomlkit.key(["sources", names[local]]), _inline(mapping))
    return table


def _inline(value: Any) -> Any:
    """The value, with any dictionary as an inline table so that it stays on its key's line."""
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update({key: _inline(member) for key, member in value.items()})
    return table


def _quoted(text: str) -> str:
    return tomlkit.string(text).as_string()
