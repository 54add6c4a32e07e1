"""The CPU time of the passage index on synthetic pages: python benchmarks/passages.py [PAGES]"""

import sys
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tucuxi_scrapy.embedding.loading import load_model
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.job.writer import JobWriter
from tucuxi_scrapy.passages.index import PassageIndex
from tucuxi_scrapy.passages.search import Searcher
from tucuxi_scrapy.texts.model import PageText, Paragraph

SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtv" for vowel in "aiou"]
WORDS = ["the", "and", "that", "with", *map("".join, product(SYLLABLES, repeat=3))]


def pages(count: int) -> Iterator[PageText]:
    """Four paragraphs of five sentences of 15 words, which follow Zipf's law."""
    random, words = np.random.default_rng(0), np.array(WORDS, object)
    for number in range(1, count + 1):
        drawn = words[(len(words) ** random.random((4, 5, 15))).astype(int) - 1].tolist()
        texts = (" ".join(f"{' '.join(line).capitalize()}." for line in lines) for lines in drawn)
        yield PageText(number, f"http://a.test/{number}", None, "en", list(map(Paragraph, texts)))


def main(count: int) -> None:
    queries = {
        "rare words": WORDS[5_000:5_003],
        "stop words": WORDS[:4],
        "the 12 commonest words": WORDS[:12],
        "200 words": WORDS[:2_000:10],
    }
    with TemporaryDirectory() as name:
        folder = Path(name)
        JobWriter(folder).close()
        with Jobs([folder]) as jobs:
            start = time.process_time()
            with closing(PassageIndex(jobs.jobs[0])) as index:
                index.add(pages(count))
                index.vocabulary("en", load_model().table)
            seconds, size = time.process_time() - start, (folder / "derived/passages.sqlite").stat().st_size
            print(f"{count:,} pages, {index.size:,} fragments: {seconds:.0f} s, {size >> 20} MB")
            for label, words in queries.items():
                start = time.process_time()
                with Searcher(jobs) as searcher:
                    found = searcher.search(" ".join(words))
                print(f"{label}: {len(found)} passages in {time.process_time() - start:.3f} s")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
