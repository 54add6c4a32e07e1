"""Jobs with made-up embeddings, which need no model."""

import numpy as np
from tucuxi_scrapy.job.embeddings import StoredEmbedding, as_stored

from tucuxi_scrapy.job.writer import JobWriter
from tucuxi_scrapy.relevance.judgements import to_score


def made_up_pages(count, shifts, seed=0):
    """Rows of pages, and the truth by URL. The log-odds in each language are off by its shift."""
    random, rows, truth = np.random.default_rng(seed), [], {}
    for number in range(count):
        language, is_wanted = list(shifts)[number % len(shifts)], bool(random.random() < 0.3)
        vectors = random.normal(size=(2, 384))
        vectors[:, 0] += 6 if is_wanted else -6
        words, vector = (as_stored(each / np.linalg.norm(each)) for each in vectors)
        log_odds = random.normal(3 if is_wanted else -3, 1.5) + shifts[language]
        truth[url := f"http://{language}.test/{number}"] = is_wanted
        rows.append(
            {"url": url, "status": 200, "title": f"Page {number}", "language": language, "depth": 0}
            | {"fetched_at": "2026-01-01T00:00:00", "score": round(to_score(log_odds), 6)}
            | {"embedding": StoredEmbedding(log_odds, words, vector, number % 3 > 0)}
        )
    return rows, truth


def write_job(folder, rows):
    with JobWriter(folder) as job:
        job.set_fact("profile", "focused")
        for row in rows:
            job.add_page(row)
        job.commit()
    return folder
