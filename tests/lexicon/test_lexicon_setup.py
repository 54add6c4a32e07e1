import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import nltk
import pytest

from tucuxi_scrapy.errors import TucuxiError
from tucuxi_scrapy.lexicon import source, wordnet


def write_wordnet(folder, version="3.0"):
    """Two nouns in WordNet's file format: a goose is a bird."""
    folder.mkdir(parents=True)
    files = dict.fromkeys(source.Reader._FILES, "")
    files["data.adj"] = f"  1 WordNet {version} Copyright\n"
    bird = "00000000 05 n 01 bird 0 000 | a feathered animal\n"
    files["data.noun"] = f"{bird}{len(bird):08} 05 n 01 goose 0 001 @ 00000000 n 0000 | a bird that honks\n"
    files["index.noun"] = f"bird n 1 0 1 0 00000000\ngoose n 1 0 1 0 {len(bird):08}\n"
    files["noun.exc"] = "geese goose\n"
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())


@pytest.fixture
def bare_machine(tmp_path, monkeypatch):
    """No WordNet anywhere, and a download address on a closed loopback port."""
    monkeypatch.setenv("TUCUXI_DATA", str(tmp_path / "cache"))
    monkeypatch.setenv("WNSEARCHDIR", str(tmp_path / "dict"))
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.delenv("TUCUXI_OFFLINE")
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path / "nltk_data")])
    monkeypatch.setattr(source, "DEBIAN_FOLDER", str(tmp_path / "debian"))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setattr(source, "INDEX_URL", f"http://127.0.0.1:{closed.getsockname()[1]}/index.xml")
        yield tmp_path


@pytest.mark.parametrize("place", ["dict", "debian", "nltk_data/corpora/wordnet"])
def test_wordnet_is_found_and_compiled(bare_machine, place):
    write_wordnet(bare_machine / place)
    lexicon = wordnet.load_lexicon()
    assert lexicon.vocabulary.words[lexicon.vocabulary.word("Geese")] == "goose"
    assert lexicon.synsets.glosses == ["a feathered animal", "a bird that honks"]
    assert lexicon.synsets.broader.toarray().tolist() == [[0, 0], [1, 0]]


def test_without_wordnet_3_0_one_line_says_how_to_get_it(bare_machine):
    write_wordnet(bare_machine / "dict", version="3.1")
    with pytest.raises(TucuxiError, match=r"nltk\.downloader wordnet") as caught:
        wordnet.load_lexicon()
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("damage", [b"", b"PK\x03\x04 cut short", b"not arrays"])
def test_callers_that_start_together_replace_a_damaged_file_once(bare_machine, damage, caplog):
    write_wordnet(bare_machine / "dict")
    wordnet.lexicon_path().parent.mkdir()
    wordnet.lexicon_path().write_bytes(damage)
    with caplog.at_level("INFO"), ThreadPoolExecutor(4) as pool:
        sizes = list(pool.map(lambda _: len(wordnet.load_lexicon().synsets), range(4)))
    assert sizes == [2] * 4
    assert caplog.text.count("Preparing WordNet") == 1


def test_a_folder_that_cannot_be_made_is_named(bare_machine):
    (bare_machine / "cache").write_text("a file")
    with pytest.raises(TucuxiError, match="TUCUXI_DATA"):
        wordnet.load_lexicon()


def test_a_later_load_needs_neither_nltk_nor_spacy():
    wordnet.load_lexicon()
    script = (
        "import sys, tucuxi_scrapy.lexicon.__main__, tucuxi_scrapy.relevance.explanation;"
        "print({'nltk', 'spacy'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "82,115 concepts" in output
    assert output.endswith("set()\n")


def test_offline_wordnet_is_not_asked_for(bare_machine, monkeypatch, web):
    monkeypatch.setenv("TUCUXI_OFFLINE", "1")
    monkeypatch.setattr(source, "INDEX_URL", f"{web.origin}/index.xml")
    with pytest.raises(TucuxiError, match="TUCUXI_OFFLINE forbids it"):
        wordnet.load_lexicon()
    assert not web.hits
