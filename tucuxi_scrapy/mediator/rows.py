"""Converts the text of records to typed rows, and reports the values that cannot be converted."""

from collections.abc import Collection, Mapping, Sequence

from tucuxi_scrapy.mediator.model import Model, ModelTable
from tucuxi_scrapy.mediator.values import Cell, Notation, read_value

Row = dict[str, Cell | list[Cell]]
Records = Sequence[Mapping[str, Cell | Sequence[Cell]]]


def members(value: Cell | Sequence[Cell]) -> Sequence[Cell]:
    return [] if value is None else [value] if isinstance(value, str | int | float) else value


def with_notation_columns(table: ModelTable, columns: Collection[str]) -> set[str]:
    """These columns, and those that show how their numbers or dates are written."""
    families = [{"integer", "number"}, {"date"}]
    kinds = {table.columns[column].type for column in columns}
    kinds = kinds.union(*(family for family in families if family & kinds)) - {"text", "boolean"}
    return {*columns, *(name for name, column in table.columns.items() if column.type in kinds)}


def _typed_texts(table: ModelTable, records: Records, columns: Collection[str]) -> list[tuple[str, str]]:
    """The type and the text of each cell in these columns that has to be converted."""
    typed = [(name, kind) for name in columns if (kind := table.columns[name].type) != "text"]
    cells = ((kind, cell) for name, kind in typed for record in records for cell in members(record.get(name)))
    return [(kind, cell) for kind, cell in cells if isinstance(cell, str)]


class RowConverter:
    def __init__(self, model: Model) -> None:
        self._aliases = model.aliases
        self._problems: dict[tuple[str, str], list[str]] = {}

    @property
    def notes(self) -> list[str]:
        return [
            f"{column}: {len(cases):,} {'value' if len(cases) == 1 else 'values'} {what}: {cases[0]}."
            for (column, what), cases in self._problems.items()
        ]

    def report(self, table: ModelTable, column: str, what: str, case: str) -> None:
        self._problems.setdefault((f"{table.name}.{column}", what), []).append(case)

    def rows(self, table: ModelTable, records: Records, columns: Collection[str], place: str) -> list[Row]:
        """Converts one page or file, inferring the notation from it alone so no plan changes a value."""
        rows: list[Row] = [{} for _ in records]
        all_texts = _typed_texts(table, records, with_notation_columns(table, columns))
        for name in sorted(columns):
            kind, many = table.columns[name]
            notation = table.notation.inferred_from(_typed_texts(table, records, [name]))
            if kind != "text" and None in notation:
                notation = notation.inferred_from(all_texts)
            for row, record in zip(rows, records, strict=True):
                cells: list[Cell] = []
                for cell in members(record.get(name)):
                    try:
                        cells.append(self._convert(cell, kind, notation))
                    except ValueError as error:
                        self.report(table, name, "left null", f"{str(cell)[:60]!r} in {place} {error}")
                row[name] = (cells if many else cells[0]) if cells else None
        return rows

    def _convert(self, cell: Cell, kind: str, notation: Notation) -> Cell:
        if isinstance(cell, str) or kind not in ("integer", "number"):
            cell = read_value(str(cell), kind, notation)
        return self._aliases.get(cell, cell) if isinstance(cell, str) else cell
