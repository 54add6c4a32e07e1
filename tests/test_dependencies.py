"""What a plain install lacks, and what Windows lacks."""

import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tucuxi_scrapy.errors import TucuxiError
from tucuxi_scrapy.lexicon import stop_words
from tucuxi_scrapy.thesaurus.reading import read_thesaurus

ROOT = Path(__file__).parents[1]

IMPORT_ALL = """
import importlib, pkgutil, sys, tucuxi_scrapy
sys.modules.update(dict.fromkeys(["mcp", "pandas", "pyarrow", "pyoxigraph", "scrapyd", "scrapyd_client"]))
for module in pkgutil.walk_packages(tucuxi_scrapy.__path__, "tucuxi_scrapy."):
    try:
        module.name.endswith("__main__") or importlib.import_module(module.name)
    except ModuleNotFoundError:
        print(module.name.rpartition(".")[2])
"""


def test_the_dev_extra_includes_every_other():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    assert f"tucuxi-scrapy[{','.join(sorted(set(extras) - {'dev'}))}]" in extras["dev"]


def test_only_the_readers_of_rdf_need_an_extra_to_be_imported():
    assert subprocess.check_output([sys.executable, "-c", IMPORT_ALL], text=True).split() == [
        "rdf",
        "rdf_graph",
    ]


def test_a_skos_file_without_the_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyoxigraph", None)
    monkeypatch.delitem(sys.modules, "tucuxi_scrapy.thesaurus.formats.rdf", raising=False)
    with pytest.raises(
        TucuxiError, match=r"harbour.ttl needs the extra `rdf`; run `pip install '\.\[rdf\]'`"
    ):
        read_thesaurus(str(ROOT / "examples/thesauri/harbour.ttl"))


def test_stop_words_come_from_spacy_once(tmp_path, monkeypatch):
    monkeypatch.setenv("TUCUXI_DATA", str(tmp_path))
    (kept := tmp_path / "stop-words-v1.json").write_text('{"en": ["cut sho')
    lists = stop_words._lists.__wrapped__()
    assert "della" in lists["it"]
    assert json.loads(kept.read_bytes()) == lists
    monkeypatch.delattr(stop_words, "import_module")
    assert stop_words._lists.__wrapped__() == lists
