"""The text within a block, with its links, images, code and emphasis."""

import re
from urllib.parse import quote

from ada_url import join_url

from tucuxi_scrapy.texts.element import Element
from tucuxi_scrapy.texts.markup.figures import EMBEDDED

Inline = list[Element | str]

_STYLES = (
    dict.fromkeys(("code", "tt", "kbd", "samp"), "code")
    | dict.fromkeys(("strong", "b"), "strong")
    | dict.fromkeys(("em", "i"), "em")
    | dict.fromkeys(("del", "s", "strike"), "del")
)
_SCHEMES = ("http:", "https:", "ftp:", "mailto:", "tel:")
_MAX_URL = 2_000
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\ud800-\udfff\ufdd0-\ufdef\ufeff]")
_SPACES = re.compile(r"\s+")
_BREAKS = re.compile(r" ?\n[ \n]*")
_is_permalink_sign = re.compile(r"[¶#§◆🔗⚓\ue000-\uf8ff]?").fullmatch


class InlineReader:
    """In what it gives, a line break is "\\n" and all other white space is a space."""

    def __init__(self, base: str) -> None:
        self._base = base
        self._neighbours: dict[Element, list[str]] = {}

    def read(self, element: Element) -> Inline:
        self._neighbours = _neighbours_of_scripts(element)
        return self._content(element, frozenset())

    def linked(self, link: Element, content: Inline) -> Inline:
        url = self._url(link.get("href")) if "href" in link.attributes else None
        has_link = any(inner.tag == "a" for inner in Element("", content).descendants())
        return _wrapped("a", content, {"href": url}) if url and not has_link else content

    def _content(self, element: Element, styles: frozenset[str]) -> Inline:
        found: Inline = []
        for child in element.children:
            if isinstance(child, str):
                found.append(single_spaced(child))
            elif child.is_block:
                found += ["\n", *self._element(child, styles), "\n"]
            else:
                found += self._element(child, styles)
        return found

    def _element(self, element: Element, styles: frozenset[str]) -> Inline:
        tag, style = element.tag, _STYLES.get(element.tag)
        if tag == "br":
            return ["\n"]
        if tag == "math":
            return [Element(tag, [tex], element.attributes)] if (tex := single_spaced(element.text())) else []
        if tag == "img":
            return [] if "code" in styles else self._image(element)
        if tag == "a" and element.get("href").startswith("#") and _is_sign(element):
            return []
        if tag == "button":
            return [single_spaced(element.text())]
        if tag == "pre":
            lines = filter(None, (single_spaced(line).strip() for line in element.text().splitlines()))
            return _wrapped("code", ["\n".join(lines)])
        if style and style not in styles and ("code" not in styles or style == "del"):
            return _wrapped(style, self._content(element, styles | {style}))
        content = self._content(element, styles)
        if tag == "a":
            return self.linked(element, content)
        if tag in ("sup", "sub"):
            return _raised_or_lowered(element, content, *self._neighbours[element])
        return ["“", *content, "”"] if tag == "q" else content

    def _image(self, image: Element) -> Inline:
        if image.get("width") in ("0", "1"):
            return []
        url = image.get("src") and self._url(image.get("src"))
        alt = " ".join(re.sub(r"[\\<>`]", " ", _CONTROLS.sub("", image.get("alt"))).split())
        is_shown = url or (alt and EMBEDDED in image.attributes)
        return [Element("img", [], {"src": url or "", "alt": alt})] if is_shown else []

    def _url(self, reference: str) -> str | None:
        try:
            url = join_url(self._base, reference)
        except ValueError:
            return None
        if not url.startswith(_SCHEMES) or len(url) > _MAX_URL:
            return None
        return quote(url, safe="%/:?&=#@+,;!$*~[]'")


def single_spaced(text: str) -> str:
    return _SPACES.sub(" ", _CONTROLS.sub("", text))


def struck_out(text: str) -> str:
    """Left out, a deprecated name could not be found. Left plain, an old price would read as current."""
    return re.sub(r"\S(?:.*\S)?", r"~~\g<0>~~", text)


