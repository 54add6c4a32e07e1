"""The model: tables on pages or in files, and the classes that unite them."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from urllib.parse import urlsplit

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.mediator.declarations import (
    ClassSection,
    ModelFile,
    TableSection,
    one_of,
    read_declarations,
)
from tucuxi_scrapy.mediator.local import LocalRow, read_csv, read_declared, read_sqlite
from tucuxi_scrapy.mediator.sources import WrappedSource
from tucuxi_scrapy.mediator.values import TYPES, Column, Notation
from tucuxi_scrapy.web.urls.normalising import normalise
from tucuxi_scrapy.wrappers.records import read_wrapper

URL = "_url"
INPUT = re.compile(r"\{([^{}]*)\}")


@dataclass
class ModelTable:
    name: str
    columns: dict[str, Column]
    notation: Notation
    source: WrappedSource | None = None
    urls: list[str] = field(default_factory=list)  # or templates, if it has inputs
    inputs: list[str] = field(default_factory=list)
    url_from: str | None = None  # "table.column"
    rows: list[LocalRow] = field(default_factory=list)  # of a local table

    @property
    def link(self) -> tuple[str, str] | None:
        """The table and the column that name its pages."""
        table, _, column = (self.url_from or "").partition(".")
        return (table, column) if table else None


@dataclass
class Class:
    name: str
    columns: dict[str, Column]
    sources: dict[str, dict[str, str]]  # for each, the class's columns to the source's
    key: str | None
    inherits: str | None


@dataclass
class Model:
    tables: dict[str, ModelTable]
    classes: dict[str, Class]
    aliases: dict[str, str]  # from each alias to the name that results use
    cache_mb: float
    max_pages: int
    unreadable: dict[str, str] = field(default_factory=dict)  # why, by a relation's name in lower case

    @property
    def relations(self) -> dict[str, ModelTable | Class]:
        return {**self.tables, **self.classes}

    @property
    def sources(self) -> dict[str, WrappedSource]:
        return {name: table.source for name, table in self.tables.items() if table.source}

    @property
    def hosts(self) -> set[str]:
        """The hosts of the URLs in the model's file."""
        urls = (normalise(url) for table in self.tables.values() for url in table.urls)
        return {host for url in urls if url and (host := urlsplit(url).hostname)}


def read_model(path: Path, *, in_part: bool = False) -> Model:
    """`in_part` leaves out the tables that cannot be read, and what is built on them, if any others can."""
    file = read_declarations(path)
    _check_names([*file.tables, *file.classes], str(path))
    model = Model({}, {}, _aliases(file.aliases, f"{path}, aliases"), file.cache_mb, file.max_pages)
    for name, table in file.tables.items():
        try:
            model.tables[name] = _table(name, table, path.parent, f"{path}, tables.{name}")
        except InputError as error:
            if not in_part:
                raise
            model.unreadable[name.lower()] = str(error)
    while lost := [n for n, t in model.tables.items() if t.link and _loses_source(model, n, t.link[:1])]:
        model.tables = {name: table for name, table in model.tables.items() if name not in lost}
    if not model.tables:
        raise InputError(next(iter(model.unreadable.values())))
    _resolve_links(model.tables, path)
    for name in _class_order(file, path):
        section = file.classes[name]
        if not _loses_source(model, name, [*section.sources, section.inherits or ""]):
            model.classes[name] = _class(name, section, model, f"{path}, classes.{name}")
    return model


def _loses_source(model: Model, name: str, sources: Iterable[str]) -> bool:
    """Notes a relation as unreadable if one of its sources is."""
    reasons = (model.unreadable.get(source.strip().lower()) for source in sources)
    if reason := next(filter(None, reasons), None):
        model.unreadable[name.lower()] = reason
    return bool(reason)


def _resolve_links(tables: dict[str, ModelTable], path: Path) -> None:
    """Spells each `url_from` as its table and column are declared, and refuses cycles."""
    for name, table in tables.items():
        if table.link:
            place = f"{path}, tables.{name}.url_from"
            parent = tables[one_of(table.link[0], tables, "table", place)]
            table.url_from = f"{parent.name}.{one_of(table.link[1], parent.columns, 'column', place)}"
    _dependency_order({name: table.link[:1] for name, table in tables.items() if table.link}, path)


def _class_order(file: ModelFile, path: Path) -> list[str]:
    """The classes, each after those that it is built from."""
    names = [*file.tables, *file.classes]
    needs = {
        name: [
            one_of(other, names, "table or class", f"{path}, classes.{name}")
            for other in filter(None, [*section.sources, section.inherits])
        ]
        for name, section in file.classes.items()
    }
    return [name for name in _dependency_order(needs, path) if name in file.classes]


def named_files(path: Path) -> list[Path]:
    """What `read_model` would open besides the model itself."""
    tables = read_declarations(path).tables.values()
    files = [_path_in(path.parent, name) for t in tables for name in (t.wrapper, t.csv, t.sqlite) if name]
    jobs = [_path_in(path.parent, table.job) for table in tables if table.job]
    return [*files, *jobs, *(file for job in jobs for file in job.glob("*"))]


def _path_in(folder: Path, name: str) -> Path:
    return folder / os.path.expanduser(name)  # noqa: PTH111 (Path's fails on a name such as "~old.csv")


