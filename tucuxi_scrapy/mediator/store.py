"""The rows that a query has loaded so far, and the loading of more."""

from collections.abc import Collection
from copy import copy, deepcopy
from urllib.parse import quote

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.mediator import classes
from tucuxi_scrapy.mediator.losses import Loss, losses_of
from tucuxi_scrapy.mediator.model import INPUT, URL, Class, Model, ModelTable, linking_source
from tucuxi_scrapy.mediator.rows import Row, RowConverter, members, with_notation_columns
from tucuxi_scrapy.mediator.sources import ListCursor, PageRecords, Pages
from tucuxi_scrapy.mediator.values import Cell
from tucuxi_scrapy.utils.terminal import counted
from tucuxi_scrapy.web.urls.normalising import normalise

# The combinations of column values that a query needs. An empty one matches every row.
Bindings = list[Row]
EVERYTHING: Bindings = [{}]


class UnboundInputError(InputError):
    def __init__(self, table: ModelTable, column: str) -> None:
        super().__init__(
            f"The table {table.name} needs a value for {column}; "
            f"add {column} = '…' or {column} IN (…), or join it to a table "
            "(not to a subquery that groups, limits or has VALUES)."
        )


class RowStore:
    def __init__(self, model: Model, needed: dict[str, set[str]], pages: Pages) -> None:
        """`needed` has the columns that the whole query takes from each table."""
        self.model, self.pages, self.converter = model, pages, RowConverter(model)
        self.allowed: dict[str, int] = {}  # pages, for the tables of which a part may be enough
        self.cut_short: list[str] = []  # those of them that were asked for more
        self.missing: dict[str, set[str]] = {name: set() for name in model.tables}  # URLs, in a dry run
        self._needed, self._is_dry_run, self._fetched = needed, False, 0
        self._read: dict[str, dict[str, list[Row]]] = {name: {} for name in model.tables}
        self._visited: dict[str, dict[str, PageRecords]] = {name: {} for name in model.tables}
        self._cursors: dict[tuple[str, str], ListCursor] = {}  # of unfinished lists, by table and first URL
        for name, columns in needed.items():
            if not (table := model.tables[name]).source:
                self._read[name][""] = self.converter.rows(table, table.rows, columns, "its file")

    def dry_run(self) -> "RowStore":
        """A copy that reads only cached pages, and records the others as missing."""
        clone = copy(self)
        clone._is_dry_run, clone.converter, clone.allowed = True, RowConverter(self.model), {}
        clone._read = {name: dict(pages) for name, pages in self._read.items()}
        clone._cursors = deepcopy(self._cursors)
        for name, first in self._cursors:
            clone._read[name][first] = list(self._read[name][first])
        clone.missing = {name: set(urls) for name, urls in self.missing.items()}
        return clone

    @property
    def failures(self) -> dict[str, str]:
        return {url: p.failure for pages in self._visited.values() for url, p in pages.items() if p.failure}

    def losses(self) -> list[Loss]:
        """What the pages that were read did not give, and the lists that go on beyond them."""
        found: list[Loss] = []
        for name, source in self.model.sources.items():
            if not (pages := self._visited[name]):
                continue
            table = self.model.tables[name]
            found += losses_of(source, pages, self._columns(table))
            known = {None, *map(normalise, [*pages, *table.urls])}
            going_on = sorted(url for url, p in pages.items() if p.paging and p.paging.next_url not in known)
            if going_on and source.wrapper.rules.is_list and not source.follows_next:
                text = f"{name}: the next link of {counted(len(going_on), 'page')} was not followed"
                found.append(Loss(f"{text} ({going_on[0]}); add next = true to the table to read on.", False))
        return found

    def rows(self, name: str) -> list[Row]:
        """The loaded rows of a table or class, in an order that does not depend on the plan."""
        if name in self.model.classes:
            return classes.class_rows(self.model, self.model.classes[name], self.rows)
        table, pages = self.model.tables[name], self._read[name]
        order = table.urls if table.urls and not table.inputs else sorted(pages)
        return [row for url in order for row in pages.get(url, [])]

    def load(self, name: str, columns: Collection[str], bindings: Bindings) -> None:
        """Loads these columns for at least the rows that match one of the bindings."""
        relation = self.model.relations[name]
        if isinstance(relation, Class):
            self._load_class(relation, columns, bindings)
        elif relation.inputs:
            self._read_pages(relation, _template_urls(relation, bindings))
        elif relation.source:
            self._read_pages(relation, {url: {} for url in self._urls(relation, bindings)})

    def _urls(self, table: ModelTable, bindings: Bindings) -> list[str]:
        wanted = _values(bindings, URL)
        urls = table.urls
        if table.link:
            parent, column = table.link

            def named() -> list[str]:
                return [str(url) for row in self.rows(parent) for url in members(row.get(column))]

            if wanted is None or not wanted <= {None, *named()}:
                self.load(parent, [column], EVERYTHING)
            urls = named()
        return [url for url in urls if wanted is None or url in wanted]

    def _load_class(self, owner: Class, columns: Collection[str], bindings: Bindings) -> None:
        model, key = self.model, owner.key or ""
        base = {key} | classes.base_columns(model, owner).intersection(columns)
        wanted = {c: values for c in base if (values := _values(bindings, c)) is not None}

        def keys() -> set[Cell]:
            """The keys of the needed rows, once the sources that create rows are loaded."""
            rows = (row for row in self.rows(owner.name) if all(row.get(c) in wanted[c] for c in wanted))
            return {value for row in rows for value in members(row.get(key)) or [None]}

        def keys_as(column: str) -> Bindings:
            return [{column: value} for value in keys() if value is not None]

        for source, theirs in classes.sources_for(model, owner, columns).items():
            mapping = owner.sources[source]
            if link := linking_source(model, owner, source):
                linking = classes.keyed_rows(model, owner, link[0], self.rows)
                own = keys()
                rows = (row for k, row in linking if (None if isinstance(k, tuple) else k) in own)
                source_bindings: Bindings = [
                    {URL: str(url)} for row in rows for url in members(row.get(link[1]))
                ]
            elif classes.is_looked_up(model, owner, source):
                source_bindings = keys_as(mapping[key])
            else:
                # With a key, other columns may be filled by any source, so only the key can filter.
                filtered = [key] if key else mapping
                source_bindings = [{mapping[c]: row[c] for c in filtered if c in row} for row in bindings]
            self.load(source, theirs, source_bindings)
        if owner.inherits and (rest := classes.inherited(owner, columns)):
            self.load(owner.inherits, rest | {key}, keys_as(key))

    def _columns(self, table: ModelTable) -> set[str]:
        return self._needed[table.name] - {URL, *table.inputs}

    def _read_pages(self, table: ModelTable, inputs: dict[str, Row]) -> None:
        """Reads the pages at these URLs. The rows of a list's later pages count as those of its first."""
        assert table.source
        name, read, cursors = table.name, self._read[table.name], self._cursors
        order = inputs if table.urls and not table.inputs else sorted(inputs)
        waiting = [first for first in order if first not in read or (name, first) in cursors]
        listed = set(map(normalise, table.urls)) if table.source.follows_next else set()
        while waiting := self._within_allowance(name, waiting):
            at = {first: cursors.get((name, first)) or ListCursor(first) for first in waiting}
            pages = self._get(table, list(dict.fromkeys(cursor.url for cursor in at.values() if cursor.url)))
            for first, cursor in at.items():
                if (url := cursor.url) is None or url not in pages:
                    cursor.url = None  # a dry run cannot see past a page that is not cached
                    continue
                records, rows = pages[url].records, read.setdefault(first, [])
                if table.source.follows_next:
                    records = records if cursor.advance(pages[url], listed) else []
                converted = self.converter.rows(table, records, self._columns(table), url)
                rows += (row | inputs[first] | {URL: first} for row in converted)
                cursors.pop((name, first), None)
                if cursor.url and table.source.follows_next:
                    cursors[name, first] = cursor
            waiting = [first for first, cursor in at.items() if cursor.url and (name, first) in cursors]

    def _within_allowance(self, name: str, urls: list[str]) -> list[str]:
        if name not in self.allowed:
            return urls
        used = len(self._visited[name])
        # A batch is no reason to pass max_pages while a smaller one may do.
        self.allowed[name] = min(self.allowed[name], used + max(1, self.model.max_pages - self._fetched))
        if len(urls) > (room := self.allowed[name] - used):
            self.cut_short.append(name)
        return urls[:room]

    def _get(self, table: ModelTable, urls: list[str]) -> dict[str, PageRecords]:
        assert table.source
        fields = with_notation_columns(table, self._columns(table)) - set(table.inputs)
        pages = self.pages.kept(table.source, urls, fields)
        if self._is_dry_run:
            self.missing[table.name].update(set(urls) - pages.keys())
            return pages
        self._fetched += len(urls) - len(pages)
        if self._fetched > self.model.max_pages:
            raise InputError(
                f"With {table.name}, the query needs {'at least ' * table.source.follows_next}"
                f"{self._fetched:,} pages and the limit is {self.model.max_pages:,}; "
                "narrow it, or raise max_pages in the model."
            )
        pages = self.pages.read(table.source, urls, fields)
        self._visited[table.name] |= pages
        return pages


def _values(bindings: Bindings, column: str) -> set[object] | None:
    """The column's values in the bindings, or None if they leave it unrestricted."""
    return {row[column] for row in bindings} if all(column in row for row in bindings) else None


def _template_urls(table: ModelTable, bindings: Bindings) -> dict[str, Row]:
    """The template's URLs, each with the inputs that made it."""
    for column in table.inputs:
        if _values(bindings, column) is None:
            raise UnboundInputError(table, column)
    asked = ({column: row[column] for column in table.inputs} for row in bindings)
    return {
        _url(template, inputs): inputs
        for inputs in asked
        for template in table.urls
        # An input of ".." would climb the path, however it was escaped.
        if None not in inputs.values() and _dot_segments(_url(template, inputs)) == _dot_segments(template)
    }


def _dot_segments(url: str) -> int:
    return sum(segment in (".", "..") for segment in url.split("/"))


def _url(template: str, inputs: Row) -> str:
    def escaped(value: object) -> str:
        return quote(str(int(value) if isinstance(value, float) and value.is_integer() else value), safe="")

    return INPUT.sub(lambda match: escaped(inputs[match[1]]), template)
