"""Blocks of code, with their lines and language, and without their line numbers."""

import re
from itertools import count

from selectolax.lexbor import LexborNode

from tucuxi_scrapy.texts.element import Element
from tucuxi_scrapy.texts.inline import struck_out

_LANGUAGE = re.compile(
    r"(?:^| )(?:lang(?:uage)?-|highlight-(?:source-)?|brush: ?|sourceCode |src-)([\w+#-]{1,20})"
)
_NO_LANGUAGE = frozenset({"default", "none", "text", "plain", "plaintext", "sourcecode"})
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\ufdd0-\ufdef]")
_names_line = re.compile(r"(?:^|[ _-])(?:code)?line(?: |$)", re.IGNORECASE).search
_names_line_number = re.compile(r"line[-_]?(?:n[or]|num)|gutter|\bln\b", re.IGNORECASE).search
_names_literal = re.compile(r"\b(?:m[if]?|il|dv|lit|number|numeric|constant)\b|color").search
_names_code = re.compile(r"code|highlight|hljs|blob|syntax|source", re.IGNORECASE).search
_keeps_lines = re.compile(r"white-space\s*:\s*pre").search
_is_unselectable = re.compile(r"user-select\s*:\s*none|select-none").search
_is_number = re.compile(r"[0-9]{1,6}[.:]?").fullmatch


def is_code_block(node: LexborNode, attributes: dict[str, str]) -> bool:
    """Though it is no `pre`: lines of `code` that stand alone, a copy from an editor, or Doxygen's."""
    if (
        node.tag == "code"
        and _stands_alone(node)
        and (node.css_first("br") or node.text().strip().count("\n") > 1)
    ):
        return True
    style = attributes.get("style", "")
    if _keeps_lines(style):
        return (
            "\n" in node.text().strip() if node.tag == "code" else node.tag == "div" and "monospace" in style
        )
    return attributes.get("class") == "fragment" and node.css_first(".line") is not None


def _stands_alone(node: LexborNode) -> bool:
    before, after, parent = node.prev, node.next, node.parent
    before = before.prev if before and before.is_text_node and not before.text().strip() else before
    after = after.next if after and after.is_text_node and not after.text().strip() else after
    return not before and not after and parent is not None and parent.tag in ("div", "p", "figure")


def remove_line_numbers(element: Element) -> None:
    """Those in a `pre`, in a column beside it, or in a table that has a row for each line."""
    if element.tag == "pre":
        element.remove(_numbers_within(element))
    elif element.tag == "table":
        _join_rows(element)
    elif len(parts := element.elements()) in (2, 3) and (size := _count_of_numbers(parts[0])):
        code = (each for part in parts[1:] for each in (part, *part.descendants()))
        tags = ("pre", "code") if size > 1 else ("pre",)
        lengths = {_code(each).count("\n") + 1 for each in code if each.tag in tags} & {size - 1, size}
        if (size > 1 or element.tag == "tr") and any(_is_column(parts[0], lines) for lines in lengths):
            element.children.remove(parts[0])


def _count_of_numbers(element: Element) -> int:
    """If it holds only numbers that count up by one."""
    size, first = 0, 0
    for size, word in enumerate(element.words(), 1):
        if not _is_number(word):
            return 0
        first = int(word.rstrip(".:")) if size == 1 else first
        if int(word.rstrip(".:")) != first + size - 1:
            return 0
    return size


def _is_column(numbers: Element, lines: int) -> bool:
    """Whether it has a number for each line, and perhaps one for an empty line at the end."""
    return _count_of_numbers(numbers) - lines in (0, lines > 1) and not re.search(r"\d +\d", _code(numbers))


def _numbers_within(pre: Element) -> set[Element]:
    numbers = [each for each in pre.descendants() if _count_of_numbers(each)]
    named = {
        each
        for each in numbers
        if _names_line_number(each.get("class")) or _is_unselectable(each.get("style") + each.get("class"))
    }
    if named or not numbers or _count_of_numbers(pre):
        return named
    for column in {numbers[0], *(each for each in pre.elements()[-1:] if each in numbers)}:
        rest = Element("pre", [child for child in pre.children if child is not column])
        if _count_of_numbers(column) > 1 and _is_column(column, _code(rest).count("\n") + 1):
            return {column}
    # One at the start of every line, and not coloured as a number in the code would be.
    leaves = [each for each in numbers if not each.elements()]
    leaves = [each for each in leaves if not _names_literal(each.get("class") + each.get("style"))]
    lines = _code(pre).split("\n")
    counted = zip(count(1), leaves, lines, strict=False)
    is_numbered = len(leaves) == len(lines) > 1 and all(
        leaf.text().strip() == str(number) and line.lstrip().startswith(str(number))
        for number, leaf, line in counted
    )
    return set(leaves) if is_numbered else set()


def _join_rows(table: Element) -> None:
    rows = [row.elements() for group in table.elements() for row in group.elements()]
    if len(rows) < 2 or not all(len(row) in (1, 2) and row[-1].tag == "td" for row in rows):
        return
    numbers = Element("", [cell for row in rows for cell in row[:-1]])
    is_code = all(_names_code(row[-1].get("class")) or _names_line(row[-1].get("class")) for row in rows)
    is_numbered = _count_of_numbers(numbers) == len(rows)
    is_code = is_code or (is_numbered and bool(_names_code(table.get("class"))))
    is_code = is_code or all([inner.tag for inner in row[-1].elements()] == ["pre"] for row in rows)
    if is_code and (is_numbered or (len(rows[0]) == 2 and not numbers.has_text())):
        table.tag, table.children = "pre", [row[-1] for row in rows]


def code_block(pre: Element, outer_language: str) -> list[Element]:
    code = _code(pre)
    language = next(filter(None, map(language_of, (*pre.elements()[:1], pre))), outer_language)
    return [Element("pre", [code], {"data-language": language}, is_block=True)] if code else []


def language_of(element: Element) -> str:
    declared = element.get("data-language") or element.get("data-lang")
    named = _LANGUAGE.search(f"lang-{declared}" if declared else element.get("class"))
    return named[1].lower() if named and named[1].lower() not in _NO_LANGUAGE else ""


def _code(pre: Element) -> str:
    return re.sub(r"\A\s*\n", "", _CONTROLS.sub("", _lines_of(pre)).replace("\xa0", " ")).rstrip()


def _lines_of(element: Element) -> str:
    pieces: list[str] = []
    _add_lines(element, pieces)
    return "".join(pieces)


def _add_lines(element: Element, pieces: list[str]) -> None:
    has_lines = any(child.tag in ("div", "li", "tr", "td") for child in element.elements())
    for child, after in zip(element.children, [*element.children[1:], ""], strict=False):
        if isinstance(child, str):
            pieces += [child] if (child.strip() if has_lines else child) else []
        elif child.tag == "br":
            pieces.append("\n")
        elif child.tag == "del":
            pieces.append(struck_out(_lines_of(child)))
        elif child.tag != "button":
            start = len(pieces)
            _add_lines(child, pieces)
            is_line = _is_line(child) and _is_line(after)  # a style puts each on its own line
            if len(pieces) == start:
                pieces += ["\n"] if is_line or child.tag in ("div", "li", "td") else []
            elif (child.is_block or is_line) and not pieces[-1].endswith("\n"):
                pieces.append("\n")


def _is_line(part: Element | str) -> bool:
    return not isinstance(part, str) and (
        "data-line" in part.attributes or bool(_names_line(part.get("class")))
    )
