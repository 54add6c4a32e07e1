"""Scores among a job's pages, from the features that a real crawl stored."""

from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from judged_jobs import made_up_pages
from magazine import BIRDS, FAR, FARM, PAGES

from tucuxi_scrapy.job.features import PageFeatures
from tucuxi_scrapy.job.judgements import Judgement
from tucuxi_scrapy.relevance.job_scores import model as job_model
from tucuxi_scrapy.relevance.job_scores import neighbours
from tucuxi_scrapy.relevance.job_scores.model import JobModel
from tucuxi_scrapy.relevance.log_odds import to_score


def scores_among(urls, features):
    return {url: final.score for url, final in JobModel({url: features[url] for url in urls}).scores()}


@settings(max_examples=25)
@given(st.lists(st.sampled_from(list(PAGES)), min_size=1, max_size=40, unique=True), st.randoms())
def test_neither_the_order_of_pages_nor_that_of_judgements_counts(features, urls, random):
    judged = random.sample(list(PAGES), random.randrange(6))  # some are of pages that the job lacks
    judgements = [Judgement(url, url in BIRDS, features[url]) for url in judged]
    first = dict(JobModel({url: features[url] for url in urls}, judgements).scores())
    random.shuffle(urls)
    random.shuffle(judgements)
    second = dict(JobModel({url: features[url] for url in urls}, judgements).scores())
    assert first.keys() == set(urls)
    for url, final in first.items():
        assert 0 <= final.score <= 1
        assert second[url].score == pytest.approx(final.score, abs=2e-6)
        assert second[url].parts.neighbours == final.parts.neighbours


def test_a_job_that_is_compared_in_parts_is_sorted_as_well_and_in_any_order(monkeypatch):
    rows, truth = made_up_pages(400, {"en": 0})
    pages = {row["url"]: row["features"] for row in rows}
    for module in (job_model, neighbours):
        monkeypatch.setattr(module, "MAX_COMPARED", 120)
    monkeypatch.setattr(neighbours, "_DIRECTION_SAMPLE", 100)
    finals = dict(JobModel(pages).scores())
    assert dict(JobModel(dict(reversed(pages.items()))).scores()) == finals
    assert sum((final.score >= 0.5) == truth[url] for url, final in finals.items()) > 0.9 * len(pages)
    alike = [truth[near] == truth[url] for url, final in finals.items() for near in final.parts.neighbours]
    assert sum(alike) > 0.9 * len(alike)


@pytest.mark.parametrize(("size", "distance"), [(1, 1e-6), (3, 1e-6), (4, 0.06), (5, 0.1)])
def test_a_job_of_a_few_pages_stays_close_to_the_page_alone(features, size, distance):
    for seed in range(20):
        for url, score in scores_among(Random(seed).sample(list(PAGES), size), features).items():
            assert score == pytest.approx(to_score(features[url].log_odds), abs=distance)


@pytest.mark.parametrize(
    "urls",
    [BIRDS, BIRDS + FAR[::20], BIRDS[:3] + FAR, BIRDS[:1] + FAR, FAR],
    ids=["all", "nearly all", "a few", "one", "none"],
)
def test_any_share_of_the_pages_may_be_relevant(features, urls):
    relevant = {url for url, score in scores_among(urls, features).items() if score >= 0.5}
    assert relevant == set(urls) & set(BIRDS)


def test_a_doubtful_page_goes_the_way_of_its_neighbours(features):
    doubtful = {url: features[url]._replace(log_odds=0.0) for url in (BIRDS[5], FAR[5])}
    scores = scores_among(BIRDS + FAR, features | doubtful)
    assert scores[BIRDS[5]] > 0.5 > scores[FAR[5]]


def test_neighbours_do_not_undo_an_excluded_term(features):
    excluded = {BIRDS[5]: features[BIRDS[5]]._replace(log_odds=-3.0, kept=0.2)}
    assert scores_among(BIRDS + FAR, features | excluded)[BIRDS[5]] <= 0.2


@pytest.mark.parametrize("is_empty", [False, True])
def test_pages_that_are_all_the_same_score_the_same(features, is_empty):
    page = features[FARM[0]]
    if is_empty:
        page = PageFeatures("", -12.0, 1.0, 0, page.word_vector * 0, *(array[:0] for array in page[5:]))
    scores = scores_among(FAR, dict.fromkeys(FAR, page)).values()
    assert 0 <= min(scores) <= max(scores) <= min(scores) + 0.01


def test_the_best_neighbours_do_not_lift_a_page_that_has_nothing_of_the_topic(features):
    empty = {BIRDS[5]: features[BIRDS[5]]._replace(log_odds=-9.0)}
    assert scores_among(BIRDS + FAR, features | empty)[BIRDS[5]] < 0.5


def test_a_no_raises_no_page(features):
    pages = {url: features[url] for url in BIRDS[:4] + FAR[:4]}
    taught = JobModel(pages, [Judgement(BIRDS[0], False, pages[BIRDS[0]])])
    assert max(final.parts.by_judgements for _, final in taught.scores()) <= 0
