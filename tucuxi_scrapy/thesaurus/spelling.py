"""Finds what a misspelt term may have meant."""

from collections.abc import Sequence


def nearest(text: str, known: Sequence[str], least: float = 0.75) -> list[str]:
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import extract

    matches = extract(text, known, scorer=OSA.normalized_similarity, limit=3, score_cutoff=least)
    return [match for match, _, _ in matches]
