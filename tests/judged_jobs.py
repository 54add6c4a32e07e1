"""Jobs with made-up features, which need no model."""

import numpy as np

from tucuxi_scrapy.job.features import PageFeatures
from tucuxi_scrapy.job.writer import JobWriter
from tucuxi_scrapy.relevance.job_scores.stored import store_final_scores
from tucuxi_scrapy.relevance.log_odds import to_score


def made_up_features(random, language, log_odds, is_wanted):
    """Pages of one kind lean the same way, and draw on the same words. They have no links."""
    vectors = random.normal(size=(2, 384))
    vectors[:, 0] += 6 if is_wanted else -6
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float16)
    tokens = (random.choice(300, 30, replace=False) + 150 * is_wanted).astype(np.uint32)
    weights, links = np.ones(len(tokens), np.float16), np.zeros(0, np.uint32)
    return PageFeatures(language, log_odds, 1.0, 400, *vectors, tokens, weights, links)


def made_up_pages(count, shifts, seed=0):
    """Rows of pages, and the truth by URL. The log-odds in each language are off by its shift."""
    random, rows, truth = np.random.default_rng(seed), [], {}
    for number in range(count):
        language, is_wanted = list(shifts)[number % len(shifts)], bool(random.random() < 0.3)
        log_odds = random.normal(3 if is_wanted else -3, 1.5) + shifts[language]
        truth[url := f"http://{language}.test/{number}"] = is_wanted
        rows.append(
            {"url": url, "status": 200, "title": f"Page {number}", "language": language, "depth": 0}
            | {"fetched_at": "2026-01-01T00:00:00", "score": round(to_score(log_odds), 6)}
            | {"features": made_up_features(random, language, log_odds, is_wanted)}
        )
    return rows, truth


def write_job(folder, rows):
    """As a crawl that has ended leaves it."""
    with JobWriter(folder) as job:
        job.set_fact("profile", "focused")
        for row in rows:
            job.add_page(row)
        store_final_scores(job)
        job.commit()
    return folder
