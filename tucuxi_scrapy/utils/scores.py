"""Writes a page's score for people to read."""

from itertools import count


def score_text(score: float, threshold: float, decimals: int = 2) -> str:
    """With more decimals where rounding would carry it across the threshold: 0.4996 is not 0.50."""
    texts = (f"{score:.{places}f}" for places in count(decimals))
    return next(text for text in texts if (float(text) >= threshold) == (score >= threshold))
