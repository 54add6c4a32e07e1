"""References in stylesheets, scripts and HTTP headers. Every pattern takes linear time."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any

from tucuxi_scrapy.web.html.page import names_resource, refresh_target

_css = re.compile(
    r"""/\*.*?(?:\*/|\Z)
      | (?:url\(\s*+|@import\s*+(?=["'])) (?:"([^"\n]*+)"|'([^'\n]*+)'|([^\s"'()]++))""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
).findall
# Its options may be bare strings. One in `url()` or `type()` is inside a further pair of brackets.
_image_sets = re.compile(
    r"""/\*.*?(?:\*/|\Z) | image-set\(((?:[^()"']++|"[^"\n]*+"|'[^'\n]*+'|\([^()]*+\))*+)""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
).findall
_bare_strings = re.compile(r"""\([^()]*+\)|"([^"\n]*+)"|'([^'\n]*+)'""").findall

_SPECIFIER = r"""["'`]([^\s"'`$\\]{1,2000}+)["'`]"""
_may_import = re.compile(r"import|export").search
# Comments, strings and regular expressions are passed over, as a code sample imports nothing.
_imports = re.compile(
    rf"""(?=[/"'`ie(,=:\[!&|?;]) (?:
        //[^\n]*+ | /\*.*?(?:\*/|\Z)
      | "(?:[^"\\\n]++|\\.)*+"? | '(?:[^'\\\n]++|\\.)*+'? | `(?:[^`\\]++|\\.)*+`?
      | [(,=:\[!&|?;]\ ?/(?![/*])(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.){{0,200}}+\]){{1,500}}+/
      | (?<![\w$.]) (?:
            import\s*+\(\s*+(?:/\*[^*]{{0,200}}+\*/\s*+)*+{_SPECIFIER}\s*+[,)]
          | import\s*+{_SPECIFIER}
          | (?:import|export)\b\s*+(?:[\w$]++\s*+,?\s*+)?
            (?:\{{[^{{}}]*+\}}|\*\s*+(?:as\s++[\w$]++)?)?\s*+from\s*+{_SPECIFIER}
    ))""",
    re.DOTALL | re.VERBOSE,
).findall

# A whole string with a dot or a slash, which is no key and has nothing added to it.
_literals = re.compile(
    r"""["'`]([\w:\\~%-]*+[./][^\s"'`<>{}()\[\]|^*$]{1,2000}+)["'`](?!:|\s*+\+)"""
).finditer
_is_absolute = re.compile(r"(?:https?:)?//[\w-]++(?:\.[\w-]++)++(?::\d++)?(?:[/?#]|\Z)").match
_is_namespace = re.compile(r"https?://(?:www\.w3\.org/(?:\d|XML/)|schema\.org|schemas\.|purl\.org/dc/)").match
_names_page = re.compile(r"[\w./~%-]*\w\.(?:s?html?|php|aspx?|jsp|cfm|pdf|docx?)(?:[?#]|\Z)", re.I).match
_names_resource = re.compile(r"\.{0,2}/[\w./~%-]*\w\.(?:m?js|css|xml|rss|txt)(?:[?#]|\Z)", re.I).match
_is_path = re.compile(r"\.{0,2}/\w").match
_navigates = re.compile(r"""(?:(?:location|href)["']? ?[=:]|(?:\.open|location\.\w+)\()\Z""").search

_links = re.compile(r"""<([^<>]*+)>((?:[^<"]++|"[^"]*+")*+)""").findall
_relation = re.compile(r""";\s*+rel\s*+=\s*+(?:"([^"]*+)|([^\s;,]++))""", re.IGNORECASE).search


def css_references(css: str) -> Iterator[str]:
    options = (option for image_set in _image_sets(css) for option in _bare_strings(image_set))
    return filter(None, map("".join, chain(_css(css), options)))


def module_specifiers(script: str) -> Iterator[str]:
    """What its static imports name, and those dynamic ones that give a literal."""
    return filter(None, map("".join, _imports(script) if _may_import(script) else ()))


def script_references(script: str) -> Iterator[str]:
    """The string literals that are likely to be whole URLs."""
    for literal in _literals(script):
        text = literal[1].replace("\\/", "/").replace("\\u0026", "&")
        if "\\" in text or text.endswith("="):
            continue
        before = script[max(literal.start() - 24, 0) : literal.start()].rstrip()
        if _is_absolute(text):
            if not _is_namespace(text):
                yield text
        elif before.endswith("+"):
            continue
        elif _names_page(text) or _names_resource(text) or (_is_path(text) and _navigates(before)):
            yield text


def header_references(headers: Mapping[bytes, Any]) -> Iterator[str]:
    """Takes the list of values under each name, which is in title case."""
    for name, values in headers.items():
        if name not in (b"Link", b"Refresh", b"Content-Location"):
            continue
        for value in values:
            text = value.decode(errors="replace")
            if name == b"Link":
                for target, parameters in _links(text):
                    if (relation := _relation(parameters)) and names_resource(
                        relation[1] or relation[2] or ""
                    ):
                        yield target
            elif reference := refresh_target(text) if name == b"Refresh" else text:
                yield reference
