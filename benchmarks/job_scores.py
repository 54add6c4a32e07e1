"""Time and peak memory of scoring a job from its stored vectors: python benchmarks/job_scores.py [PAGES]

The job is made up. Its pages belong to sites, which each have a menu of links, and to subjects, which each
have a direction and words of their own. The sizes of both, and the use of words, follow Zipf's law. Each step
has a process of its own, on one thread, so that the peak is that of the step alone.
"""

import resource
import sys
import time
from collections.abc import Callable, Iterator
from multiprocessing import Process
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from threadpoolctl import threadpool_limits

from tucuxi_scrapy.embedding.tokens import unit
from tucuxi_scrapy.job.features import PageFeatures
from tucuxi_scrapy.job.writer import JobWriter
from tucuxi_scrapy.operations.judge import judge
from tucuxi_scrapy.relevance.hybrid.scorer import MAX_LINKS
from tucuxi_scrapy.relevance.hybrid.text_embedding import MAIN_TOKENS
from tucuxi_scrapy.relevance.job_scores.stored import store_final_scores
from tucuxi_scrapy.relevance.log_odds import to_score

DIMENSIONS, VOCABULARY = 384, 250_000
SITES, SUBJECTS = 40, 300
WANTED_SUBJECTS = range(3, 8)  # about an eighth of the pages
LANGUAGES = ["en"] * 8 + ["de", "pt"]  # by site
JUDGEMENTS = 100


def url(page: int) -> str:
    return f"https://www.example.org/documentation/latest/chapter-{page // 100}/section-{page}.html"


def made_up_features(size: int) -> Iterator[PageFeatures]:
    random = np.random.default_rng(0)

    def zipf(kinds: int, count: int) -> np.ndarray:
        return ((kinds + 1) ** random.random(count)).astype(int) - 1

    directions = random.normal(size=(SITES + SUBJECTS, 2, DIMENSIONS))
    own_words = random.integers(VOCABULARY, size=(SUBJECTS, 2000))
    menus = [random.integers(2**32, size=length) for length in random.integers(20, MAX_LINKS, SITES)]
    sections = random.integers(2**32, size=(SITES, SUBJECTS, 100))
    for site, subject in zip(zipf(SITES, size), zipf(SUBJECTS, size), strict=True):
        noise = random.normal(scale=1.5, size=(2, DIMENSIONS))
        word_vector, vector = unit(directions[site] / 2 + directions[SITES + subject] + noise)
        words = np.unique(np.append(zipf(VOCABULARY, 200), own_words[subject, zipf(2000, 100)]))
        tokens = random.permutation(words)[:MAIN_TOKENS]
        links = menus[site], sections[site, subject, zipf(100, 40)], random.integers(2**32, size=10)
        yield PageFeatures(
            language=LANGUAGES[site % len(LANGUAGES)],
            log_odds=random.normal(3 if subject in WANTED_SUBJECTS else -6, 3),
            kept=1.0,
            length=int(random.lognormal(6.5, 1)),
            word_vector=word_vector,
            vector=vector,
            tokens=tokens,
            token_weights=random.uniform(0.2, 2, len(tokens)),
            links=np.unique(np.concatenate(links))[:MAX_LINKS],
        )


def write_job(folder: Path, size: int) -> None:
    with JobWriter(folder) as job:
        for number, features in enumerate(made_up_features(size)):
            row = {"url": url(number), "status": 200, "depth": 0, "fetched_at": "", "kind": "content"}
            job.add_page(row | {"score": to_score(features.log_odds), "features": features})
        job.commit()


def score_again(folder: Path, size: int) -> None:
    with JobWriter(folder) as job:
        store_final_scores(job)
        job.commit()


def take_judgements(folder: Path, size: int) -> None:
    pages = range(0, size, -(-size // JUDGEMENTS))
    judge([folder], {url(page): number % 8 == 0 for number, page in enumerate(pages)})


def measure(name: str, step: Callable[[Path, int], None], folder: Path, size: int) -> None:
    started = time.process_time()
    with threadpool_limits(1):
        step(folder, size)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(f"{name}: {time.process_time() - started:.0f} s of processor time, peak {peak:.2f} GB", flush=True)


def main(size: int = 100_000) -> None:
    steps = {
        f"Making up {size:,} pages": write_job,
        "Scoring them among each other": score_again,
        f"Taking {JUDGEMENTS} judgements": take_judgements,
    }
    with TemporaryDirectory() as folder:
        for name, step in steps.items():
            process = Process(target=measure, args=(name, step, Path(folder), size))
            process.start()
            process.join()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
