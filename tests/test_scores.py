"""A score is never shown on the wrong side of its threshold."""

import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

from tucuxi_scrapy.crawling.progress import ranking
from tucuxi_scrapy.utils.terminal import score_text, share_text


@pytest.mark.parametrize(
    ("score", "threshold", "text"),
    [(0.4996, 0.5, "0.4996"), (0.5, 0.5, "0.50"), (0.5004, 0.5, "0.50"), (0.334, 0.333, "0.334")],
)
def test_a_score_gets_only_the_decimals_that_it_needs(score, threshold, text):
    assert score_text(score, threshold) == text
    printed = io.StringIO()
    Console(file=printed).print(ranking([{"score": score, "title": "Owl", "url": "u"}], threshold))
    assert printed.getvalue().split() == [text, "Owl", "u"]


@given(st.floats(0, 1), st.floats(-0.01, 0.01))
def test_a_score_reads_as_its_verdict_for_any_threshold(threshold, distance):
    score = threshold + distance
    assert (float(score_text(score, threshold)) >= threshold) == (score >= threshold)


def test_a_share_reads_as_none_or_all_only_if_it_is():
    shares = [0, 1e-9, 0.004, 0.0099, 0.5, 0.996, 0.99999, 1]
    assert list(map(share_text, shares)) == ["0%", "<0.1%", "0.4%", "1.0%", "50%", "99.6%", ">99.9%", "100%"]
