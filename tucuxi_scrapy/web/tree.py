"""Builds a page's tree, unless that would stall the crawl.

The HTML standard's parsing algorithm is quadratic on deep nesting, on many attributes in one tag and on
formatting tags left open, and lexbor cannot be interrupted. So the rare page that is big or odd enough to
be costly is first tried in a process that can be killed.
"""

import re
import subprocess
import sys

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from tucuxi_scrapy.errors import TucuxiError

MAX_PARSE_SECONDS = 1
MAX_TREE_BYTES = 2**30

# Within these bounds, the worst case takes well under MAX_PARSE_SECONDS.
_SAFE_TAGS = 12_000
_SAFE_LENGTH = 2_000_000
_SAFE_LENGTH_OF_ANY_TAG = 40_000
_SAFE_MERGED_TAGS = 10
_SAFE_COPIED_CHARACTERS = 4_000_000

_has_ordinary_tags = re.compile(
    r"""(?: [^<]++
          | <!--.*?(?:>(?<=-->)|--!>|\Z)
          | <(?=(?i:script|style|textarea|title)[\s>]) [^<]*+ (?:<(?!/)[^<]*+)*+
          | <[a-zA-Z] (?:[^>=]{1,40}+ | =\s*+(?:"[^"]*+"|'[^']*+')?+){0,200}+ >
          | <(?![a-zA-Z])
        )*+""",
    re.ASCII | re.DOTALL | re.VERBOSE,
).fullmatch
# The attributes of all these pile up on one element.
_merged_tags = re.compile(r"<(?:html|body)[\s/]", re.ASCII | re.IGNORECASE).findall
_open_formatting_tags = re.compile(
    r"""<(?=[abcefinstu])(a(?=\s[^<>]{500})|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)[\s/]
        (?:[^<>"]++|"[^"]*+")*+ (?!(?:[^<]*+<){1,12}?/\1>)""",
    re.ASCII | re.IGNORECASE | re.VERBOSE,
).finditer

_TRIAL = f"""
import signal, sys
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser
page = sys.stdin.buffer.read()
if sys.platform == "linux":
    import resource
    resource.setrlimit(resource.RLIMIT_DATA, ({MAX_TREE_BYTES}, {MAX_TREE_BYTES}))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
if sys.platform != "win32":
    signal.setitimer(signal.ITIMER_PROF, {MAX_PARSE_SECONDS})
LexborHTMLParser(page, options=LexborDocumentOptions.WO_EVENTS)
"""


class PageTooComplex(TucuxiError):  # noqa: N818
    """A page whose markup costs too much to parse."""


def build_tree(text: str, *, vetted: bool = False) -> LexborHTMLParser:
    if not vetted and _may_be_costly(text):
        _try_apart(text)
    return LexborHTMLParser(text, options=LexborDocumentOptions.WO_EVENTS)


def _may_be_costly(text: str) -> bool:
    tags = text.count("<")
    if tags > _SAFE_TAGS or len(text) > _SAFE_LENGTH:
        return True
    if len(text) > _SAFE_LENGTH_OF_ANY_TAG and not _has_ordinary_tags(text):
        return True
    if len(text) > _SAFE_LENGTH_OF_ANY_TAG and len(_merged_tags(text)) > _SAFE_MERGED_TAGS:
        return True
    # A formatting tag left open is copied into every later paragraph.
    return tags * sum(len(tag[0]) for tag in _open_formatting_tags(text)) > _SAFE_COPIED_CHARACTERS


def _try_apart(text: str) -> None:
    try:
        subprocess.run(
            [sys.executable, "-P", "-c", _TRIAL],
            input=text.encode(errors="replace"),
            capture_output=True,
            check=True,
            timeout=10 * MAX_PARSE_SECONDS,  # for Windows, which has no CPU timer
        )
    except subprocess.SubprocessError:
        raise PageTooComplex(
            f"The page's markup takes more than {MAX_PARSE_SECONDS} s of CPU "
            f"or {MAX_TREE_BYTES >> 20} MB to parse."
        ) from None
