"""Spots, from a URL alone, the sites that make up new URLs without end."""

from collections import Counter

MAX_URL_LENGTH = 2083
MAX_SEGMENTS = 20
MAX_PARAMETERS = 50
MAX_OCCURRENCES = 3  # of one path segment that is not a number
MAX_REPEATED_SEGMENTS = 5
MAX_REPEATED_PARAMETERS = 2


def trap_in(url: str, most_characters: int = MAX_URL_LENGTH) -> str | None:
    """Why a normalised URL looks like a trap, or None."""
    if 0 < most_characters < len(url):
        return "over-long URL"
    path, _, query = url.partition("?")
    if path.count("/") > 5:
        parts = path.split("/")
        folders = parts[3:-1]
        if len(folders) >= MAX_SEGMENTS:
            return "too many path segments"
        if len(folders) - len(set(folders)) > 1 and _loops(folders, parts[-1]):
            return "repeating path segments"
    return _trap_in_query(query) if query else None


def _loops(folders: list[str], name: str) -> bool:
    counts = Counter(folders)
    words = [count for folder, count in counts.items() if count > 1 and not folder.isdigit()]
    if len(folders) - len(counts) > MAX_REPEATED_SEGMENTS or max(words, default=0) > MAX_OCCURRENCES:
        return True
    # Relative links multiply at each level, so a path that ends among a few names must be cut early.
    if _ends_among(folders, last=6, names=3) or _ends_among(folders, last=7, names=4):
        return True
    # Earlier still where it leads to a folder, as "a/" does. Dates, and paths to files, repeat innocently.
    if not words or (name and not name.startswith("index.")):
        return False
    two_pairs = len(words) > 1 and _ends_among(folders, last=5, names=3)
    return two_pairs or _ends_among(folders, last=6, names=4)


def _ends_among(folders: list[str], last: int, names: int) -> bool:
    return len(folders) >= last and len(set(folders[-last:])) <= names


def _trap_in_query(query: str) -> str | None:
    parameters = query.split("&")
    if len(parameters) > MAX_PARAMETERS:
        return "too many query parameters"
    if len(parameters) - parameters.count("") - len(set(parameters) - {""}) > MAX_REPEATED_PARAMETERS:
        return "repeating query parameters"
    if "%25252525" in query or "amp;amp;amp;" in query or "amp%3Bamp%3Bamp%3B" in query:
        return "query escaped over and over"
    return None
