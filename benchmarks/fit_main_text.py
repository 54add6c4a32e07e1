"""Fits `texts/selection.json`, in a few minutes: python benchmarks/fit_main_text.py CORPUS.jsonl.xz...

It needs lightgbm. A corpus has a line for each page, with its `url`, its `body` as Latin-1 and its main
text as `truth`. It also prints each corpus's F1, with every site judged by a fit to other sites.
"""

import json
import lzma
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import compress
from pathlib import Path
from tempfile import gettempdir
from typing import Any, NamedTuple
from zlib import crc32

import lightgbm
import numpy as np
from joblib import Memory

from tucuxi_scrapy.texts import selection
from tucuxi_scrapy.texts.blocks import blocks_of, found_in, words_of
from tucuxi_scrapy.texts.extraction import article_lines
from tucuxi_scrapy.texts.features import BlockFeatures
from tucuxi_scrapy.texts.tree import visible_tree
from tucuxi_scrapy.web.html.page import parse_html
from tucuxi_scrapy.web.urls.normalising import host_of

FOLDS = 5
TREES = 150
PARAMETERS = {
    "objective": "binary",
    "learning_rate": 0.07,
    "num_leaves": 24,
    "min_data_in_leaf": 60,
    "feature_fraction": 0.25,
    "lambda_l2": 10,
    "max_bin": 63,
    "boost_from_average": False,
    "deterministic": True,
    "num_threads": 1,
    "verbose": -1,
}
WEIGHTS = {"zyte": 1.5, "wcxb": 1.0}  # of a corpus's pages; those of other corpora are easier
LEAST_WEIGHT = 2  # in words, so that headings and prices count

cached_lines = Memory(Path(gettempdir(), "tucuxi-fitting"), verbose=0).cache(article_lines)


class Page(NamedTuple):
    corpus: str
    url: str
    truth: str
    features: BlockFeatures
    rows: np.ndarray
    labels: np.ndarray
    weights: np.ndarray

    @property
    def fold(self) -> int:
        return crc32(host_of(self.url).encode()) % FOLDS


def read_corpus(path: Path) -> Iterator[Page]:
    with lzma.open(path) as lines:
        for row in map(json.loads, lines):
            html = row["body"].encode("latin-1").decode(errors="replace")
            page = parse_html(row["url"], html)
            lines_of_article = cached_lines(row["url"], page.tree.html or "")
            blocks = [block for block in blocks_of(visible_tree(page.tree)) if block.size]
            if not blocks:
                continue
            features, corpus = BlockFeatures(page, blocks), path.name.partition(".")[0]
            rows = features.rows(np.array(found_in(blocks, lines_of_article), float))
            labels = np.array(found_in(blocks, row["truth"].splitlines()))
            # Each page counts alike, as it does in the measure, unless very little of it is content.
            words = np.array([len(block.words) + LEAST_WEIGHT for block in blocks])
            weights = 100 * words / max(words[labels].sum(), words.sum() / 5, 100)
            yield Page(
                corpus, row["url"], row["truth"], features, rows, labels, weights * WEIGHTS.get(corpus, 0.6)
            )


def fit(pages: list[Page]) -> lightgbm.Booster:
    data = lightgbm.Dataset(
        np.vstack([page.rows for page in pages]),
        np.concatenate([page.labels for page in pages]),
        weight=np.concatenate([page.weights for page in pages]),
    )
    return lightgbm.train(PARAMETERS, data, TREES)


def overlap(found: str, truth: str, length: int) -> tuple[float, float]:
    """Precision and recall, in runs of so many words."""

    def runs(text: str) -> Counter[tuple[str, ...]]:
        words = words_of(text.lower() if length == 1 else text)
        return Counter(tuple(words[n : n + length]) for n in range(max(1, len(words) - length + 1)))

    own, true = runs(found), runs(truth)
    return (own & true).total() / own.total(), (own & true).total() / true.total()


def report(pages: list[Page], guesses: list[np.ndarray]) -> None:
    for corpus in dict.fromkeys(page.corpus for page in pages):
        pairs = [
            (
                " ".join(
                    block.text
                    for block in compress(page.features.blocks, selection.chosen(page.features, guess))
                ),
                page.truth,
            )
            for page, guess in zip(pages, guesses, strict=True)
            if page.corpus == corpus
        ]
        precision, recall = np.mean([overlap(*pair, 4) for pair in pairs], axis=0)
        by_words = np.mean([2 * p * r / (p + r or 1) for p, r in (overlap(*pair, 1) for pair in pairs)])
        shingles = 2 * precision * recall / (precision + recall)
        print(f"{corpus}: shingles {shingles:.3f} (P {precision:.3f}, R {recall:.3f}), words {by_words:.3f}")


def nested(node: dict[str, Any]) -> Any:
    """As `selection.py` reads a tree."""
    if "leaf_value" in node:
        return round(node["leaf_value"], 4)
    children = (nested(node[side]) for side in ("left_child", "right_child"))
    return [node["split_feature"], float(f"{node['threshold']:.5g}"), *children]


def main(paths: list[Path]) -> None:
    pages = [page for path in paths for page in read_corpus(path)]
    models = [fit([page for page in pages if page.fold != fold]) for fold in range(FOLDS)]
    report(pages, [np.array(models[page.fold].predict(page.rows, num_threads=1)) for page in pages])
    trees = [nested(tree["tree_structure"]) for tree in fit(pages).dump_model()["tree_info"]]
    Path(selection.__file__).with_suffix(".json").write_text(json.dumps(trees, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main(list(map(Path, sys.argv[1:])))
