"""Writes the text within a block as Markdown, so that a CommonMark parser gives the same text back."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

from tucuxi_scrapy.texts.element import Element

DOLLAR = "\ufdd0"  # a noncharacter, for a dollar sign in text: its whole block decides whether it is escaped

_MARKS = {"strong": "**", "em": "*", "del": "~~"}
_MARKUP = re.compile(r"[\\`*\[\]~]|(?<![^\W_])_|_(?![^\W_])|<(?! )|&(?=#?\w+;)|!\Z")
_STARTS_BLOCK = re.compile(
    r"^(?:\d{1,9}(?=[.)](?: |\\?$))|(?=>|#{1,6}(?: |\\?$)|[-+](?: |\\?$)|[|: ]*+[-=][-=|: ]*+$))",
    re.MULTILINE,
)


class _Token(NamedTuple):
    kind: Literal["text", "code", "formula", "markup", "open", "close"]
    text: str


def inline_markdown(content: list[Element | str], line_break: str = "\\\n") -> str:
    tokens = _with_valid_marks(list(_tokens(content)))
    may_close_tag = any(">" in token.text for token in tokens) or "<" in line_break
    written = []
    for kind, run in groupby(tokens, lambda token: token.kind):
        texts = [token.text for token in run]
        text = "".join(texts)
        if kind == "text":
            text = _MARKUP.sub(r"\\\g<0>", text).replace("$", DOLLAR).replace("\n", line_break)
        elif kind == "code":
            fence, space = (
                backticks(text, 1),
                " " * ("`" in (text[0], text[-1]) or text[0] == text[-1] == " "),
            )
            text = f"{fence}{space}{text}{space}{fence}" if text.strip() else text
        elif kind == "formula":
            text = " ".join(_inert(each, may_close_tag) for each in texts)
        written.append(text)
    return "".join(written)


def escape_line_starts(markdown: str) -> str:
    return _STARTS_BLOCK.sub(r"\g<0>\\", markdown)


def backticks(code: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", code))])


def delimited(formula: Element) -> str:
    tex = formula.text().strip()
    tex += "{}" * ((len(tex) - len(tex.rstrip("\\"))) % 2)  # a last backslash would escape the dollar sign
    tex = re.sub(r"(?<!\\)\$((?:\\.|[^\\$])+)\$", r"\\(\1\\)", tex)  # a formula within its \text{}
    tex = re.sub(r"(\\.)|\$", lambda found: found[1] or r"\$", tex)
    return f"$${tex}$$" if formula.get("display") else f"${tex}$"


def _inert(formula: str, may_close_tag: bool) -> str:
    """A parser that knows no formulas must find no link or tag in one. TeX ignores the added spaces."""
    formula = formula.replace("](", "] (").replace("`", "\u2018")
    return re.sub(r"<(?=[A-Za-z/!?])", "< ", formula) if may_close_tag else formula


def _tokens(content: list[Element | str], is_code: bool = False) -> Iterator[_Token]:
    for part in content if is_code else _punctuation_outside(content):
        if isinstance(part, str):
            yield from [_Token("code" if is_code else "text", part)] if part else []
        elif part.tag == "math":
            yield _Token("formula", delimited(part))
        elif part.tag == "img":
            yield _Token("markup", f"![{inline_markdown([part.get('alt')])}]({_address(part.get('src'))})")
        elif part.tag == "a":
            yield _Token("markup", "[")
            yield from _tokens(part.children, is_code)
            yield _Token("markup", f"]({_address(part.get('href'))})")
        elif mark := _MARKS.get(part.tag):
            if inner := list(_tokens(part.children, is_code)):
                yield from (_Token("open", mark), *inner, _Token("close", mark))
        else:
            yield from _tokens(part.children, is_code=True)


def _address(url: str) -> str:
    return re.sub(r"&(?=#?\w+;)", r"\\&", url)


def _punctuation_outside(content: list[Element | str]) -> list[Element | str]:
    """`**Note:**this` is not bold, but `**Note**:this` is."""
    found: list[Element | str] = []
    for before, part, after in zip(["", *content], content, [*content[1:], ""], strict=False):
        if isinstance(part, str) or part.tag not in ("strong", "em"):
            found.append(part)
            continue
        inner, start, end = list(part.children), "", ""
        if isinstance(before, str) and before[-1:].isalnum() and isinstance(first := inner[0], str):
            inner[0] = kept = re.sub(r"^[\W_]+", "", first)
            start = first.removesuffix(kept)
        if isinstance(after, str) and after[:1].isalnum() and isinstance(last := inner[-1], str):
            inner[-1] = kept = re.sub(r"^[\W_]+", "", last[::-1])[::-1]
            end = last[len(kept) :]
        found += [start, Element(part.tag, inner), end]
    return found


def _with_valid_marks(tokens: list[_Token]) -> list[_Token]:
    """Emphasis that a parser would not find is left out. Striking out changes the meaning, so it is a tag."""
    for sign in "*~":
        is_mark = [token.kind in ("open", "close") and token.text[0] == sign for token in tokens]
        others = [-1, *(place for place, mark in enumerate(is_mark) if not mark), len(tokens)]
        opened: list[tuple[int, bool]] = []
        invalid: set[int] = set()
        for left, right in pairwise(others):
            if right == left + 1:
                continue
            before = _edge(tokens[left], -1) if left >= 0 else " "
            after = _edge(tokens[right], 0) if right < len(tokens) else " "
            can_open, can_close = _flanks(before, after), _flanks(after, before)
            # A mark that could close an earlier one would be read as doing so.
            can_open &= not (can_close and opened) and tokens[left + 1].kind == "open"
            for place in range(left + 1, right):
                if tokens[place].kind == "open":
                    opened.append((place, can_open))
                else:
                    start, is_valid = opened.pop()
                    invalid.update(() if is_valid and can_close else (start, place))
        if sign == "*":
            tokens = [token for place, token in enumerate(tokens) if place not in invalid]
        else:
            for place in invalid:
                tokens[place] = _Token("markup", "<del>" if tokens[place].kind == "open" else "</del>")
    return tokens


def _edge(token: _Token, end: int) -> str:
    return "`" if token.kind == "code" and token.text.strip() else token.text[end]


def _flanks(outer: str, inner: str) -> bool:
    """CommonMark's rule for the characters on either side of a mark."""
    return not inner.isspace() and (not _is_punctuation(inner) or outer.isspace() or _is_punctuation(outer))


def _is_punctuation(character: str) -> bool:
    return unicodedata.category(character)[0] in "PS"