def tidy(content: Inline, breaks: str | None = None) -> Inline:
    """Joins neighbours of one kind, and trims white space. Two line breaks become an item of their own.

    With `breaks`, any run of line breaks becomes that.
    """
    joined = _joined(content)
    found: Inline = []
    for place, part in enumerate(joined):
        if isinstance(part, str):
            text = re.sub(" +", " ", part)
            text = text.lstrip() if place == 0 else text
            text = text.rstrip() if place == len(joined) - 1 else text
            text = _BREAKS.sub(lambda run: breaks or "\n" * min(run[0].count("\n"), 2), text)
            found += filter(None, re.split("(\n\n)", text))
        else:
            found.append(part)
    return found


def _joined(content: Inline) -> Inline:
    runs: list[list[str] | Element] = []
    for part in content:
        last = runs[-1] if runs else None
        if isinstance(part, str):
            if isinstance(last, list):
                last.append(part)
            elif part:
                runs.append([part])
        elif isinstance(last, Element) and last.tag == part.tag and part.tag in _STYLES:
            last.children += part.children
        else:
            runs.append(part)
    return ["".join(run) if isinstance(run, list) else run for run in runs]


def _wrapped(tag: str, content: Inline, attributes: dict[str, str] | None = None) -> Inline:
    """Markdown's spans hold no line break, and neither begin nor end with a space."""
    lines: list[Inline] = [[]]
    for part in _joined(content):
        first, *others = part.split("\n") if isinstance(part, str) else [part]
        lines[-1].append(first)
        lines += [[other] for other in others]
    found: Inline = []
    for line in lines:
        start, end = (
            " " * (isinstance(p, str) and p[n:][:1] == " ") for p, n in zip(_ends(line), (0, -1), strict=True)
        )
        inner = tidy(line)
        found += ["\n", start, Element(tag, inner, attributes or {}), end] if inner else ["\n", start]
    return found[1:]


def _ends(line: Inline) -> tuple[Element | str, Element | str]:
    return (line[0], line[-1]) if line else ("", "")


def _is_sign(link: Element) -> bool:
    return bool(_is_permalink_sign(single_spaced(link.text()).strip()))


def _neighbours_of_scripts(block: Element) -> dict[Element, list[str]]:
    """The characters before and after each `sup` and `sub`. Another of them counts as "^"."""
    found: dict[Element, list[str]] = {}
    last, ended = " ", list[Element]()

    def meet(text: str) -> None:
        nonlocal last
        while text and ended:
            found[ended.pop()][1] = text[0]
        last = text[-1:] or last

    def walk(element: Element) -> None:
        is_script = element.tag in ("sup", "sub")
        edge = "^" if is_script else " " * (element.is_block or element.tag == "br")
        if is_script:
            found[element] = [last, " "]
        meet(edge)
        for child in element.children:
            meet(child) if isinstance(child, str) else walk(child)
        meet(edge)
        ended.extend([element] * is_script)

    walk(block)
    return found


def _raised_or_lowered(element: Element, content: Inline, before: str, after: str) -> Inline:
    """10^6 and x_i, but H2O, 1st and a note's [1]. Brackets end what would run on, as in 2^(3)5."""
    text = element.text().strip()
    is_raised = element.tag == "sup"
    is_count = text.isdecimal() and not (before.isdecimal() or before == "^" or after.isdecimal())
    reads_as_it_is = text in ("st", "nd", "rd", "th", "er", "e", "re") if is_raised else is_count
    if reads_as_it_is or text.startswith("[") or not any(map(str.isalnum, text)):
        return content
    if any(inner.tag == "a" for inner in element.descendants()):
        return ["[", *content, "]"]
    sign = "^" if is_raised else "_"
    is_one_word = re.fullmatch(r"[-−+]?\w+", text) and not after.isalnum()  # noqa: RUF001
    return [sign, *content] if is_one_word else [f"{sign}(", *content, ")"]
