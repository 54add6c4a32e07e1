"""Finds a page's formulas, in its markup and in its text, as `math` elements that hold TeX."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from selectolax.lexbor import LexborHTMLParser, LexborNode

from tucuxi_scrapy.texts.element import Element
from tucuxi_scrapy.texts.markup.mathjax import mathml_of_drawing
from tucuxi_scrapy.texts.markup.mathml import tex_of_mathml
from tucuxi_scrapy.web.html.page import build_tree

_SOURCES = ("data-latex", "data-tex", "data-math", "data-formula", "data-equation", "alttext")
_LITERAL = frozenset({"pre", "code", "tt", "kbd", "samp", "math"})
_LONGEST = 20_000  # characters between delimiters
_OTHER = "\ufffc"  # stands for an element, which no formula reaches across
_ENVIRONMENTS = (
    r"(?:equation|(?:fl)?align(?:at|ed)?|gather(?:ed)?|multline|eqnarray|displaymath|split|cases|array"
    r"|[pbBvV]?matrix)\*?"
)
# Each stops at the next opening of its own kind, so that text is read in linear time.
_DELIMITED = re.compile(
    rf"""\$\$(?P<dollars>(?:\\.|[^\\${_OTHER}]|\$(?!\$))++)\$\$
      | \\\[(?P<brackets>(?:\\[^\[\]]|[^\\{_OTHER}])++)\\\]
      | \\\((?P<parentheses>(?:\\[^()]|[^\\{_OTHER}])++)\\\)
      | (?P<environment>\\begin\{{(?P<name>{_ENVIRONMENTS})\}}
            (?:(?!\\(?:begin|end)\{{(?P=name)\}})[^{_OTHER}])*+\\end\{{(?P=name)\}})
      | \$(?P<dollar>(?:\\(?:text|mbox)\{{[^{{}}{_OTHER}]*+\}}|\\.|[^\\${_OTHER}])++)\$""",
    re.VERBOSE | re.DOTALL,
)
_openings = re.compile(r"\\\\|\\\$|\$|\\[\[(]|\\begin").finditer
_has_tex = re.compile(r"\\[A-Za-z]{2}|\\[{|]|[\w)}]\^|_\{|(?<![^\W\d])[^\W\d_]_\w\b").search
_has_word = re.compile(r"[^\W\d_]{3}|[^\W\d_]{2} +\d|\d +[^\W\d_]{2}").search
_is_formula_class = re.compile(
    r"(?:^| )(?:math|maths|arithmatex|latex|tex|katex|formula[A-Z]\w+|(?:math|katex|mwe-math)-[\w-]+"
    r"|language-math|MathJax\w*|ql-img-\S+|equation)(?: |$)"
).search
_is_display = re.compile(r"display(?!style)|block|Dsp").search
_is_formula_service = re.compile(r"latex\.php|latex\.codecogs|/math/render/|m(?:ime|ath)tex|cht=tx").search
_names_typesetter = re.compile(r"mathjax|katex", re.IGNORECASE).search


def typesets_formulas(tree: LexborHTMLParser) -> bool:
    return any(_names_typesetter(node.html or "") for node in tree.css("script, link[rel=stylesheet]"))


def is_typeset_copy(node: LexborNode, classes: str) -> bool:
    """MathJax 2 puts what it draws before the script that has the source."""
    after = node.next if "MathJax" in classes or "MJX" in classes else None
    return after is not None and after.tag == "script" and after.attrs.sget("type").startswith("math/")


def marked_formula(node: LexborNode, attributes: dict[str, str]) -> Element | None:
    """The formula that this element is, if its markup says so."""
    tag, classes = node.tag, attributes.get("class", "")
    if tag == "script":
        kind = attributes.get("type", "")
        if kind.startswith("math/mml") and (math := build_tree(node.text()).css_first("math")):
            return _of_mathml(math)
        source = re.sub(r"%\s*<!\[CDATA\[|%\s*\]\]>", "", node.text()) if kind.startswith("math/tex") else ""
        return _formula(source, "display" in kind)
    if tag in ("math", "mml:math", "m:math"):
        return _of_mathml(node)
    is_named = tag == "mjx-container" or bool(_is_formula_class(classes))
    is_display = tag == "div" or bool(_is_display(classes)) or attributes.get("display") in ("true", "block")
    for name in _SOURCES if attributes else ():
        source = attributes.get(name, "")
        is_tex = name == "data-latex" or is_named or (_has_tex(source) and not node.text(strip=True))
        if source not in ("", "true", "false") and (is_tex or name == "data-tex"):
            return _formula(source, is_display)
    if tag == "img":
        parent = node.parent
        if parent and parent.tag == "p":
            parent = parent.parent
        is_alone = parent is not None and parent.tag == "div" and parent.attrs.sget("class") == "math"
        alt = attributes.get("alt", "")
        is_formula = is_named or is_alone or _is_formula_service(attributes.get("src", ""))
        if is_formula and (_has_tex(alt) or "=" in alt or not _has_word(alt)):
            return _formula(alt, is_display or is_alone)
    if not is_named:
        return None
    if tag == "mjx-container" or re.search(r"\b(?:katex|MathJax|mwe-math-element)", classes):
        if node.css_first("p, li, h1, h2, h3"):  # a wrapper of the text, as "katex-enabled" is
            return None
        if "data-mathml" in attributes:
            node = build_tree(attributes["data-mathml"]).root or node
        if len(found := node.css("math") or node.css("[data-latex]")[:1]) == 1:
            return _of_mathml(found[0], is_display)
        drawing = node.css_first("mjx-math, [data-mml-node=math]") if tag == "mjx-container" else None
        if drawing and (math := build_tree(mathml_of_drawing(drawing)).css_first("math")):
            return _of_mathml(math, is_display)
    if node.first_child is not None and node.first_child.is_text_node and node.first_child.next is None:
        source = node.text().strip()
        is_bare = re.search(r"inline|display|language-math", classes) or _has_tex(source)
        if _DELIMITED.fullmatch(source) or (is_bare and not _DELIMITED.search(source)):
            return _formula(source, is_display)
    return None


def _of_mathml(math: LexborNode, is_display: bool = False) -> Element | None:
    annotation = math.css_first("annotation[encoding*=tex i], annotation:not([encoding])")
    source = (annotation and annotation.text()) or math.attrs.sget("data-latex")
    described = math.attrs.sget("alttext")  # some publishers put words there
    source = source or (described if _has_tex(described) else tex_of_mathml(math) or described)
    return _formula(source, is_display or math.attrs.sget("display") == "block")


def _formula(source: str, is_display: bool) -> Element | None:
    source = source.strip()
    if (found := _DELIMITED.fullmatch(source)) and (kind := found.lastgroup):
        source, is_display = found[kind], kind not in ("dollar", "parentheses")
    tex = " ".join(
        re.sub(r"(\\.)|%.*\n?", _unless_comment, source).split()
    )  # on one line, so with no comments
    if tex.startswith(("{\\displaystyle ", "{\\textstyle ")) and tex.endswith("}"):  # Wikipedia's wrapping
        tex = tex[:-1].partition(" ")[2].strip()
    return Element("math", [tex], {"display": "block"} if is_display else {}) if tex else None


def _unless_comment(found: re.Match[str]) -> str:
    """On the last line, it is more often a per cent sign."""
    return "" if found[0].endswith("\n") else found[0]


def mark_formulas(element: Element, is_expected: bool) -> None:
    """Those between delimiters in text. They are expected on a page that loads a typesetter."""
    if element.tag in _LITERAL or "tex2jax_ignore" in element.get("class"):
        return
    has_opening = False
    for child in element.children:
        if isinstance(child, str):
            has_opening = has_opening or "$" in child or "\\" in child
        else:
            mark_formulas(child, is_expected or bool(_is_formula_class(child.get("class"))))
    if has_opening:
        element.children = _with_formulas(element.children, is_expected)


def _with_formulas(children: list[Element | str], is_expected: bool) -> list[Element | str]:
    sources = list(map(_as_source, children))
    text, starts = "".join(sources), [0, *accumulate(map(len, sources))]

    def between(start: int, end: int) -> Iterator[Element | str]:
        for place in range(bisect_right(starts, start) - 1, bisect_right(starts, end - 1)):
            child, offset = children[place], starts[place]
            yield child[max(start - offset, 0) : end - offset] if isinstance(child, str) else child

    found: list[Element | str] = []
    done = 0
    for opening in _openings(text):
        if opening.start() >= done and (source := delimited_at(text, opening.start(), is_expected)):
            found += [*between(done, opening.start()), _formula(source, is_display=False) or source]
            done = opening.start() + len(source)
    return [*found, *between(done, len(text))] if done else children


def _as_source(child: Element | str) -> str:
    """A site's Markdown may have taken a formula's line ends for breaks, and its subscripts for emphasis."""
    if isinstance(child, str):
        return child
    if child.tag == "em" and not child.elements() and not re.search(r"\$|\\[][()]", text := child.text()):
        return f"_{text}_"
    return "\n" if child.tag == "br" else _OTHER


def delimited_at(text: str, start: int, is_expected: bool) -> str:
    """The formula that begins there, with its delimiters. Prices and a shell's variables are none."""
    found = _DELIMITED.match(text, start, start + _LONGEST)
    if not found or not found.lastgroup:
        return ""
    tex, after = found[found.lastgroup], text[found.end() : found.end() + 1]
    is_symbolic = not _has_word(tex) and any(map(str.isalpha, tex)) and not re.fullmatch(r"\s+\w\w\s+", tex)
    if found.lastgroup != "dollar":
        is_likely = is_expected and (found.lastgroup != "dollars" or bool(re.search(r"[=+]|\A\S+\Z", tex)))
        # A regular expression has \( and \[ too.
        is_symbolic &= found.lastgroup in ("dollars", "environment") or bool(re.search(r"[=<>]|\A\w\Z", tex))
        return found[0] if is_likely or is_symbolic or _has_tex(tex) else ""
    opens_another = re.match(r"[A-Za-z0-9_{(]", after) and (
        after.isdigit() or re.search(r"[\s/:;,.=(\"'-]\Z|^[A-Z_]{3,}\Z|^\{", tex)
    )
    if opens_another or (re.match(r"[\d.,]+\s+[A-Za-z]{2}", tex) and "\\" not in tex):
        return ""
    if tex != tex.strip():
        is_formula = (is_expected and (_has_tex(tex) or is_symbolic)) or (tex[0] == " " and _has_tex(tex))
    else:
        is_formula = is_expected or _has_tex(tex) or (is_symbolic and not re.match("[A-Za-z]", after))
    return found[0] if is_formula else ""
