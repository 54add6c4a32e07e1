"""The rules that keep plug-ins thin and the core free of the framework."""

import ast
import re
import sys
import tomllib
from collections import Counter
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest
from harness import TUCUXI

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "tucuxi_scrapy"
PLUG_INS = {"middlewares", "pipelines", "spiders"}
FRAMEWORK = {"scrapy", "scrapy_redis", "twisted"}
# From the top down. A package imports only from those after it.
LAYERS = """__init__ cli addon spider settings api commands commandline mcp_server console operations
crawling items templates schemas mediator wrappers passages documents texts graph strategies relevance
thesaurus embedding lexicon job frontier web utils tables errors version""".split()  # noqa: SIM905
WITHOUT_SCRAPY = LAYERS[LAYERS.index("schemas") :]
SOURCES = [file for top in (PACKAGE.name, *sorted(PLUG_INS)) for file in (ROOT / top).rglob("*.py")]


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
        for file in (folder.rglob("*.py") if folder.is_dir() else [folder.with_suffix(".py")])
        for name in imported_names(file)
        if name.removeprefix(f"{PACKAGE.name}.").partition(".")[0] in banned
    ]


@pytest.mark.parametrize("folder", sorted(PLUG_INS))
def test_plug_in_folders_never_import_one_another(folder):
    assert imports_of(PLUG_INS - {folder}, ROOT / folder) == []


def test_the_package_names_plug_ins_only_in_strings():
    assert imports_of(PLUG_INS, PACKAGE) == []


def test_every_module_has_its_layer():
    assert {path.stem for path in PACKAGE.iterdir()} - {"__pycache__", "py"} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_down_the_layers(layer):
    above = set(LAYERS[: LAYERS.index(layer)])
    assert imports_of(above | (FRAMEWORK if layer in WITHOUT_SCRAPY else set()), PACKAGE / layer) == []


def test_no_modules_import_one_another():
    """Imports in functions and for types count too."""
    files = {f"{package_of(file)}.{file.stem}": file for file in SOURCES}
    imports = {
        module: {name if name in files else name.rpartition(".")[0] for name in imported_names(file)}
        for module, file in files.items()
    }
    assert set(TopologicalSorter(imports).static_order()) >= files.keys()


def test_no_folder_hides_its_plan():
    """Scrapy wants the commands in one, and users name the middlewares and extensions by their paths."""
    sizes = Counter(file.parent for file in SOURCES if file.stem != "__init__")
    assert {folder.name for folder, size in sizes.items() if size > 21} <= {
        "commands",
        "middlewares",
        "crawling",
    }


def test_only_one_package_touches_scrapys_private_parts():
    private = re.compile(r"(engine|scraper|exporter|http11|handler)\._|engine\.(scraper|downloader)|dnscache")
    touching = {
        file.parent.name
        for file in SOURCES
        if private.search(file.read_text("utf-8"))
        or any(name.startswith("scrapy.") and "._" in name for name in imported_names(file))
    }
    assert touching == {"internals"}


def test_no_two_classes_share_a_name():
    """But for the API's, which are named after what they stand for."""
    trees = (ast.parse(file.read_bytes()) for file in SOURCES if file.parent != PACKAGE / "api")
    names = Counter(node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and name[0] != "_"] == ["Command"]


def test_every_package_is_listed_for_installation():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]["packages"]
    found = {package_of(file) for top in (PACKAGE.name, *PLUG_INS) for file in (ROOT / top).rglob("*.py")}
    assert set(listed) == found


def test_a_command_starts_without_the_heavy_libraries(tucuxi):
    """Scrapy imports every module among the commands, whichever is run."""
    report = tucuxi.run("-X", "importtime", TUCUXI, "status", "-h", program=sys.executable).stderr
    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert imported & {"scrapy", "nltk", "numpy", "pyarrow", "scipy", "spacy", "sqlglot"} == {"scrapy"}
