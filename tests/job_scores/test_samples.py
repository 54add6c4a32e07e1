"""Random samples, and the precision and recall that they give."""

import csv
from collections import Counter
from random import Random

import pytest
from magazine import BIRDS, COPIES, FAR, PAGES, final_scores, relevant_urls
from parsel import Selector

from tucuxi_scrapy.job import sampling
from tucuxi_scrapy.job.sampling import draw_sample, estimate
from tucuxi_scrapy.job.status import Status

TRIALS = 150


def made_up_job(random, size, chances):
    """Pages with their relevance, the best first, and the truth. A tenth of them are relevant."""
    urls = [f"http://a.test/{random.random()}" for _ in range(size)]
    truth = {url: random.random() < chances[min(10 * rank // size, 2)] for rank, url in enumerate(urls)}
    return [(url, rank < size / 10) for rank, url in enumerate(urls)], truth


def test_a_judged_sample_gives_estimates_in_the_status_and_the_report(job, tucuxi):
    before, relevant, path = final_scores(job), relevant_urls(job), tucuxi.folder / "sample.csv"
    wanted = {url for url in PAGES if COPIES.get(url, url) in (*BIRDS, *FAR[:4])}
    tucuxi.run("judge", job, "--sample", 40, "-o", path)
    rows = list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))
    sampled = {row["url"] for row in rows}
    assert len(sampled) == 40
    assert "score" not in rows[0]
    assert str(Status.of(job).sample).startswith("no estimate yet; 0 of 40 pages judged")

    path.write_text("url,relevant\n" + "".join(f"{url},{url in wanted}\n" for url in sampled))
    taken, result = tucuxi.run("judge", job, path).stdout, Status.of(job).sample
    assert (result.answered, result.pages, result.relevant) == (40, len(PAGES), len(relevant))
    assert result.precision.value == pytest.approx(len(sampled & relevant & wanted) / len(sampled & relevant))
    assert result.recall.value == pytest.approx(len(relevant & wanted) / len(wanted), abs=0.25)
    tucuxi.run("report", job, "-o", report := tucuxi.folder / "report.html")
    for shown in (taken, tucuxi.run("status", job).stdout, report.read_text("utf-8")):
        assert f"precision {result.precision}, recall {result.recall}; 40 of 40 pages judged" in shown
    marks = Selector(report.read_text("utf-8")).css("#pages td:nth-child(3)::text").getall()
    assert Counter(marks) == {"relevant": len(sampled & wanted), "not relevant": len(sampled - wanted)}
    # A sample that taught would no longer describe the job.
    assert final_scores(job) == before | {url: float(url in wanted) for url in sampled}


@pytest.mark.parametrize("chances", [(0.8, 0.2, 0.005), (0.5, 0.4, 0.03), (0.95, 0.05, 0), (0.6, 0.3, 0.15)])
def test_the_intervals_hold_the_truth_about_as_often_as_they_claim(chances, monkeypatch):
    monkeypatch.setattr(sampling, "_DRAWS", 2000)
    random, held, widths = Random(0), {"precision": 0, "recall": 0}, []
    for _ in range(TRIALS):
        pages, truth = made_up_job(random, 1000, chances)
        hits = sum(truth[url] for url, is_relevant in pages if is_relevant)
        result = estimate(draw_sample(pages, 60), truth)
        for name, true in (("precision", hits / 100), ("recall", hits / sum(truth.values()))):
            held[name] += getattr(result, name).low <= true <= getattr(result, name).high
            widths.append(getattr(result, name).high - getattr(result, name).low)
    assert min(held.values()) >= 0.88 * TRIALS
    assert sum(widths) / len(widths) < 0.5  # or they would hold it by saying nothing


def test_a_sample_of_every_page_gives_the_truth():
    pages, truth = made_up_job(Random(0), 200, (0.7, 0.3, 0.05))
    hits = sum(truth[url] for url, is_relevant in pages if is_relevant)
    result = estimate(draw_sample(pages, 500), truth)
    for found, true in ((result.precision, hits / 20), (result.recall, hits / sum(truth.values()))):
        assert (found.low, found.value, found.high) == pytest.approx((true, true, true))


def test_a_larger_sample_holds_the_smaller_one():
    pages, _ = made_up_job(Random(0), 500, (1, 0, 0))
    assert set(draw_sample(pages, 30)) < set(draw_sample(pages, 60))


@pytest.mark.parametrize("is_relevant", [True, False])
def test_a_job_may_have_no_relevant_page_or_no_other(is_relevant):
    pages = [(url, is_relevant) for url in PAGES]
    result = estimate(draw_sample(pages, 20), dict.fromkeys(PAGES, True))
    assert (result.answered, result.recall.value) == (20, is_relevant)
    assert (result.precision is not None) == is_relevant


def test_pages_picked_from_a_sample_give_no_estimate_but_its_start_does():
    pages, truth = made_up_job(Random(1), 500, (0.8, 0.2, 0.01))
    sample = draw_sample(pages, 60)
    picked = [page.url for page in sample[10:] if page.stratum == 0][:5]
    assert estimate(sample, dict.fromkeys(picked, False)).precision is None
    start = estimate(sample, {page.url: truth[page.url] for page in sample[:4] + sample[5:30]})
    assert start.answered == 29
    assert start.precision.low < 0.8 < start.precision.high
