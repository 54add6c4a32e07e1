"""Searches of crawled pages."""

import json
from types import SimpleNamespace

import pytest
from harness import Reply

from tucuxi_scrapy.embedding.loading import load_model
from tucuxi_scrapy.errors import TucuxiError
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.passages.collection import PassageCollection
from tucuxi_scrapy.passages.index import PassageIndex
from tucuxi_scrapy.passages.query import KnownSource, concepts, read_queries, topic
from tucuxi_scrapy.passages.search import Searcher, search
from tucuxi_scrapy.texts.model import PageText, Paragraph
from tucuxi_scrapy.thesaurus.model import Concept, Thesaurus

DIET = "The tucuxi hunts small fishes near the banks, and groups herd their prey against floating meadows."
TEXTS = {
    "diet": ("en", DIET),
    "mirror": ("en", DIET.replace("tucuxi", "animal").replace("small", "little")),
    "cat": ("en", "The jaguar is a cat that stalks caimans and capybaras in the flooded forest."),
    "car": ("en", "The jaguar is a car with a loud engine, and its gearbox is built in a factory."),
    "war": ("en", "The war ended with a treaty that was signed by both of the kings."),
    "de": ("de", "Es war einmal ein Fischer, der baute seine Häuser am Ufer des großen Flusses."),
    "es": ("es", "Las canciones de los pescadores hablan de un delfín que vive en el río."),
}


def article(code, text, more=""):
    return Reply(
        f'<html lang="{code}"><meta charset="utf-8"><body><article><p>{text}</p>{more}</article></html>'
    )


def crawl(web, tucuxi, texts, job="job"):
    web.pages = {f"http://a.test/{name}": article(*text) for name, text in texts.items()}
    (tucuxi.folder / "seeds.txt").write_text("\n".join(web.pages))
    tucuxi.crawl("seeds.txt", spider="national", content="true", follow="false", job=job)
    return tucuxi.folder / job


def names(passages):
    return [passage.url.rpartition("/")[2] for passage in passages]


def test_queries_of_every_kind(web, tucuxi):
    with Jobs([crawl(web, tucuxi, TEXTS)]) as jobs, Searcher(jobs, words_only=True) as searcher:
        [diet] = search(jobs, "What does the tucuxi eat?", words_only=True)
        assert (diet.text, diet.document) == (DIET, diet.url)
        assert diet.urls == ["http://a.test/diet", "http://a.test/mirror"]
        assert names(searcher.search("Haus")) == ["de"]
        assert names(searcher.search("cancion delfin")) == ["es"]
        assert names(searcher.search("war treaty")) == ["war"]
        assert names(searcher.search('"treaty* AND (NEAR: -x\0')) == ["war", "diet"]  # "near the banks"
        assert searcher.search("") == searcher.search("?!") == searcher.search("zebra") == []
        assert names(searcher.search(topic("jaguar", "its engine"))) == ["car", "cat"]
        no_cars = Thesaurus((Concept("jaguar", None), Concept("engine", None, excluded=True)))
        assert names(searcher.search(concepts(no_cars))) == ["cat"]

        def best(source, weight=0.3):
            with Searcher(jobs, [source], weight, words_only=True) as enriched:
                return names(enriched.search("jaguar", top=1))

        for name, words in (("cat", "caimans in the forest"), ("car", "engines and gearboxes")):
            assert best(KnownSource(words, "en", {})) == [name]
            assert best(KnownSource("", "en", {"http://a.test/war": words})) == [name]
            plain = names(searcher.search("jaguar", top=1))
            assert best(KnownSource("", "en", {"http://elsewhere.test/": words})) == plain
            assert best(KnownSource(words, "en", {}), weight=0) == plain


def test_near_duplicates_that_answer_with_other_numbers_stay_apart(web, tucuxi):
    threads = "<p>The setting threads is the least that the server keeps ready. Its default is {}.</p>"
    texts = {name: ("en", DIET, threads.format(count)) for name, count in (("old", 20), ("new", 2))}
    with Jobs([crawl(web, tucuxi, texts)]) as jobs, Searcher(jobs, words_only=True) as searcher:
        assert sorted(names(searcher.search("default of threads"))) == ["new", "old"]
        [diet] = searcher.search("What does the tucuxi hunt?")
        assert len(diet.urls) == 2


def test_a_name_as_it_is_written_comes_before_its_words(web, tucuxi):
    prose = "A table has a split threshold. Each table will split at the table split threshold."
    texts = {"prose": ("en", prose), "row": ("en", f"{DIET} table.split.threshold is a size in bytes.")}
    with Jobs([crawl(web, tucuxi, texts)]) as jobs, Searcher(jobs, words_only=True) as searcher:
        assert names(searcher.search("table split threshold")) == ["prose", "row"]
        assert names(searcher.search("What is table.split.threshold?")) == ["row", "prose"]


def test_the_command_reads_jobs_as_one_with_known_sources(web, tucuxi):
    crawl(web, tucuxi, TEXTS)
    later = {"war": ("en", "A jaguar took over this page at some later time."), "copy": TEXTS["car"]}
    crawl(web, tucuxi, later, job="later")
    tucuxi.run("rescore", "later", "car", "-a", "measure=cohesion")  # their topics need not be the same
    (tucuxi.folder / "queries.txt").write_text('"Jaguar"  OR\n')
    (tucuxi.folder / "notes.txt").write_text("A loud engine.")
    web.pages["http://b.test/"] = article("en", "Notes on one factory.", '<a href="//a.test/car">gearbox</a>')
    sources = "--source", "notes.txt", "--source", "http://b.test/", "--words-only"
    output = tucuxi.run("passages", "job", "later", "--queries", "queries.txt", *sources, "-o", "-").stdout
    car, cat = map(json.loads, output.splitlines())
    assert (car["query"], car["urls"]) == ('"Jaguar"  OR', ["http://a.test/car", "http://a.test/copy"])
    assert cat["url"] == "http://a.test/cat"
    assert "the same or nearly at http://a.test/mirror" in tucuxi.run("passages", "job", "tucuxi").stdout


