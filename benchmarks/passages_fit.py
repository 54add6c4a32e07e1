"""Measures the ranking of passages and fits its weights: python benchmarks/passages_fit.py CORPORA FAQ

CORPORA holds xquad-{en,es,de}.jsonl.xz and squad-it.jsonl.xz: a page a line, with `url`, `body` (its bytes as
Latin-1, with paragraphs <p id="p0">...) and `truth` (`question`, `paragraph`, `start`, `answer`).
FAQ is the folder of Debian's debian-faq, with debian-faq-it.
"""

import html
import json
import lzma
import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp

from tucuxi_scrapy.embedding.loading import load_model
from tucuxi_scrapy.passages.collection import PassageCollection
from tucuxi_scrapy.passages.index import PassageIndex
from tucuxi_scrapy.passages.proximity import WEIGHTS
from tucuxi_scrapy.passages.query import question
from tucuxi_scrapy.passages.ranking import CANDIDATES, MEANING_WEIGHTS, PassageRanker, contenders
from tucuxi_scrapy.texts.extraction import main_text
from tucuxi_scrapy.texts.model import PageText

FOLDS = 4
CROSS_LANGUAGE_STEP = 4  # every fourth question
RIDGE = 0.1
UNREAD = -100


def page_of(number, url, body, code):
    title = re.search(r"<title>(.*?)</title>", body, re.DOTALL)
    return PageText(number, url, title and html.unescape(title[1]), code, main_text(url, body).paragraphs)


def letters(text):
    return re.sub(r"\W+", "", text)


def articles(path):
    """Pages, and questions with their page's number and a test of a fragment."""
    pages, questions = [], []
    for number, line in enumerate(lzma.decompress(path.read_bytes()).splitlines(), 1):
        page = json.loads(line)
        body = page["body"].encode("latin-1").decode()
        pages.append(page_of(number, page["url"], body, path.name.split(".")[0][-2:]))
        paragraphs = list(map(html.unescape, re.findall(r'<p id="p\d+">(.*?)</p>', body, re.DOTALL)))
        for item in page["truth"]:
            text, start = paragraphs[item["paragraph"]], item["start"]
            end = start + len(item["answer"])
            places = letters(text[max(0, start - 20) : end]), letters(text[start : end + 20])

            def is_right(fragment, url=page["url"], places=places):
                return fragment.url == url and any(place in letters(fragment.text) for place in places)

            questions.append((item["question"], number, is_right))
    return pages, questions


def faq(folder, code):
    """An answer is in the section that has the question's number. The questions are the English ones."""

    def read(code):
        files = enumerate(sorted(folder.rglob(f"*.{code}.html")), 1)
        return [
            page_of(n, f"http://faq.test/{file.name}", file.read_text("utf-8"), code) for n, file in files
        ]

    def in_section(number):
        return lambda fragment: any(heading.split()[0] == number for heading in fragment.headings)

    questions = [
        (match[2], page.page, in_section(match[1]))
        for page in read("en")
        for paragraph in page.paragraphs
        if paragraph.kind == "heading" and (match := re.fullmatch(r"([\d.]+)\s+(.*\?)", paragraph.text))
    ]
    return read(code), questions


def question_sets(corpora, folder):
    sets = {path.name.split(".")[0][-2:]: articles(path) for path in sorted(corpora.glob("*.jsonl.xz"))}
    for code in ("es", "de"):
        pages, own = sets[code]
        crossed = [(asked[0], *answer[1:]) for asked, answer in zip(sets["en"][1], own, strict=True)]
        sets[f"en>{code}"] = pages, crossed[::CROSS_LANGUAGE_STEP]
    return sets | {"faq": faq(folder, "en"), "faq en>it": faq(folder, "it")}


def ranker_of(pages, folder):
    index, model = PassageIndex(SimpleNamespace(folder=folder)), load_model()
    index.add(pages)
    return PassageRanker(PassageCollection([index], model), model, lambda _: False)


def examples_of(ranker, questions):
    """For the step by words and for that by meaning: features by question and candidate, which candidates
    are right, and each question's fold. A candidate that the encoder does not read stays far behind."""
    by_words = np.zeros((len(questions), CANDIDATES, 1 + len(WEIGHTS)))
    by_meaning = np.zeros((len(questions), CANDIDATES, 1 + len(MEANING_WEIGHTS)))
    right = np.zeros(by_words.shape[:2], bool)
    for row, (text, _, is_right) in enumerate(questions):
        candidates = ranker.candidates(question(text), CANDIDATES)
        for column, candidate in enumerate(candidates):
            by_words[row, column], right[row, column] = candidate.features, is_right(candidate.fragment)
        scores = by_words[row] @ np.array([1, *WEIGHTS])
        by_meaning[row, :, 0] = scores + UNREAD
        for column in contenders(scores[: len(candidates)]) if candidates else ():
            by_meaning[row, column] = scores[column], *ranker.meaning(question(text), candidates[column])
    folds = np.array([page % FOLDS for _, page, _ in questions])
    return (by_words, right, folds), (by_meaning, right, folds)


def fit(examples, without_fold=None):
    """Softmax over a question's candidates. The first feature weighs 1."""
    features, right, folds = map(np.concatenate, zip(*examples, strict=True))
    right = right & (features[:, :, 0] > UNREAD / 2)
    used = right.any(1) & (folds != without_fold)
    features, right = features[used], right[used]

    def loss(weights):
        scores = np.einsum("qcf,f->qc", features, weights)
        return (logsumexp(scores, 1) - logsumexp(scores, 1, b=right)).sum() + RIDGE * weights @ weights

    weights = minimize(loss, np.ones(features.shape[2]), bounds=[(0, None)] * features.shape[2]).x
    return weights / weights[0]


def reciprocal_ranks(ranked):
    return np.array([next((1 / n for n, right in enumerate(row[:10], 1) if right), 0) for row in ranked])


def report(step, examples):
    print(f"Weights by {step}:", fit(examples.values())[1:].round(2).tolist())
    held_out = np.array([fit(examples.values(), fold) for fold in range(FOLDS)])
    for name, (features, right, folds) in examples.items():
        order = np.argsort(-np.einsum("qcf,qf->qc", features, held_out[folds]), kind="stable")
        ranks = reciprocal_ranks(np.take_along_axis(right, order, 1))
        print(f"{name}, by {step}, on pages left out of the fit: MRR {ranks.mean():.3f}")


def main(corpora, folder):
    by_words, by_meaning = {}, {}
    for name, (pages, questions) in question_sets(corpora, folder).items():
        with TemporaryDirectory() as temporary:
            ranker = ranker_of(pages, Path(temporary))
            by_words[name], by_meaning[name] = examples_of(ranker, questions)
            ranks = reciprocal_ranks(
                [is_right(candidate.fragment) for _, candidate in ranker.rank(question(text), 10)]
                for text, _, is_right in questions
            )
            print(f"{name}: MRR {ranks.mean():.3f}, first {(ranks == 1).sum()} of {len(ranks)}", flush=True)
    report("words", by_words)
    report("meaning", by_meaning)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
