"""Judgements and questions in a job that was really crawled, and its explanations."""

import re
from statistics import median_low

import pytest
from magazine import BIRDS, COPIES, FAR, FARM, LISTING, final_scores, relevant_urls
from rich.console import Console

from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.operations.explain import explain_job_page
from tucuxi_scrapy.operations.judge import judge, pages_to_ask
from tucuxi_scrapy.operations.results import open_results
from tucuxi_scrapy.relevance.log_odds import to_score
from tucuxi_scrapy.relevance.printing import print_explanation


def asked(job, count):
    with open_results([job]) as jobs:
        return [row["url"] for row in pages_to_ask(jobs, count).rows]


def test_twelve_noes_lower_their_likes_and_leave_clear_pages_relevant(job):
    before = final_scores(job)
    best_first = sorted(FARM, key=before.get, reverse=True)
    judge([job], dict.fromkeys(best_first[:12], False))
    after = final_scores(job)
    assert min(after[url] for url in BIRDS) > 0.7
    assert all(after[url] < before[url] for url in best_first[12:])
    assert relevant_urls(job).isdisjoint([*FARM, *FAR])


def test_true_answers_to_its_own_questions_leave_the_right_pages(job):
    wanted = {*BIRDS, *(copy for copy, original in COPIES.items() if original in BIRDS)}
    for _ in range(3):
        judge([job], {url: url in wanted for url in asked(job, 4)})
    assert wanted <= relevant_urls(job)
    assert len(relevant_urls(job) - wanted) <= 2


def test_questions_hold_a_likely_hit_and_no_copy_or_listing(job):
    with Job(job) as opened:
        assert opened.page(LISTING).kind == "listing"
    scores = final_scores(job)
    lowest, *_, highest = sorted(scores[url] for url in asked(job, 3))
    assert lowest < highest >= median_low(scores[url] for url in relevant_urls(job))

    judge([job], {FARM[0]: False})
    originals = [COPIES.get(url, url) for url in asked(job, 200)]
    assert len(originals) == len(set(originals)) > 40
    assert {LISTING, FARM[0]}.isdisjoint(originals)


def test_explain_shows_what_the_neighbours_added_and_names_some(whole, features, tucuxi):
    shown, score = tucuxi.run("explain", whole.job, BIRDS[1]).stdout, final_scores(whole.job)[BIRDS[1]]
    added = float(re.search(r"Its neighbours in the job +(\S+)", shown)[1])
    assert added > 0
    assert to_score(features[BIRDS[1]].log_odds + added) == pytest.approx(score, abs=0.01)
    assert float(re.search(r"Score ([\d.]+): relevant", shown)[1]) == pytest.approx(score, abs=0.001)
    named = re.findall(r"http://\S+", shown.partition("Its nearest neighbours")[2])
    assert len(set(named) - {BIRDS[1]}) == 3
    assert {COPIES.get(url, url) for url in named} <= {*BIRDS, LISTING}


def test_an_explanation_comes_to_the_jobs_score_or_says_why_not(job, capsys):
    judge([job], {FARM[3]: False, FARM[11]: True})
    for url in (FARM[3], FARM[10], FAR[0]):
        explanation = explain_job_page([job], url).explanation
        assert explanation.contributions.judgements
        assert explanation.job_score == final_scores(job)[url]
        print_explanation(explanation, url, 0.5, False, Console())
        shown = capsys.readouterr().out
        assert float(re.search(r"Score ([\d.]+):", shown)[1]) == pytest.approx(
            explanation.job_score, abs=1e-3
        )
        is_told = "It is from a judgement" in shown
        assert is_told == (url == FARM[3])
        assert is_told or explanation.score == pytest.approx(explanation.job_score, abs=1e-4)
