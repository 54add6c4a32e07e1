"""Answers SQL queries from the sites and files of a model."""

import warnings
from contextlib import nullcontext
from typing import Any

from tucuxi_scrapy.api.child import run_in_child
from tucuxi_scrapy.api.tables import TYPE_NAMES, Table
from tucuxi_scrapy.api.values import Settings, StrPath, as_path, in_python_terms
from tucuxi_scrapy.errors import TucuxiError
from tucuxi_scrapy.tables import cells
from tucuxi_scrapy.tables.output import keep_outputs_private
from tucuxi_scrapy.utils.terminal import counted

LINES_SHOWN = 10  # of notes, and of failures


class Answer(Table):
    """The table that a query gave."""

    def __init__(self, result: dict[str, Any]) -> None:
        types = {name: kind for kind, name in TYPE_NAMES.items()}
        found = cells.Table({name: types[kind] for name, kind in result["columns"].items()}, result["rows"])
        name = f"of {counted(len(result['rows']), 'row')}: {', '.join(found.columns)}"
        super().__init__(name, lambda: nullcontext(found))
        self.failures: dict[str, str] = result["failures"]  # the reason, by URL
        self.notes: list[str] = result["lost"] + result["notes"]
        self.fetched: int = result["fetched"]  # pages, without those from the cache


class IncompleteAnswerError(TucuxiError):
    """Pages failed, or did not give what the query uses. `answer` has the rows that were found."""

    answer: Answer


def query(model: StrPath, sql: str, *, refresh: bool = False, settings: Settings | None = None) -> Answer:
    """Answers a SELECT as `tucuxi query` does, or raises IncompleteAnswerError.

    With `refresh`, every cached page counts as stale. The answer's notes are also given as a warning.
    """
    result = run_in_child("query", settings, model=str(as_path(model)), sql=sql, refresh=refresh)
    if result["is_private"]:
        keep_outputs_private()
    answer = Answer(result)
    notes = answer.notes[:LINES_SHOWN]
    if problem := result["problem"]:
        failures = [f"{url}: {reason}" for url, reason in answer.failures.items()][:LINES_SHOWN]
        error = IncompleteAnswerError("\n".join([*notes, *failures, in_python_terms(problem)]))
        error.answer = answer
        raise error
    if notes:
        warnings.warn("\n".join(notes), stacklevel=2)
    return answer
