"""The MathML behind a formula that MathJax 3 drew, as HTML or SVG, with no copy for screen readers."""

import re
import sys
import unicodedata
from html import escape

from selectolax.lexbor import LexborNode

_MAX_DEPTH = 100
_TOKENS = frozenset({"mi", "mn", "mo", "mtext", "ms"})
_CHARACTER = re.compile(r'(?:data-c="|class="mjx-c)([0-9A-F]{1,6})\b[^<>]*>|>([^<>]+)<')
# In HTML, the parts of a formula stand in the order in which they are drawn, within boxes that name them.
_PLACES = {"mjx-base": 0, "mjx-under": 1, "mjx-over": 2, "mjx-root": 2}
_FONTS = {"BOLD": "bold", "DOUBLE-STRUCK": "double-struck", "SCRIPT": "script", "FRAKTUR": "fraktur"}
_TALL_BRACKETS = dict(zip("⎛⎞⎡⎤⎧⎫", "()[]{}", strict=True))  # by their top pieces


def mathml_of_drawing(node: LexborNode, depth: int = 0) -> str:
    tag = _mathml_tag(node)
    if tag in _TOKENS or depth > _MAX_DEPTH:
        return _token(node, tag)
    placed = sorted(_parts(node), key=lambda part: part[0])
    parts = [mathml_of_drawing(part, depth + 1) for _, part in placed]
    if tag in ("msqrt", "mroot"):
        parts = [part for part in parts if not re.fullmatch("<mo[^<>]*>[√⎷][^<>]*</mo>", part)]
    elif tag == "msubsup":  # the upper one is drawn first
        parts[1:] = parts[:0:-1]
    return f"<{tag}>{''.join(parts)}</{tag}>"


def _mathml_tag(node: LexborNode) -> str:
    """Empty for a box that only lays out others."""
    name = (node.attrs.sget("data-mml-node") or (node.tag or "").removeprefix("mjx-")).lower()
    is_inner_box = name == "munder" and node.parent is not None and node.parent.tag == "mjx-box"
    if is_inner_box and (outer := node.parent and node.parent.parent) and outer.tag == "mjx-munderover":
        return ""
    return "mrow" if name == "texatom" else name if re.fullmatch("m[a-z]+", name) and name != "mark" else ""


def _parts(node: LexborNode) -> list[tuple[int, LexborNode]]:
    found, waiting = [], [(0, child) for child in node.iter()][::-1]
    while waiting:
        place, part = waiting.pop()
        if part.is_element_node and _mathml_tag(part):
            found.append((place, part))
        else:
            waiting += [(_PLACES.get(part.tag or "", place), child) for child in part.iter()][::-1]
    return found


def _token(node: LexborNode, tag: str) -> str:
    """Characters are given by number, in Unicode's mathematical alphabets."""
    text = "".join(
        escape(chr(min(int(number, 16), sys.maxunicode))) if number else written
        for number, written in _CHARACTER.findall(node.html or "")
    )
    text = _TALL_BRACKETS.get(text[:1], text)
    words = unicodedata.name(text[0], "").split() if text and tag == "mi" else []
    font = next((_FONTS[word] for word in words if word in _FONTS), "")
    text = unicodedata.normalize("NFKC", text) if tag in ("mi", "mn") else text
    return f'<{tag} mathvariant="{font}">{text}</{tag}>'
