"""Only job/ knows the job's tables."""

import ast
import re
from pathlib import Path

from tucuxi_scrapy.job.schema import SCHEMA

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "tucuxi_scrapy"
OUTSIDE = [
    file
    for folder in (PACKAGE, ROOT / "middlewares", ROOT / "pipelines", ROOT / "spiders")
    for file in sorted(folder.rglob("*.py"))
    if not file.is_relative_to(PACKAGE / "job")
]
JOB_TABLES = set(re.findall(r"CREATE TABLE (\w+)", SCHEMA))


def nodes(file, kind):
    return [node for node in ast.walk(ast.parse(file.read_bytes())) if isinstance(node, kind)]


def foreign_tables(file):
    """The job's tables in a file's SQL, but for those that it creates in a database of its own."""
    text = "\n".join(node.value for node in nodes(file, ast.Constant) if isinstance(node.value, str))
    own = set(re.findall(r"CREATE TABLE (?:IF NOT EXISTS )?(\w+)", text))
    return set(re.findall(r"\b(?:FROM|JOIN|INTO|UPDATE) (\w+)", text)) & JOB_TABLES - own


def test_no_other_package_runs_sql_on_the_jobs_tables():
    assert {"pages", "records"} <= foreign_tables(PACKAGE / "job/database.py")
    assert {file.name: tables for file in OUTSIDE if (tables := foreign_tables(file))} == {}


def test_no_other_package_reaches_the_jobs_connection():
    found = [
        f"{file.name}: {ast.unparse(node)}"
        for file in OUTSIDE
        for node in nodes(file, ast.Attribute)
        if node.attr in ("rows_of", "has_row") or (node.attr == "_db" and ast.unparse(node.value) != "self")
    ]
    found += [
        f"{file.name}: {alias.name}"
        for file in OUTSIDE
        for node in nodes(file, ast.ImportFrom)
        for alias in node.names
        if alias.name in ("connect_to_read", "connect_to_write")
    ]
    assert found == []


def test_the_frontiers_connection_only_builds_a_frontier():
    code = "\n".join(ast.unparse(ast.parse(file.read_bytes())) for file in OUTSIDE)
    assert ".frontier_connection" in code
    assert code.count(".frontier_connection") == len(
        re.findall(r"SqliteFrontier\([\w.]*\.frontier_connection[,)]", code)
    )
