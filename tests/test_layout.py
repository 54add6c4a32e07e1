"""The rules that keep plug-ins thin and the core free of the framework."""

import ast
import sys
import tomllib
from importlib.util import resolve_name
from pathlib import Path

import pytest
from harness import TUCUXI

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "tucuxi_scrapy"
PLUG_INS = {"middlewares", "pipelines", "spiders"}
FRAMEWORK = {"scrapy", "scrapy_redis", "twisted"}
USER_SIDE = {"commandline", "commands", "console", "crawling", "operations"}
PLAIN = sorted({file.parent.name for file in PACKAGE.glob("*/*.py")} - USER_SIDE)


def package_of(file):
    """The installed name of a file's package: the plug-in folders are mapped into tucuxi_scrapy."""
    parts = file.parent.relative_to(ROOT).parts
    return ".".join((PACKAGE.name, *parts) if parts[0] in PLUG_INS else parts)


def imported_names(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package_of(file))
            yield from (f"{module}.{alias.name}" for alias in node.names)


def imports_of(banned, folder):
    """Where the folder imports one of the banned names, at the top level or below tucuxi_scrapy."""
    return [
        f"{file.relative_to(ROOT)} imports {name}"
        for file in folder.rglob("*.py")
        for name in imported_names(file)
        if name.removeprefix(f"{PACKAGE.name}.").partition(".")[0] in banned
    ]


@pytest.mark.parametrize("folder", sorted(PLUG_INS))
def test_plug_in_folders_never_import_one_another(folder):
    assert imports_of(PLUG_INS - {folder}, ROOT / folder) == []


def test_the_package_names_plug_ins_only_in_strings():
    assert imports_of(PLUG_INS, PACKAGE) == []


@pytest.mark.parametrize("folder", PLAIN)
def test_plain_subpackages_import_no_framework(folder):
    scrapy_side = {file.stem for file in PACKAGE.glob("*.py") if imports_framework(file)}
    assert imports_of(FRAMEWORK | USER_SIDE | scrapy_side, PACKAGE / folder) == []


def imports_framework(file):
    return any(name.partition(".")[0] in FRAMEWORK for name in imported_names(file))


def test_every_package_is_listed_for_installation():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]["packages"]
    found = {package_of(file) for top in (PACKAGE.name, *PLUG_INS) for file in (ROOT / top).rglob("*.py")}
    assert set(listed) == found


def test_a_command_starts_without_the_heavy_libraries(tucuxi):
    """Scrapy imports every module among the commands, whichever is run."""
    report = tucuxi.run("-X", "importtime", TUCUXI, "status", "-h", program=sys.executable).stderr
    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert imported & {"scrapy", "nltk", "numpy", "pyarrow", "scipy", "spacy", "sqlglot"} == {"scrapy"}
