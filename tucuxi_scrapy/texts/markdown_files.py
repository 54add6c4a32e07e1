"""Files of Markdown, which are read as the pages that they stand for."""

import re
from html import escape
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from tucuxi_scrapy.texts.markup.formulas import delimited_at
from tucuxi_scrapy.web.formats.reading import File

if TYPE_CHECKING:
    from markdown_it.rules_block import StateBlock
    from markdown_it.rules_inline import StateInline

_has_markdown_name = re.compile(r"(?:\.(?:md|mdx|markdown)|(?:^|/)llms(?:-\w+)?\.txt)$", re.IGNORECASE).search
_FRONT_MATTER = re.compile(r"\A---\r?\n(?=[\w-]+:)(.*?)\n---\r?$", re.DOTALL | re.MULTILINE)


def is_markdown(file: File) -> bool:
    return file.content_type in ("text/markdown", "text/x-markdown") or (
        file.content_type == "text/plain" and bool(_has_markdown_name(urlsplit(file.url).path))
    )


def html_of_markdown(markdown: str) -> str:
    from markdown_it import MarkdownIt
    from mdit_py_plugins.tasklists import tasklists_plugin

    parser = MarkdownIt("js-default").use(tasklists_plugin)  # in which raw HTML is text
    parser.inline.ruler.before("escape", "formula", _read_formula)
    parser.block.ruler.before("code", "formula", _read_displayed_formula, {"alt": ["paragraph"]})
    return str(parser.render(_FRONT_MATTER.sub(r"```yaml\n\1\n```", markdown)))


def _read_displayed_formula(state: "StateBlock", start: int, end: int, silent: bool) -> bool:
    """Before its lines are taken for lists and headings."""

    def line(number: int) -> str:
        return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]].strip()

    if line(start) != "$$" or state.is_code_block(start):
        return False
    last = next((number for number in range(start + 1, end) if line(number) in ("$$", "")), start)
    if last == start or not line(last):
        return False
    if not silent:
        source = " ".join(map(line, range(start + 1, last)))
        state.push("html_block", "", 0).content = f'<div data-latex="{escape(source)}"></div>'
        state.line = last + 1
    return True


def _read_formula(state: "StateInline", silent: bool) -> bool:
    """Before its backslashes and underscores are taken for Markdown's."""
    source = delimited_at(state.src, state.pos, is_expected=False) if state.src[state.pos] in "$\\" else ""
    if not source or "`" in source or state.pos + len(source) > state.posMax:
        return False
    if not silent:
        state.push("html_inline", "", 0).content = f'<span data-latex="{escape(source)}"></span>'
    state.pos += len(source)
    return True