def _dependency_order(needs: Mapping[str, Iterable[str]], path: Path) -> list[str]:
    try:
        return list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        cycle = " needs ".join(reversed(error.args[1]))
        raise InputError(f"{path}: {cycle}, which is a cycle; break it.") from None


def _check_names(names: Iterable[str], place: str) -> None:
    seen = set()
    for name in names:
        if name.lower() in seen:
            raise InputError(f"{place}: the name {name!r} is used twice; rename one.")
        seen.add(name.lower())


def _aliases(declared: dict[str, list[str]], place: str) -> dict[str, str]:
    used: dict[str, str] = {}
    for name, others in declared.items():
        for other in (name, *others):
            if used.setdefault(other, name) != name:
                raise InputError(f"{place}: {other!r} stands for {used[other]!r} and {name!r}; keep one.")
    return used


def _table(name: str, section: TableSection, folder: Path, place: str) -> ModelTable:
    table = ModelTable(name, {}, Notation(section.decimal, section.dates), url_from=section.url_from)
    try:
        if section.wrapper:
            _add_pages(table, section, _path_in(folder, section.wrapper))
        elif section.csv:
            table.columns, table.rows = read_csv(_path_in(folder, section.csv))
        elif section.sqlite:
            file = _path_in(folder, section.sqlite)
            table.columns, table.rows = read_sqlite(file, section.table or name)
        elif section.job:
            table.columns, table.rows = read_declared(_path_in(folder, section.job), section.of_type)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    _check_names(table.columns, place)
    for written, kind in section.types.items():
        column = one_of(written, [c for c in table.columns if c != URL], "column", f"{place}.types")
        kind = one_of(kind, TYPES, "type", f"{place}.types.{written}")
        table.columns[column] = table.columns[column]._replace(type=kind)
    return table


def _add_pages(table: ModelTable, section: TableSection, wrapper_path: Path) -> None:
    table.urls = list(dict.fromkeys(section.url))
    table.inputs = list(dict.fromkeys(INPUT.findall("".join(table.urls))))
    for url in table.urls:
        if not normalise(INPUT.sub("x", url)):
            raise InputError(f"{url!r} is not a URL; start it with https:// or http://.")
        if "{" in urlsplit(url).netloc:
            raise InputError(f"{url} has an input in its host; put inputs in the path or the query.")
        if set(INPUT.findall(url)) != set(table.inputs) or {"", URL} & set(table.inputs):
            raise InputError("its URLs must all have the same inputs, each with a name such as {country}.")
    wrapper = read_wrapper(str(wrapper_path))
    table.source = WrappedSource(table.name, wrapper, section.lifetime, bool(table.inputs), section.next)
    table.columns = {name: Column(many=many) for name, many in wrapper.fields.items()}
    table.columns |= dict.fromkeys([*table.inputs, URL], Column())


def _class(name: str, section: ClassSection, model: Model, place: str) -> Class:
    owner = Class(name, {}, {}, None, None)
    for source, mapping in section.sources.items():
        _add_source(owner, source, mapping, model, f"{place}.sources.{source}")
    if section.key:
        _set_key(owner, section.key, model, place)
    if section.inherits:
        _inherit(owner, section.inherits, model, place)
    _check_names(owner.columns, place)
    return owner


def _add_source(owner: Class, name: str, mapping: dict[str, str], model: Model, place: str) -> None:
    source = model.relations[one_of(name, model.relations, "table or class", place)]
    owner.sources[source.name] = {
        own: one_of(theirs, source.columns, "column", f"{place}.{own}") for own, theirs in mapping.items()
    }
    for own, theirs in owner.sources[source.name].items():
        _add_column(owner, own, source.columns[theirs], place)


def _set_key(owner: Class, key: str, model: Model, place: str) -> None:
    owner.key = one_of(key, owner.columns, "column", f"{place}.key")
    if owner.columns[owner.key].many:
        raise InputError(f"{place}.key: {owner.key} holds many values; choose a column that holds one.")
    for source, mapping in owner.sources.items():
        if owner.key not in mapping and not linking_source(model, owner, source):
            raise InputError(f"{place}.sources.{source}: it lacks the key; map {owner.key} to a column.")


def _inherit(owner: Class, name: str, model: Model, place: str) -> None:
    parent = model.relations[one_of(name, model.relations, "table or class", place)]
    if owner.key not in parent.columns:
        raise InputError(f"{place}.key: to inherit, name a key that is a column of {parent.name} too.")
    _add_column(owner, owner.key, parent.columns[owner.key], f"{place}.inherits")
    owner.inherits = parent.name
    owner.columns |= {column: kind for column, kind in parent.columns.items() if column not in owner.columns}


def _add_column(owner: Class, column: str, kind: Column, place: str) -> None:
    if (earlier := owner.columns.setdefault(column, kind)) != kind:
        raise InputError(f"{place}: {column} is {kind} here and {earlier} elsewhere; give it one type.")


def linking_source(model: Model, owner: Class, source: str) -> tuple[str, str] | None:
    """The other source of the class, and its column, whose values are this source's URLs.

    Only a class with a key joins its sources in this way.
    """
    link = model.tables[source].link if source in model.tables else None
    return link if owner.key and link and link[0] in owner.sources else None
