"""Turns the text of records into typed rows, and tells what could not be."""

from collections.abc import Collection, Mapping, Sequence

from tucuxi_scrapy.mediator.model import Model, ModelTable
from tucuxi_scrapy.mediator.values import Cell, read_value

Row = dict[str, Cell | list[Cell]]


def members(value: Cell | Sequence[Cell]) -> Sequence[Cell]:
    return [] if value is None else [value] if isinstance(value, str | int | float) else value


def with_evidence(table: ModelTable, columns: Collection[str]) -> set[str]:
    """These columns, and those that settle how their numbers or dates are written."""
    families = [{"integer", "number"}, {"date"}]
    kinds = {table.columns[column].type for column in columns}
    kinds = kinds.union(*(family for family in families if family & kinds)) - {"text", "boolean"}
    return {*columns, *(name for name, column in table.columns.items() if column.type in kinds)}


class RowConverter:
    def __init__(self, model: Model) -> None:
        self._aliases = model.aliases
        self._troubles: dict[tuple[str, str], list[str]] = {}

    @property
    def notes(self) -> list[str]:
        return [
            f"{column}: {len(cases):,} {'value' if len(cases) == 1 else 'values'} {what}: {cases[0]}."
            for (column, what), cases in self._troubles.items()
        ]

    def report(self, table: ModelTable, column: str, what: str, case: str) -> None:
        self._troubles.setdefault((f"{table.name}.{column}", what), []).append(case)

    def rows(
        self,
        table: ModelTable,
        records: Sequence[Mapping[str, Cell | Sequence[Cell]]],
        columns: Collection[str],
        place: str,
    ) -> list[Row]:
        """The records of one page or file. No other has a say, so that no plan can change a value."""

        def texts(names: Collection[str]) -> list[tuple[str, str]]:
            typed = [(name, kind) for name in names if (kind := table.columns[name].type) != "text"]
            cells = ((kind, v) for name, kind in typed for r in records for v in members(r.get(name)))
            return [(kind, cell) for kind, cell in cells if isinstance(cell, str)]

        rows: list[Row] = [{} for _ in records]
        neighbours = texts(with_evidence(table, columns))
        for name in sorted(columns):
            kind, many = table.columns[name]
            notation = table.notation.settled(texts([name]))
            if kind != "text" and None in notation:
                notation = notation.settled(neighbours)
            for row, record in zip(rows, records, strict=True):
                cells: list[Cell] = []
                for cell in members(record.get(name)):
                    try:
                        if isinstance(cell, str) or kind not in ("integer", "number"):
                            cell = read_value(str(cell), kind, notation)
                        cells.append(self._aliases.get(cell, cell) if isinstance(cell, str) else cell)
                    except ValueError as error:
                        self.report(table, name, "left null", f"{str(cell)[:60]!r} in {place} {error}")
                row[name] = (cells if many else cells[0]) if cells else None
        return rows
