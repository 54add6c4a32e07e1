"""The default measure, with the real model."""

import json
import random
import shutil
from functools import cache
from pathlib import Path

import pytest
from harness import page

from tucuxi_scrapy.crawling.startup.arguments import ScoringArguments
from tucuxi_scrapy.embedding.loading import MODEL, REVISION, load_model, model_folder
from tucuxi_scrapy.relevance.explanation import explain_text
from tucuxi_scrapy.relevance.log_odds import to_score
from tucuxi_scrapy.strategies.concepts import LEAST_NAMED
from tucuxi_scrapy.web.html.blocks import Block, Region

REPLICATION = "database, replication, standby server, failover, backup"
ON_REPLICATION = {
    "en": "A standby server replays the log of the primary database, and takes over if the primary fails.",
    "de": "Bei der Replikation übernimmt ein zweiter Datenbankserver, wenn der erste ausfällt.",
    "ja": "データベースのレプリケーションでは、障害が起きるとスタンバイサーバが処理を引き継ぎます。",
    "ru": "При репликации базы данных резервный сервер принимает запросы, если основной сервер отказал.",
}
ON_SOUP = {
    "en": "Soften the leeks in butter, add the barley and the stock, and let the soup simmer for an hour.",
    "de": "Den Lauch in Butter andünsten, Graupen und Brühe zugeben und die Suppe eine Stunde kochen lassen.",
    "ja": "ねぎをバターで炒め、大麦とだしを加えて、スープを一時間ほど弱火で煮込みます。",
    "ru": "Обжарьте лук в масле, добавьте перловку и бульон и варите суп на слабом огне около часа.",
}
HOMONYMS = Path(__file__).with_name("homonyms.txt")


@cache
def scorer(topic):
    return ScoringArguments.check({"thesaurus": topic}).page_scorer


def explained(topic, *paragraphs, language=None, title=None):
    blocks = [Block(Region.TITLE, title)] * bool(title) + [Block(Region.BODY, text) for text in paragraphs]
    return explain_text(scorer(topic), blocks, language)


@pytest.mark.parametrize("language", ON_REPLICATION)
@pytest.mark.parametrize("topic", [REPLICATION, "How to keep a copy of a database on a second server"])
def test_a_topic_in_english_finds_pages_in_any_language(topic, language):
    on, off = (explained(topic, texts[language], language=language) for texts in (ON_REPLICATION, ON_SOUP))
    assert on.score > 0.5 > 0.2 > off.score


@pytest.mark.parametrize(
    ("topic", "terms"),
    [
        ("データベースのレプリケーションについて知りたい。", {"データベース", "レプリケーション"}),
        ("关于数据库复制和备份的文章。", {"数据", "复制", "备份"}),
    ],
)
def test_a_sentence_without_spaces_finds_a_page_in_english(topic, terms):
    named = "Database replication keeps a copy of the data, and a nightly backup guards against its loss."
    on, near, off = (explained(topic, text).score for text in (named, ON_REPLICATION["en"], ON_SOUP["en"]))
    assert on > 0.5
    assert near > 3 * off
    assert {concept.term for concept in scorer(topic).topic.concepts} == terms


def test_a_long_page_that_treats_the_topic_further_down_is_found():
    section = [
        ON_REPLICATION["en"],
        "Streaming replication keeps both databases in step until a failover.",
    ] * 3
    found = explained(REPLICATION, *[ON_SOUP["en"]] * 400, *section, *[ON_SOUP["en"]] * 50, title="Notes")
    assert found.score > 0.5
    assert found.contributions.is_section
    assert found.contributions.passage.startswith(ON_REPLICATION["en"])
    assert explained(REPLICATION, *[ON_SOUP["en"]] * 400, "Ask the server for a backup spoon.").score < 0.2


@pytest.mark.parametrize("paragraphs", [[], ["404"], ["…"], ["Home", "Menu"], ["\ud800"]])
def test_a_page_with_next_to_no_text_scores_low(paragraphs):
    assert explained(REPLICATION, *paragraphs).score < 0.2


def test_the_points_sum_to_the_score():
    words, rng = " ".join([*ON_REPLICATION.values(), *ON_SOUP.values()]).split(), random.Random(1)
    for _ in range(20):
        paragraphs = [" ".join(rng.choices(words, k=rng.randint(1, 300))) for _ in range(rng.randint(1, 4))]
        found = explained(f"{REPLICATION}, -soup", *paragraphs)
        points = sum(added or 0 for _, added in found.contributions.rows(found.cohesion))
        assert to_score(points) == pytest.approx(found.score, abs=1e-6)


