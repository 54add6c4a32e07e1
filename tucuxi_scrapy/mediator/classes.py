"""What a class takes from each of its sources, and how their rows become its own."""

from collections.abc import Callable, Collection, Hashable

from tucuxi_scrapy.mediator.model import URL, Class, Model, ModelTable, linking_source
from tucuxi_scrapy.mediator.rows import Row, members

RowsOf = Callable[[str], list[Row]]


def is_looked_up(model: Model, owner: Class, source: str) -> bool:
    """Whether the source is a URL template, filled in with the keys that the other sources give."""

    def takes_key(name: str) -> bool:
        table = model.tables.get(name)
        return bool(table and table.inputs == [owner.sources[name].get(owner.key or "")])

    others = (name for name in owner.sources if not linking_source(model, owner, name))
    return takes_key(source) and not all(map(takes_key, others))


def gives_rows(model: Model, owner: Class, source: str) -> bool:
    """Whether the source creates rows of the class. Other sources only add columns to those rows."""
    return not linking_source(model, owner, source) and not is_looked_up(model, owner, source)


def sources_for(model: Model, owner: Class, columns: Collection[str]) -> dict[str, set[str]]:
    """The sources that these columns need, each with its own columns, and after those that it depends on."""
    needed: dict[str, set[str]] = {}

    def need(source: str) -> set[str]:
        mapping = owner.sources[source]
        own = {mapping[column] for column in columns if column in mapping and column != owner.key}
        if link := linking_source(model, owner, source):
            need(link[0]).add(link[1])
        elif owner.key:
            own.add(mapping[owner.key])
        return needed.setdefault(source, own)

    for source in owner.sources:
        if gives_rows(model, owner, source):
            need(source)
    for source, mapping in owner.sources.items():
        if (mapping.keys() - {owner.key}).intersection(columns):
            need(source)
    return needed


def base_columns(model: Model, owner: Class) -> set[str]:
    """The columns whose values come only from the sources that create rows."""
    adding = (mapping for source, mapping in owner.sources.items() if not gives_rows(model, owner, source))
    return set().union(*owner.sources.values()).difference(*adding)


def inherited(owner: Class, columns: Collection[str]) -> set[str]:
    return set(columns).difference(*owner.sources.values())


def required_tables(model: Model, name: str, columns: Collection[str]) -> dict[str, set[str]]:
    """The tables, and their columns, that these columns of a table or class may need."""
    relation = model.relations[name]
    found: dict[str, set[str]] = {}
    if isinstance(relation, ModelTable):
        found[name] = set(columns)
        parts = [(relation.link[0], {relation.link[1]})] if relation.link else []
    else:
        parts = list(sources_for(model, relation, columns).items())
        if relation.inherits and relation.key and (rest := inherited(relation, columns)):
            parts.append((relation.inherits, rest | {relation.key}))
    for part, own in parts:
        for table, theirs in required_tables(model, part, own).items():
            found.setdefault(table, set()).update(theirs)
    return found


def keyed_rows(model: Model, owner: Class, source: str, rows_of: RowsOf) -> list[tuple[Hashable, Row]]:
    """A source's rows, each with its key, or with a tuple of its own if it has none."""
    if link := linking_source(model, owner, source):
        by_page: dict[object, list[Row]] = {}
        for row in rows_of(source):
            by_page.setdefault(row[URL], []).append(row)
        return [
            (key, row)
            for key, linking in keyed_rows(model, owner, link[0], rows_of)
            for url in members(linking.get(link[1]))
            for row in by_page.get(url, [])
        ]
    column = owner.sources[source].get(owner.key or "", "")
    return [
        ((source, number) if (key := row.get(column)) is None or isinstance(key, list) else key, row)
        for number, row in enumerate(rows_of(source))
    ]


def class_rows(model: Model, owner: Class, rows_of: RowsOf) -> list[Row]:
    sources = {source: keyed_rows(model, owner, source, rows_of) for source in owner.sources}
    merged: dict[Hashable, Row] = {
        key: {} for source, rows in sources.items() if gives_rows(model, owner, source) for key, _ in rows
    }
    for source, rows in sources.items():
        mapping = dict(owner.sources[source])
        if not gives_rows(model, owner, source):
            mapping.pop(owner.key or "", None)
        for key, row in rows:
            _fill(merged.get(key, {}), row, mapping)
    if owner.inherits and owner.key:
        mapping = {column: column for column in inherited(owner, owner.columns)}
        for row in rows_of(owner.inherits):
            for key in members(row.get(owner.key)):
                _fill(merged.get(key, {}), row, mapping)
    return list(merged.values())


def _fill(target: Row, row: Row, mapping: dict[str, str]) -> None:
    for own, theirs in mapping.items():
        if target.get(own) is None:
            target[own] = row.get(theirs)
