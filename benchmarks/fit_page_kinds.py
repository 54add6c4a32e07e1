"""Fits the weights in `web/html/page_kinds.py`, in about a minute: python benchmarks/fit_page_kinds.py SITES

SITES has a folder for each site, with `pages.jsonl.xz` (url, body) and `labels.tsv` (url, and `listing` or
`content`). Folders whose names agree up to a "-" are one site. Each is also judged by a fit to the others.
"""

import json
import lzma
import random
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from tucuxi_scrapy.web.html.page import parse_html
from tucuxi_scrapy.web.html.page_kinds import LEAST_LOG_ODDS, TextDivision

COSTS = {"listing": 1.0, "content": 3.0, "introduced": 0.5}  # of an error on all such pages of a site
FEW_PAGES = 20  # a site with fewer of a kind counts for less
INTRODUCTIONS = (350, 1200)  # the sizes of a paragraph of real prose
PENALTY = 0.5


class Example(NamedTuple):
    site: str
    label: str
    division: TextDivision | None  # None if the model is not asked


def read_site(folder: Path) -> Iterator[Example]:
    """Short posts above a list of others are rare, so each listing also gives one, which is content."""
    labels = dict(line.split("\t") for line in (folder / "labels.tsv").read_text().splitlines()[1:])
    site, sizes = folder.name.partition("-")[0], random.Random(0)
    with lzma.open(folder / "pages.jsonl.xz") as lines:
        for row in map(json.loads, lines):
            text = row["body"].encode("latin-1").decode(errors="replace")
            division, label = TextDivision.of(parse_html(row["url"], text)), labels[row["url"]]
            yield Example(site, label, division)
            if division and label == "listing":
                yield Example(site, "introduced", with_introduction(division, sizes.randint(*INTRODUCTIONS)))


def with_introduction(division: TextDivision, size: int) -> TextDivision:
    return division._replace(
        total=division.total + size,
        longest_own=max(division.longest_own, size // 2),
        introduction=division.introduction + size,
    )


def fit(examples: list[Example]) -> np.ndarray:
    counts = Counter((each.site, each.label) for each in examples)
    asked = [(each, each.division) for each in examples if each.division and each.division.total]
    features = np.array([division.features() for _, division in asked])
    answers = np.array([each.label == "listing" for each, _ in asked])
    costs = np.array([COSTS[each.label] / (counts[each.site, each.label] + FEW_PAGES) for each, _ in asked])
    costs /= costs.mean()

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds = features @ weights
        value = costs @ (np.logaddexp(0, log_odds) - answers * log_odds) + PENALTY * weights @ weights / 2
        return value, features.T @ (costs * (expit(log_odds) - answers)) + PENALTY * weights

    return np.asarray(minimize(loss, np.zeros(features.shape[1]), jac=True).x)


def is_listing(division: TextDivision | None, weights: np.ndarray) -> bool:
    return bool(division and division.may_be_listing and weights @ division.features() >= LEAST_LOG_ODDS)


def main(sites: Path) -> None:
    examples = [example for folder in sorted(sites.iterdir()) for example in read_site(folder)]
    all_pages, all_called = Counter[str](), Counter[str]()
    for site in sorted({each.site for each in examples}):
        weights = fit([each for each in examples if each.site != site])
        own = [each for each in examples if each.site == site]
        pages = Counter(each.label for each in own)
        called = Counter(each.label for each in own if is_listing(each.division, weights))
        print(f"{site:14}", *(f"{label} {called[label]:3}/{pages[label]:<4}" for label in COSTS))
        all_pages, all_called = all_pages + pages, all_called + called
    print("Called listings:", *(f"{label} {all_called[label]}/{all_pages[label]}" for label in COSTS))
    print("WEIGHTS =", tuple(fit(examples).round(2).tolist()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