def test_most_pages_that_use_the_terms_in_other_senses_are_not_relevant():
    sections = [section.splitlines() for section in HOMONYMS.read_text("utf-8").split("\n= ")[1:]]
    own, decoys = [], []
    for number, (topic, *lines) in enumerate(sections):
        for verdicts, pages in ((own, lines), (decoys, sections[number ^ 1][1:])):
            for title, text in (line.split(" | ") for line in pages if line):
                verdicts.append(explained(topic, text, title=title).score >= 0.5)
    assert sum(own) >= 0.7 * len(own)
    assert sum(decoys) <= 0.2 * len(decoys)


def test_terms_with_a_new_sense_do_not_count_where_the_page_has_the_old_one():
    topic = "Kubernetes, pod, container, cluster, deployment"
    own = "A deployment keeps three pods running on the cluster, and restarts a container that fails."
    beans = (
        "Each pod of the pea holds a row of seeds, and the bean pods hang in a cluster. Shell the legumes. "
        "Sow the beans in spring, in rich soil, and water the garden well. Pick the pods young, "
        "before the peas swell, and the plants will crop all summer."
    )
    assert explained(topic, own).score > 0.5 > explained(topic, beans).score


def test_a_verb_with_its_particle_is_read_as_their_noun():
    assert "backup" in [
        concept.term for concept in scorer("How to back up a database after a crash.").topic.concepts
    ]


def test_the_name_of_the_next_page_is_no_section():
    assert explained(REPLICATION, *[ON_SOUP["en"]] * 40, "Database replication and failover").score < 0.3


def test_a_thesaurus_larger_than_the_model_takes_still_finds_each_of_its_terms():
    topic = ", ".join([*(f"part{number}" for number in range(3000)), "wading bird"])
    text = "Herons, egrets, storks and cranes wade in the marsh, beside a sandpiper and a curlew."
    assert explained(topic, text).score > 5 * explained(topic, ON_SOUP["en"]).score


def test_anchors_are_read_in_languages_without_a_wordnet():
    affinity = scorer(REPLICATION).affinity
    assert affinity("Datenbank", "de") > 0.5 > 0.1 > affinity("Impressum und Kontakt", "de")
    assert affinity("数据库", "zh") > LEAST_NAMED > 0.1 > affinity("联系我们", "zh")


def test_a_rescore_scores_as_a_crawl_does_and_a_few_pages_stay_close_to_their_own_scores(tucuxi, web):
    texts = {f"/{name}": text for name, text in (*ON_REPLICATION.items(), ("soup", ON_SOUP["en"]))}
    urls = [f"http://a.test{path}" for path in texts]
    web.pages |= {url: page(title="Notes", text=text) for url, text in zip(urls, texts.values(), strict=True)}
    tucuxi.crawl(" ".join(urls), thesaurus="soup, leek, recipe", measure=None, follow="false")
    tucuxi.crawl(" ".join(urls[::-1]), thesaurus=REPLICATION, measure=None, follow="false", job="fresh")
    tucuxi.run("rescore", "job", REPLICATION)
    rows = {row["url"]: row for row in tucuxi.export("pages")}
    assert all(row["score"] == rows[row["url"]]["score"] for row in tucuxi.export("pages", "fresh"))
    assert not rows[urls[-1]]["relevant"]
    shown = json.loads(tucuxi.run("explain", REPLICATION, urls[1], "--json").stdout)
    assert shown["score"] == pytest.approx(rows[urls[1]]["score"], abs=0.1)


def test_without_the_model_a_crawl_offers_cohesion_and_a_folder_serves(tucuxi, web, tmp_path):
    from huggingface_hub import hf_hub_download

    data = tmp_path / "data"
    shutil.copytree(model_folder().parent, data, ignore=shutil.ignore_patterns(model_folder().name))
    tucuxi.env |= {"TUCUXI_DATA": str(data), "HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path)}
    _, line = tucuxi.crawl("http://a.test/", measure=None, status=1).stderr.splitlines()
    assert "measure=cohesion" in line
    tucuxi.env["TUCUXI_MODEL"] = str(tmp_path)
    assert "does not hold" in tucuxi.crawl("http://a.test/", measure=None, status=2).stderr
    assert not web.hits
    tucuxi.env["TUCUXI_MODEL"] = str(
        Path(hf_hub_download(MODEL, "config.json", revision=REVISION, local_files_only=True)).parent
    )
    assert "crane#5" in tucuxi.run("thesaurus", "bird, crane, nest").stdout


@pytest.mark.parametrize(
    "text",
    ["The heron's nest, (rebuilt) in 2024.", "Der  Graureiher\xa0fischt\nallein", "サギの巣 " * 3 + "x" * 70],
)
def test_words_give_the_tokens_of_their_whole_text(text):
    table = load_model().table
    assert table.tokenize(text) == table.tokenize(text) == table._word_tokens.tokenizer.encode(text).ids[1:-1]
