"""A site's llms.txt: Markdown that lists its pages, one a line, as `- [title](url): notes`."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING

from tucuxi_scrapy.web.html.page import MAX_ANCHOR_CHARACTERS, Anchor

if TYPE_CHECKING:
    from markdown_it.token import Token

_has_its_name = re.compile(r"[^?#]*/llms\.txt(?:[?#]|\Z)", re.IGNORECASE).match
_is_html = re.compile(rb"(?:\xef\xbb\xbf)?\s*+<(?:!doctype|html|head)", re.IGNORECASE).match
_has_link = re.compile(rb"\]\(|https?://", re.IGNORECASE).search
_is_entry = re.compile(r"\s*(?:[-*+]|\d+[.)])\s*[*_]*\[.*\]\(").match
_bare_url = re.compile(r"""https?://[^\s<>"]*[^\s<>".,:;!?)]""", re.IGNORECASE).search


def is_named_llms_txt(url: str) -> bool:
    return bool(_has_its_name(url))


def is_llms_txt(url: str, body: bytes) -> bool:
    """By its name, as any README looks like one. Some sites answer every path with their front page."""
    return is_named_llms_txt(url) and not _is_html(body) and bool(_has_link(body))


def is_saved_llms_txt(name: str, lines: list[str]) -> bool:
    """As against a list of seeds, in which # and - have meanings of their own."""
    entries = [bool(_is_entry(line)) for line in lines if line.strip() and not line.startswith("#")]
    return any(entries) and ("llms" in name.lower() or 2 * sum(entries) >= len(entries))


def entries_in(markdown: str) -> Iterator[tuple[str, Anchor]]:
    """The first link of each line: not what its notes link to, nor images or addresses in code."""
    from markdown_it import MarkdownIt

    # Lists are often indented so far that they would be read as code.
    for block in MarkdownIt("commonmark", {"html": False}).disable("code").parse(markdown):
        for _, line in groupby(block.children or (), lambda token: token.type.endswith("break")):
            if entry := _entry(list(line)):
                yield entry


def _entry(line: "list[Token]") -> tuple[str, Anchor] | None:
    types = [token.type for token in line]
    if "link_open" in types:
        start = types.index("link_open")
        end = types.index("link_close", start) if "link_close" in types[start:] else len(line)
        return str(line[start].attrs["href"]), Anchor(_words(line[start:end]), _words(line[end:]), False)
    if found := _bare_url(" ".join(token.content for token in line if token.type == "text")):
        return found[0], Anchor("", _words(line), False)
    return None


def _words(tokens: "list[Token]") -> str:
    return "".join(token.content for token in tokens).strip(": ")[:MAX_ANCHOR_CHARACTERS]
