"""Blocks of code, with their lines and language."""

import re

from tucuxi_scrapy.texts.tree import Element

_LANGUAGE = re.compile(
    r"(?:^| )(?:lang(?:uage)?-|highlight-(?:source-)?|brush: ?|sourceCode |src-)([\w+#-]{1,20})"
)
_NO_LANGUAGE = frozenset({"default", "none", "text", "plain", "plaintext", "sourcecode"})
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\ufdd0-\ufdef]")


def code_block(pre: Element, outer_language: str) -> list[Element]:
    pieces: list[str] = []
    _add_lines(pre, pieces)
    code = re.sub(r"\A\s*\n", "", _CONTROLS.sub("", "".join(pieces)).replace("\xa0", " ")).rstrip()
    language = next(filter(None, map(language_of, (*pre.elements()[:1], pre))), outer_language)
    return [Element("pre", [code], {"data-language": language}, is_block=True)] if code else []


def language_of(element: Element) -> str:
    declared = element.get("data-language") or element.get("data-lang")
    named = _LANGUAGE.search(f"lang-{declared}" if declared else element.get("class"))
    return named[1].lower() if named and named[1].lower() not in _NO_LANGUAGE else ""


def _add_lines(element: Element, pieces: list[str]) -> None:
    has_lines = any(child.tag == "div" for child in element.elements())
    for child in element.children:
        if isinstance(child, str):
            pieces += [child] if (child.strip() if has_lines else child) else []
        elif child.tag == "br":
            pieces.append("\n")
        elif child.tag != "button":
            _add_lines(child, pieces)
            if child.is_block and pieces and not pieces[-1].endswith("\n"):
                pieces.append("\n")
