"""Fits the weights in `relevance/signs.py`, in about ten minutes: python benchmarks/fit_hybrid.py CORPORA

CORPORA has a folder for each key of `fitting_topics.json`, with `pages.jsonl.xz` (url, body) and `labels.tsv`
(url, labels). The topics are model-written, and none is among those that docs/methods/figures.md measures.
"""

import json
import lzma
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from tucuxi_scrapy.embedding.loading import load_model
from tucuxi_scrapy.lexicon.wordnet import lexicon_for, load_lexicon
from tucuxi_scrapy.relevance.chains import Chainer, LexicalChains, find_labels, weighted_tokens
from tucuxi_scrapy.relevance.cohesion import ConceptScorer
from tucuxi_scrapy.relevance.labels import labels_of
from tucuxi_scrapy.relevance.options import ScoringOptions
from tucuxi_scrapy.relevance.other_senses import OtherSenses
from tucuxi_scrapy.relevance.sections import TokenizedText
from tucuxi_scrapy.relevance.signs import FULL_WEIGHTS, QUICK_WEIGHTS, model_signs, quick_signs
from tucuxi_scrapy.relevance.text_embedding import TextEmbedding
from tucuxi_scrapy.relevance.topic_embedding import TopicEmbedding
from tucuxi_scrapy.thesaurus.model import Thesaurus
from tucuxi_scrapy.thesaurus.reading import parse_thesaurus
from tucuxi_scrapy.web.html import parse_html

MOST_PAGES = 2400  # of a corpus
LEAST_RELEVANT = 10
FORM_WEIGHTS = {"terms": 1.0, "described": 0.5, "three": 0.3, "one": 0.2, "joined": 0.5, "translated": 0.5}
RANKING_WEIGHT = 0.3  # of the likelihood within each group, against F1 at 0.5


class Page(NamedTuple):
    language: str
    labels: list[str]
    chains: LexicalChains
    words: tuple[list[str], np.ndarray]
    embedding: TextEmbedding


class Group(NamedTuple):
    """The pages of one language, against one form of one topic."""

    corpus: str
    form: str
    language: str
    signs: dict[str, np.ndarray]
    relevant: np.ndarray


def read_corpus(folder: Path, most: int = MOST_PAGES) -> list[Page]:
    rows = (line.split("\t") for line in (folder / "labels.tsv").read_text().splitlines()[1:])
    labels = {unquote(url): names.split(",") for url, names in rows}
    with lzma.open(folder / "pages.jsonl.xz", "rt", newline="\n") as lines:
        stored = [page for page in map(json.loads, lines) if "location" not in page]
    model, chainer, pages = load_model(), Chainer(load_lexicon(), Thesaurus(())), []
    for each in stored[:: -(-len(stored) // most)]:
        html = parse_html(each["url"], each["body"].encode("latin-1").decode())
        blocks = html.blocks()
        embedding = TextEmbedding(model, TokenizedText(model.table, blocks).tokens)
        known = chainer.read(blocks, html.language), weighted_tokens(blocks), embedding
        pages.append(Page(html.language or "en", labels.get(unquote(each["url"]), []), *known))
    return pages


def forms_of(topics: list[dict]) -> Iterator[tuple[str, str, list[str], str | None]]:
    """The ways in which people give a topic: each form's name, text, labels and language."""
    for topic in topics:
        for form, count in (("terms", None), ("three", 3), ("one", 1)):
            yield form, "\n".join(topic["terms"][:count]), topic["labels"], None
        if "description" in topic:
            yield "described", f"description: {topic['description']}", topic["labels"], None
        for language, terms in topic.get("translated", {}).items():
            yield "translated", f"language: {language}\n{terms}", topic["labels"], language
    for several in (topics[start : start + 4] for start in range(0, len(topics) - 3, 4)):
        terms = "\n".join(term for topic in several for term in topic["terms"])
        yield "joined", terms, [label for topic in several for label in topic["labels"]], None


def groups_of(corpus: str, pages: list[Page], form: str, text: str, labels: list[str], only: str | None):
    thesaurus, wanted = parse_thesaurus(text, load_model()), tuple(f"{label}." for label in labels)
    scorer = ConceptScorer(load_lexicon(), thesaurus, ScoringOptions(measure="hybrid"))
    topic = TopicEmbedding(load_model(), thesaurus)
    other_senses = OtherSenses(load_model(), thesaurus, topic)

    def signs_of(page: Page) -> dict[str, float]:
        language = page.chains.language
        found = find_labels(labels_of(thesaurus, language, lexicon_for(language), 1.0), *page.words)
        chains, _ = other_senses.without_old_senses(replace(page.chains, labels=found), page.embedding.tokens)
        cohesion = scorer.assess(chains).score
        quick = quick_signs(topic, page.embedding, cohesion, language)
        return quick | model_signs(topic, page.embedding, quick)

    for language in [only] if only else sorted({page.language for page in pages}):
        own = [page for page in pages if page.language == language]
        relevant = np.array([any(f"{label}.".startswith(wanted) for label in page.labels) for page in own])
        if relevant.sum() >= LEAST_RELEVANT:
            rows = list(map(signs_of, own))
            columns = {name: np.array([row[name] for row in rows]) for name in rows[0]}
            yield Group(corpus, form, language, columns, relevant)


def fit(groups: list[Group], names: list[str]) -> dict[str, float]:
    """For the best F1 at 0.5 and the best order in each group, which for that has its own constant."""
    tables = [np.stack([group.signs[name] for name in names], axis=1) for group in groups]
    sizes = {g.corpus: sum(FORM_WEIGHTS[o.form] for o in groups if o.corpus == g.corpus) for g in groups}

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        total, gradient = 0.0, np.zeros_like(parameters)
        for number, (group, table) in enumerate(zip(groups, tables, strict=True), len(names)):
            weight, wanted = 100 * FORM_WEIGHTS[group.form] / sizes[group.corpus], group.relevant
            log_odds = table @ parameters[: len(names)]
            scores, shifted = expit(log_odds), log_odds + parameters[number]
            hits, size = 2 * scores @ wanted, scores.sum() + wanted.sum()
            f1_slopes = (2 * wanted / size - hits / size**2) * scores * (1 - scores)
            errors = RANKING_WEIGHT * (expit(shifted) - wanted) / wanted.sum()
            surprise = RANKING_WEIGHT * (np.logaddexp(0, shifted) - wanted * shifted).sum() / wanted.sum()
            total += weight * (surprise - hits / size)
            gradient[: len(names)] += weight * (errors - f1_slopes) @ table
            gradient[number] = weight * errors.sum()
        return total, gradient

    best = minimize(loss, np.zeros(len(names) + len(groups)), jac=True, method="BFGS", tol=0.01).x
    return dict(zip(names, best[: len(names)].round(2).tolist(), strict=True))


if __name__ == "__main__":
    all_groups = []
    for name, corpus_topics in json.loads(
        Path(__file__).with_name("fitting_topics.json").read_bytes()
    ).items():
        corpus_pages = read_corpus(Path(sys.argv[1], name))
        all_groups += [g for form in forms_of(corpus_topics) for g in groups_of(name, corpus_pages, *form)]
    print("QUICK_WEIGHTS", fit(all_groups, list(QUICK_WEIGHTS)))
    print("FULL_WEIGHTS", fit(all_groups, list(FULL_WEIGHTS)))