def test_an_index_that_caught_up_equals_one_built_at_once(tmp_path):
    pages = [
        PageText(number, name, None, code, [Paragraph(text)])
        for number, (name, (code, text)) in enumerate(TEXTS.items(), 1)
    ]
    (tmp_path / "other").mkdir()
    whole = PassageIndex(SimpleNamespace(folder=tmp_path / "other"))
    early, late = (PassageIndex(SimpleNamespace(folder=tmp_path)) for _ in range(2))
    whole.add(pages)
    early.add(pages[:3])
    words = {"jaguar": 1, "haus": 1, "river": 1}

    def scores(index):
        collection = PassageCollection([index], load_model())
        return list(collection.scores(collection.interpret(words))[0])

    assert len(scores(early)) == 3
    late.add(pages)
    assert scores(late) == scores(whole)
    assert len(scores(early)) == 3


def test_a_question_in_english_finds_its_section_in_italian(web, tucuxi):
    sections = """<h2 id="cibo">Che cosa mangiano i delfini?</h2><p>Pesci.</p>
    <h2 id="sonno">Quando dormono i delfini?</h2><p>Di notte.</p>
    <h2 id="treni">Ferrovie</h2><p>Il treno parte dalla stazione ogni mattina alle otto.</p>"""
    texts = {
        "it": ("it", "Questa è una guida per chi visita la nostra regione.", sections),
        "war": TEXTS["war"],
    }
    with Jobs([crawl(web, tucuxi, texts)]) as jobs, Searcher(jobs) as searcher:
        for asked, anchor in {
            "When do dolphins sleep?": "sonno",
            "When does the train leave?": "treni",
            "station": "treni",
        }.items():
            best = searcher.search(asked)[0]
            assert (best.url, best.link) == ("http://a.test/it", f"http://a.test/it#{anchor}")
        for asked in ("", "?!", "xqzzyk", "How is a mortgage taxed?"):
            assert searcher.search(asked) == []
        assert search(jobs, "dolphins", words_only=True) == []
    assert (
        "http://a.test/it#cibo" in tucuxi.run("passages", "job", "What do dolphins eat?", "--top", "1").stdout
    )


def test_meaning_settles_what_words_leave_open(web, tucuxi):
    filler = "The archive has maps, letters and old photographs of the town. " * 12
    texts = {
        "answer": ("en", f"{filler}The bridge was shut in May. Floods had washed away two of its piers."),
        "other": ("en", "The bridge was shut in a glass case, as a model, and is shown beside a toy train."),
    }
    with Jobs([crawl(web, tucuxi, texts)]) as jobs:
        asked = "What damage caused the bridge to be shut?"
        assert names(search(jobs, asked, words_only=True)) == ["other", "answer"]
        assert names(search(jobs, asked)) == ["answer", "other"]


def test_without_the_model_words_alone_are_offered(web, tucuxi, tmp_path, monkeypatch):
    folder = crawl(web, tucuxi, {"war": TEXTS["war"]})
    monkeypatch.setenv("TUCUXI_MODEL", str(tmp_path / "nothing"))
    monkeypatch.setattr("tucuxi_scrapy.embedding.loading.model_folder", lambda: tmp_path / "model")
    with Jobs([folder]) as jobs:
        with pytest.raises(TucuxiError, match="TUCUXI_MODEL, or search with `tucuxi passages --words-only`"):
            search(jobs, "treaty")
        assert names(search(jobs, "treaty", words_only=True)) == ["war"]


def test_a_queries_file_as_windows_saves_it(tmp_path):
    (tmp_path / "queries.txt").write_text("¿Qué río? \r\n\r\nnests\r\nnests", encoding="utf-16")
    assert read_queries(tmp_path / "queries.txt") == ["¿Qué río?", "nests"]


@pytest.mark.parametrize(
    ("box", "entry"),
    [("table", '<tr id="{0}"><td>{1}<td>{2}'), ("ul", '<li id="{0}"><p>{1}<p>{2}<ul><li>On.</ul>')],
)
def test_a_passage_links_to_the_row_or_item_that_answers(web, tucuxi, box, entry):
    uses = {f"log.size{n}": f"It sets the limit of store{n}. A restart is needed. " * 3 for n in range(30)}
    uses["log.size20"] = "It is twice log.size21 by default."
    uses["log.size25"] = "It says how long a heron waits."
    entries = "".join(entry.format(name.replace(".", "-"), name, use) for name, use in uses.items())
    more = f'<h2 id="settings">Settings</h2><p>They are read from a file at dawn.<{box}>{entries}</{box}>'
    with Jobs([crawl(web, tucuxi, {"log": ("en", DIET, more)})]) as jobs:
        for asked, anchor in {
            "log.size21": "log-size21",
            "How long does a heron wait?": "log-size25",
            "Which file is read at dawn?": "settings",
        }.items():
            assert search(jobs, asked, words_only=True)[0].link == f"http://a.test/log#{anchor}"
