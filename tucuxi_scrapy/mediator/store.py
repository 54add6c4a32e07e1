"""The rows that a query has got so far, and the getting of more under given bindings."""

from collections.abc import Collection
from copy import copy
from urllib.parse import quote

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.mediator import classes
from tucuxi_scrapy.mediator.model import INPUT, URL, Class, Model, ModelTable, linking_source
from tucuxi_scrapy.mediator.rows import Row, RowConverter, members, with_evidence
from tucuxi_scrapy.mediator.sources import Pages
from tucuxi_scrapy.mediator.values import Cell

# The only combinations of values that matter. One that names no column lets every row matter.
Bindings = list[Row]
EVERYTHING: Bindings = [{}]


class UnboundError(InputError):
    def __init__(self, table: ModelTable, column: str) -> None:
        super().__init__(
            f"The table {table.name} needs a value for {column}; "
            f"add {column} = '…' or {column} IN (…), or join it to a table "
            "(not to a subquery that groups, limits or has VALUES)."
        )


class RowStore:
    def __init__(self, model: Model, needed: dict[str, set[str]], pages: Pages) -> None:
        """`needed` has the columns that the whole query takes from each table."""
        self.model, self.pages, self.typist = model, pages, RowConverter(model)
        self.failures: dict[str, str] = {}
        self.missing: dict[str, set[str]] = {name: set() for name in model.tables}  # from a trial
        self._needed, self._is_trial, self._fetched = needed, False, 0
        self._read: dict[str, dict[str, list[Row]]] = {name: {} for name in model.tables}
        for name, columns in needed.items():
            if not (table := model.tables[name]).source:
                self._read[name][""] = self.typist.rows(table, table.rows, columns, "its file")

    def trial(self) -> "RowStore":
        """A copy that reads only kept pages, and notes the others as missing."""
        twin = copy(self)
        twin._is_trial, twin.typist, twin.failures = True, RowConverter(self.model), {}
        twin._read = {name: dict(pages) for name, pages in self._read.items()}
        twin.missing = {name: set(urls) for name, urls in self.missing.items()}
        return twin

    def rows(self, name: str) -> list[Row]:
        """In an order that does not depend on the plan."""
        if name in self.model.classes:
            return classes.class_rows(self.model, self.model.classes[name], self.rows)
        table, pages = self.model.tables[name], self._read[name]
        order = table.urls if table.urls and not table.inputs else sorted(pages)
        return [row for url in order for row in pages.get(url, [])]

    def load(self, name: str, columns: Collection[str], bindings: Bindings) -> None:
        """Afterwards these columns are right in every row that agrees with one of the bindings."""
        relation = self.model.relations[name]
        if isinstance(relation, Class):
            self._load_class(relation, columns, bindings)
        elif relation.inputs:
            self._read_pages(relation, _filled(relation, bindings))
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
        settled = {key} | classes.settled_columns(model, owner).intersection(columns)
        wanted = {c: values for c in settled if (values := _values(bindings, c)) is not None}

        def keys() -> set[Cell]:
            """Of the rows that matter, once the sources that give rows are read."""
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
                passed: Bindings = [{URL: str(url)} for row in rows for url in members(row.get(link[1]))]
            elif classes.is_looked_up(model, owner, source):
                passed = keys_as(mapping[key])
            else:
                # Under a key, a row's other values may come from any source.
                sure = [key] if key else mapping
                passed = [{mapping[c]: row[c] for c in sure if c in row} for row in bindings]
            self.load(source, theirs, passed)
        if owner.inherits and (rest := classes.inherited(owner, columns)):
            self.load(owner.inherits, rest | {key}, keys_as(key))

    def _read_pages(self, table: ModelTable, inputs: dict[str, Row]) -> None:
        assert table.source
        urls = [url for url in inputs if url not in self._read[table.name]]
        columns = self._needed[table.name] - {URL, *table.inputs}
        fields = with_evidence(table, columns) - set(table.inputs)
        pages = self.pages.kept(table.source, urls, fields)
        if self._is_trial:
            self.missing[table.name].update(set(urls) - pages.keys())
        elif urls:
            self._fetched += len(urls) - len(pages)
            if self._fetched > self.model.max_pages:
                raise InputError(
                    f"With {table.name}, the query needs {self._fetched:,} pages and the limit is "
                    f"{self.model.max_pages:,}; narrow it, or raise max_pages in the model."
                )
            pages = self.pages.read(table.source, urls, fields)
        for url, page in pages.items():
            if page.failure:
                self.failures[url] = page.failure
            for doubts in page.doubts:
                for column in sorted(columns & doubts.keys()):
                    self.typist.report(table, column, "withheld", f"{doubts[column]}, in {url}")
            rows = self.typist.rows(table, page.records, columns, url)
            self._read[table.name][url] = [row | inputs[url] | {URL: url} for row in rows]


def _values(bindings: Bindings, column: str) -> set[object] | None:
    """None if any value may matter."""
    return {row[column] for row in bindings} if all(column in row for row in bindings) else None


def _filled(table: ModelTable, bindings: Bindings) -> dict[str, Row]:
    """The template's URLs, each with the inputs that made it."""
    for column in table.inputs:
        if _values(bindings, column) is None:
            raise UnboundError(table, column)
    asked = ({column: row[column] for column in table.inputs} for row in bindings)
    return {
        _url(template, inputs): inputs
        for inputs in asked
        for template in table.urls
        # No escaping keeps a dot segment from climbing the path.
        if None not in inputs.values() and _dot_segments(_url(template, inputs)) == _dot_segments(template)
    }


def _dot_segments(url: str) -> int:
    return sum(segment in (".", "..") for segment in url.split("/"))


def _url(template: str, inputs: Row) -> str:
    def escaped(value: object) -> str:
        return quote(str(int(value) if isinstance(value, float) and value.is_integer() else value), safe="")

    return INPUT.sub(lambda match: escaped(inputs[match[1]]), template)
