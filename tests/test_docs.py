"""The manual names all that a user can type, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

from tucuxi_scrapy.commandline.base import own_commands
from tucuxi_scrapy.crawling.profiles import PROFILES
from tucuxi_scrapy.operations.export.writing import TABLE_NAMES

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/**/*.md"))]
MANUAL = "\n".join(page.read_text("utf-8") for page in PAGES)
REFERENCE = (ROOT / "docs/reference/commands.md").read_text("utf-8")
# From `cluster` to its own workers, and from `audit` to its crawl.
INTERNAL = {"TUCUXI_CLUSTER_CWD", "TUCUXI_CLUSTER_REDIS", "TUCUXI_ONLY_MISSING"}


def prose_of(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text("utf-8"))


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.+)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_reference_lists_exactly_the_commands():
    assert sorted(re.findall(r"(?m)^\| `tucuxi (\w+)", REFERENCE)) == sorted(own_commands())


def test_the_reference_lists_every_table():
    assert [name for name in TABLE_NAMES if f"`{name}`" not in REFERENCE] == []


def test_every_argument_is_named():
    names = {name for each in PROFILES.built_in for name in PROFILES.load(each, None).arguments.model_fields}
    assert {name for name in names if not re.search(rf"(`|-a ){name}[`=]", MANUAL)} == set()


def test_every_setting_is_named():
    folders = ("tucuxi_scrapy", "middlewares", "pipelines", "spiders")
    source = "\n".join(file.read_text("utf-8") for top in folders for file in (ROOT / top).rglob("*.py"))
    setting = re.compile(r"TUCUXI_[A-Z_]+")
    assert set(setting.findall(source)) - set(setting.findall(MANUAL)) == INTERNAL


def test_the_architecture_names_every_package():
    architecture = (ROOT / "docs/methods/architecture.md").read_text("utf-8")
    packages = [file.parent.name for file in ROOT.glob("tucuxi_scrapy/*/__init__.py")]
    assert [name for name in packages if f"{name}/`" not in architecture] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_relative_links_resolve(page):
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose_of(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors_of(target), link
