"""Reads the local classes of models, wrappers, SQL files and SQLite databases."""

import sqlite3
import tomllib
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.mediator.model import read_model
from tucuxi_scrapy.mediator.values import Column
from tucuxi_scrapy.schemas.ddl import read_ddl
from tucuxi_scrapy.schemas.local import MAX_CLASSES, MAX_COLUMNS, LocalClass, column_type
from tucuxi_scrapy.utils.files import read_text
from tucuxi_scrapy.wrappers.records import read_wrapper

_SQLITE_HEADER = b"SQLite format 3\0"
_OWN_TABLES = r"""SELECT name FROM pragma_table_list
    WHERE schema = 'main' AND type = 'table' AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY name"""
_UNIQUE_COLUMNS = """SELECT list.name, lower(coalesce(info.name, ''))
    FROM pragma_index_list(?) AS list, pragma_index_info(list.name) AS info
    WHERE list."unique" AND NOT list.partial"""


class Schema(NamedTuple):
    classes: list[LocalClass]
    settings: dict[str, Any]  # what a model says besides its tables and classes


def read_schemas(paths: list[Path]) -> list[Schema]:
    schemas = [_read(path) for path in {path.resolve(): path for path in paths}.values()]
    classes = [local for schema in schemas for local in schema.classes]
    if len(classes) > MAX_CLASSES or any(len(local.columns) > MAX_COLUMNS for local in classes):
        raise InputError(
            f"There are over {MAX_CLASSES:,} tables, or one has over {MAX_COLUMNS:,} columns; name fewer."
        )
    return schemas


def _read(path: Path) -> Schema:
    if path.suffix.lower() == ".toml":
        return _model(path)
    if path.suffix.lower() == ".json" or path.is_dir():
        return Schema([_wrapper(path)], {})
    classes = _database(path) if _is_database(path) else _sql(path)
    if not classes:
        raise InputError(
            f"{path} defines no table; name a model, a wrapper, SQL with CREATE TABLE, or SQLite."
        )
    return Schema(classes, {})


def _is_database(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER
    except OSError as error:
        raise InputError(f"Cannot read {path} ({error.strerror}); check the path.") from None


def _sql(path: Path) -> list[LocalClass]:
    text = read_text(path)
    try:
        return read_ddl(text, path.stem)
    except InputError as error:
        raise InputError(f"In {path}, {error}.") from None


def _database(path: Path) -> list[LocalClass]:
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as db:
            return [_table(db, name, path) for (name,) in db.execute(_OWN_TABLES)]
    except sqlite3.Error as error:
        raise InputError(f"Cannot read the database {path} ({error}); name an undamaged copy.") from None


def _table(db: sqlite3.Connection, name: str, path: Path) -> LocalClass:
    columns = db.execute("SELECT name, type, pk FROM pragma_table_xinfo(?)", [name]).fetchall()
    foreign = defaultdict(list)
    for number, target, column in db.execute(
        'SELECT id, "table", "from" FROM pragma_foreign_key_list(?)', [name]
    ):
        foreign[number, target].append(column.lower())
    unique = defaultdict(list)
    for index, column in db.execute(_UNIQUE_COLUMNS, [name]):
        unique[index].append(column)
    return LocalClass(
        name,
        path.stem,
        [column for column, _, _ in columns],
        {column: column_type(declared) for column, declared, _ in columns},
        key=[column.lower() for column, _, is_key in columns if is_key],
        unique=list(unique.values()),
        references=[(own, target) for (_, target), own in foreign.items()],
        definition={"sqlite": path.resolve(), "table": name},
    )


def _wrapper(path: Path) -> LocalClass:
    wrapper, path = read_wrapper(str(path)), path.resolve()
    name = path.parent.name if path.stem == "wrapper" else path.stem
    urls = [url for url in wrapper.example_urls if url.startswith(("http://", "https://"))]
    definition: dict[str, Any] = {"wrapper": path} | ({"url": urls} if urls else {})
    lists = {field: Column(many=True) for field, is_many in wrapper.fields.items() if is_many}
    return LocalClass(name, name, list(wrapper.fields), lists, definition=definition, is_site=True)


def _model(path: Path) -> Schema:
    model, written = read_model(path), tomllib.loads(read_text(path))
    classes = []
    in_use = {name for owner in model.classes.values() for name in (*owner.sources, owner.inherits)}
    for section, parts in (("tables", model.tables), ("classes", model.classes)):
        for name, definition in written.pop(section, {}).items():
            for setting in definition.keys() & {"wrapper", "csv", "sqlite"}:
                definition[setting] = (path.parent / Path(definition[setting]).expanduser()).resolve()
            columns = [column for column in parts[name].columns if not column.startswith("_")]
            local = LocalClass(name, path.stem, columns, definition=definition, is_site=True)
            local.kinds = dict(parts[name].columns)
            local.has_fixed_types = name in in_use
            local.unique = [
                [owner.sources[name][owner.key].lower()]
                for owner in model.classes.values()
                if owner.key and owner.key in owner.sources.get(name, ())
            ]
            local.parents = [definition["inherits"]] if "inherits" in definition else []
            if "url_from" in definition:
                local.references.append(([], definition["url_from"].partition(".")[0]))
            classes.append(local)
    return Schema(classes, written)
