"""The words that rules are written in, and the patterns that they stand for.

A pattern never backtracks into a token that it has passed, so none takes exponential time.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from tucuxi_scrapy.wrappers.page import TAG, naming_attributes

SKIP = "_skip_"  # on to the next token, over anything
PAST = "_past_"  # on to the next token, within one text
TAGS = "_tags_"
TEXT = "_text_"
REST = "_rest_"  # of the tag that the anchor is in
WORD = "_word_"
NUMBER = "_number_"
MAX_SKIP = 3000

TOKEN = re.compile(r"<[^<>]*>|&\w+;|\d+|[^\W\d_]+|\S")
_LETTER = r"[^\W\d_]"


def bare(token: str) -> str:
    """A tag without its attributes."""
    return f"<{tag[1]}{tag[2]}>" if (tag := TAG.fullmatch(token)) else token


def named(token: str) -> str:
    """A tag with only its class, or what else names it."""
    names = sorted(naming_attributes(token), key=lambda name: not name.startswith("class"))
    return f"{bare(token)[:-1]} {names[0]}>" if names else bare(token)


def generalised(token: str) -> str:
    """The token without what differs from page to page: a number's digits, a tag's attributes."""
    return NUMBER if token.isdecimal() else bare(token)


def shape(token: str) -> str:
    """Like `generalised`, but any word becomes a wildcard too."""
    return WORD if token.isalpha() else generalised(token)


def pattern(tokens: Sequence[str], backward: bool, *, adjacent: bool = False) -> str:
    """Matches the tokens in turn. Text may stand before a tag, unless they are to be adjacent."""
    parts = []
    skips = {SKIP: f".{{0,{MAX_SKIP}}}?", PAST: "[^<>]*?"}
    skip = None
    for token in tokens:
        if token in skips:
            skip = skips[token]
            continue
        usual = "[^<>]*+" if token.startswith("<") and not adjacent else " ?"
        parts.append(f"(?>{skip or usual}{token_pattern(token, backward)})")
        skip = None
    return "".join(parts)


def any_tag(names: Iterable[str], backward: bool) -> str:
    """Matches the opening and closing tags of these elements."""
    choice = "|".join(re.escape(name[::-1] if backward else name) for name in names) or "(?!)"
    return f">(?:[^<>]* )?(?:{choice})/?<" if backward else f"</?(?:{choice})(?: [^<>]*+)?>"


@lru_cache(maxsize=4096)
def token_pattern(token: str, backward: bool) -> str:
    def literal(text: str) -> str:
        return re.escape(text[::-1] if backward else text)

    opener, closer = "><" if backward else "<>"
    wildcards = {
        TAGS: f"(?: ?{opener}[^<>]*+{closer})*+",
        TEXT: "[^<>]++",
        REST: f"[^<>]*+{closer}",
        WORD: f"(?<!{_LETTER}){_LETTER}++",
        NUMBER: r"(?<!\d)\d++",
    }
    if token in wildcards:
        return wildcards[token]
    if TAG.fullmatch(token):
        name, _, attribute = token[1:-1].partition(" ")
        having = f"(?=[^<>]*?{literal(' ' + attribute)})" if attribute else ""
        if backward:
            return f">{having}(?:[^<>]* )?{literal(name)}<"
        return f"<{literal(name)}{having}(?: [^<>]*+)?>"
    return f"(?<!{_LETTER}){literal(token)}(?!{_LETTER})" if token.isalpha() else literal(token)
