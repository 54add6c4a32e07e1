"""Finds what a misspelt term may have meant."""

from collections.abc import Sequence


def nearest(text: str, known: Sequence[str], min_similarity: float = 0.75) -> list[str]:
    """Up to three known texts, nearest first. `difflib` is far slower, and misses swapped letters."""
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import extract

    matches = extract(text, known, scorer=OSA.normalized_similarity, limit=3, score_cutoff=min_similarity)
    return [match for match, _, _ in matches]
