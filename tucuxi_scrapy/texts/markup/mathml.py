"""Presentation MathML as TeX. Symbols stay as Unicode has them, which MathJax and KaTeX both read."""

import re
import unicodedata

from selectolax.lexbor import LexborNode

_MAX_DEPTH = 40  # below which only the symbols are kept
_FUNCTIONS = frozenset(
    "arccos arcsin arctan arg cos cosh cot csc deg det dim exp gcd inf ker lim ln log max min sec sin sinh "  # noqa: SIM905
    "sup tan tanh".split()
)
_COMMANDS = dict(
    pair.split(":")
    for pair in "∑:sum ∏:prod ∫:int ∬:iint ∮:oint ∞:infty ∂:partial ∇:nabla ±:pm ∓:mp ×:times ÷:div ⋅:cdot "  # noqa: RUF001, SIM905
    "·:cdot ≤:le ≥:ge ≠:ne ≈:approx ≡:equiv ∼:sim ∝:propto ∈:in ∉:notin ⊂:subset ⊆:subseteq ∪:cup ∩:cap "  # noqa: RUF001
    "→:to ←:leftarrow ⇒:Rightarrow ⇔:Leftrightarrow ∀:forall ∃:exists …:ldots ⋯:cdots ⟨:langle ⟩:rangle "
    "\\:backslash".split()
)
_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
_COMMANDS |= {
    letter: (str.lower if letter.islower() else str.title)(
        unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA")
    )
    for letter in _GREEK
}
_SYMBOLS = str.maketrans(
    {symbol: f"\\{command} " for symbol, command in _COMMANDS.items()}
    | {sign: f"\\{sign}" for sign in "{}$%&#_"}
    | dict.fromkeys("\u2061\u2062\u2063\u2064", "")  # invisible operators
    | {"\u2212": "-", "\u2032": "'"}
)
_ACCENTS = {"^": "hat", "\u02c6": "hat", "~": "tilde", "\u02dc": "tilde", "¯": "overline", "‾": "overline"}
_ACCENTS |= {"\\to ": "vec", "\u20d7": "vec", "˙": "dot", "¨": "ddot", "⏞": "overbrace", "―": "overline"}
_FONTS = {"bold": "mathbf", "double-struck": "mathbb", "script": "mathcal", "fraktur": "mathfrak"}
_LAYOUTS = {
    ("mfrac", 2): r"\frac{{{1}}}{{{2}}}",
    ("mroot", 2): r"\sqrt[{2}]{{{1}}}",
    ("msup", 2): "{0}^{{{2}}}",
    ("msub", 2): "{0}_{{{2}}}",
    ("msubsup", 3): "{0}_{{{2}}}^{{{3}}}",
    ("munderover", 3): "{0}_{{{2}}}^{{{3}}}",
    ("munder", 2): r"\underset{{{2}}}{{{1}}}",
    ("mover", 2): r"\overset{{{2}}}{{{1}}}",
}
_is_one_symbol = re.compile(r".|\d+|\\[A-Za-z]+ ?|\\[a-z]+\{[^{}]*\}").fullmatch


def tex_of_mathml(math: LexborNode) -> str:
    return re.sub(r" (?=[^A-Za-z])", "", _tex(math, 0)).replace("\xa0", " ").strip()


def _tex(node: LexborNode, depth: int) -> str:
    tag = (node.tag or "").rpartition(":")[2]
    if tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    nodes = node.iter(include_text=True)
    children = [each for each in nodes if each.is_element_node or (each.text_content or "").strip()]
    if not any(child.is_element_node for child in children) or depth == _MAX_DEPTH or tag == "mtext":
        return _token(node, tag)
    parts = [_tex(child, depth + 1) for child in children]
    if tag == "mfrac" and len(parts) == 2 and re.fullmatch(r"0[a-z]*", node.attrs.sget("linethickness")):
        return rf"{{{parts[0]}\atop {parts[1]}}}"
    if tag == "mover" and len(parts) == 2 and parts[1] in _ACCENTS:
        return rf"\{_ACCENTS[parts[1]]}{{{parts[0]}}}"
    if tag in ("munder", "mover") and re.fullmatch(r"\\(?:sum|prod|int|lim|max|min|sup|inf) ", parts[0]):
        tag = "msub" if tag == "munder" else "msup"
    if layout := _LAYOUTS.get((tag, len(parts))):
        return layout.format(parts[0] if _is_one_symbol(parts[0]) else f"{{{parts[0]}}}", *parts)
    if tag == "msqrt":
        return rf"\sqrt{{{''.join(parts)}}}"
    if tag == "mtable":
        return r"\begin{matrix}" + "\xa0\\\\\xa0".join(parts) + r"\end{matrix}"
    if tag == "mfenced":
        opening, closing = node.attrs.sget("open", "("), node.attrs.sget("close", ")")
        inner = node.attrs.sget("separators", ",").strip()[:1].join(parts)
        return opening.translate(_SYMBOLS) + inner + closing.translate(_SYMBOLS)
    if tag == "mmultiscripts":
        tags = [child.tag for child in children]
        middle = tags.index("mprescripts") if "mprescripts" in tags else len(parts)
        before = _scripts(parts[middle + 1 :])
        return f"{before and '{}'}{before}{parts[0]}{_scripts(parts[1:middle])}"
    return ("\xa0&\xa0" if tag in ("mtr", "mlabeledtr") else "").join(parts)


def _scripts(parts: list[str]) -> str:
    return "".join(f"{'_^'[place % 2]}{{{part}}}" for place, part in enumerate(parts) if part)


def _token(node: LexborNode, tag: str) -> str:
    """Its own spaces are no-break spaces, unlike those that only end a command."""
    text = re.sub(r"\s+", "\xa0", node.text())
    if tag == "mspace" or text == "\xa0":
        return r"\;"
    if tag in ("mtext", "ms"):
        return "\\text{" + re.sub(r"[{}$%&#_]", r"\\\g<0>", text.replace("\\", "")) + "}"
    text = text.strip()
    if text in _FUNCTIONS:
        return f"\\{text} "
    variant = node.attrs.sget("mathvariant") if node.is_element_node else ""
    font = _FONTS.get(variant, "mathrm" if len(text) > 1 and text.isalpha() else "")
    return f"\\{font}{{{text.translate(_SYMBOLS)}}}" if font else text.translate(_SYMBOLS)
