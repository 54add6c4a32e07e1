"""Reads labelled corpora for `fit_scores.py`, and works out the signs of each page against each topic.

A corpus is a folder with `pages.jsonl.xz` (url, body), `labels.tsv` (url, labels) and `topics.json` (labels,
terms, description). `fitting_topics.json` has more topics for the corpora that span many fields.
"""

import json
import lzma
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import gettempdir
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
from joblib import Memory

from tucuxi_scrapy.embedding.loading import load_model
from tucuxi_scrapy.job.features import PageFeatures
from tucuxi_scrapy.lexicon.wordnet import lexicon_for, load_lexicon
from tucuxi_scrapy.relevance.chains import Chainer, LexicalChains, find_labels, weighted_tokens
from tucuxi_scrapy.relevance.cohesion import ConceptScorer
from tucuxi_scrapy.relevance.hybrid.excerpts import NewSenses
from tucuxi_scrapy.relevance.hybrid.scorer import features_of
from tucuxi_scrapy.relevance.hybrid.signs import TopicEmbedding, model_signs, quick_signs
from tucuxi_scrapy.relevance.hybrid.text_embedding import TextEmbedding, TokenizedText
from tucuxi_scrapy.relevance.labels import labels_of
from tucuxi_scrapy.relevance.options import ScoringOptions
from tucuxi_scrapy.thesaurus.model import Thesaurus
from tucuxi_scrapy.thesaurus.reading import parse_thesaurus
from tucuxi_scrapy.web.html.blocks import without_site_name
from tucuxi_scrapy.web.html.page import parse_html

CACHE = Path(gettempdir(), "tucuxi-fitting")  # delete it after a change to how pages or topics are read
FITTING_TOPICS = json.loads(Path(__file__).with_name("fitting_topics.json").read_bytes())
HYBRID = ScoringOptions(measure="hybrid")
cached = Memory(CACHE, verbose=0).cache


class Page(NamedTuple):
    url: str
    labels: list[str]
    tokens: np.ndarray
    chains: LexicalChains
    words: tuple[list[str], np.ndarray]
    features: PageFeatures


class Topic(NamedTuple):
    """One form of a topic, against every page of its corpus."""

    corpus: Path
    labels: tuple[str, ...]
    form: str
    signs: dict[str, np.ndarray]
    relevant: np.ndarray
    language: str | None  # of the only pages that it is meant for


@cached
def read_pages(corpus: Path) -> list[Page]:
    rows = (line.split("\t") for line in (corpus / "labels.tsv").read_text().splitlines()[1:])
    labels = {unquote(url): names.split(",") for url, names in rows}
    model, chainer, pages = load_model(), Chainer(load_lexicon(), Thesaurus(()), HYBRID), []
    with lzma.open(corpus / "pages.jsonl.xz") as lines:
        for stored in (page for page in map(json.loads, lines) if "location" not in page):
            html = parse_html(stored["url"], stored["body"].encode("latin-1").decode(errors="replace"))
            blocks = html.blocks()
            tokens, chains = TokenizedText(model.table, blocks).tokens, chainer.read(blocks, html.language)
            (text := TextEmbedding(model, tokens)).encode()
            features = features_of(text, chains.language, [html.url, *html.links])
            words = weighted_tokens(without_site_name(blocks))
            own_labels = labels.get(unquote(html.url), [])
            pages.append(Page(html.url, own_labels, tokens, chains, words, features))
    return pages


def topics_of(corpus: Path) -> list[list[dict]]:
    own = json.loads((corpus / "topics.json").read_bytes())
    return [own, FITTING_TOPICS[corpus.name]] if corpus.name in FITTING_TOPICS else [own]


def forms_of(topic: dict) -> Iterator[tuple[str, str, str | None]]:
    """The ways in which people give a topic: each form's name, text and language."""
    yield "terms", "\n".join(topic["terms"]), None
    yield "few terms", "\n".join(topic["terms"][: 1 + len(topic["terms"][0]) % 3]), None
    if "description" in topic:
        yield "sentence", f"description: {topic['description']}", None
    for language, terms in topic.get("translated", {}).items():
        yield "translated", f"language: {language}\n{terms}", language


@cached
def read_topics(corpus: Path, topics: list[dict]) -> list[Topic]:
    pages, model, found = read_pages(corpus), load_model(), []
    texts = [TextEmbedding(model, page.tokens) for page in pages]
    for text, page in zip(texts, pages, strict=True):
        text.known_vector = page.features.vector
    for topic in topics:
        wanted = tuple(f"{label}." for label in topic["labels"])
        relevant = np.array([any(f"{label}.".startswith(wanted) for label in page.labels) for page in pages])
        for form, statement, language in forms_of(topic):
            rows = list(_signs(parse_thesaurus(statement, model), pages, texts))
            signs = {name: np.array([row[name] for row in rows], float) for name in rows[0]}
            found.append(Topic(corpus, wanted, form, signs, relevant, language))
    return found


def _signs(thesaurus: Thesaurus, pages: list[Page], texts: list[TextEmbedding]) -> Iterator[dict[str, float]]:
    scorer = ConceptScorer(load_lexicon(), thesaurus, HYBRID)
    topic, new_senses = TopicEmbedding(load_model(), thesaurus), NewSenses(thesaurus)
    for page, text in zip(pages, texts, strict=True):
        language = page.chains.language
        found = find_labels(labels_of(thesaurus, language, lexicon_for(language), 1.0), *page.words)
        cohesion = scorer.assess(new_senses.drop_misread_terms(replace(page.chains, labels=found))).score
        yield quick_signs(topic, text, cohesion, language) | model_signs(topic, text)
