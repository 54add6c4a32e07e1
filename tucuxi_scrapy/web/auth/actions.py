"""What shows that a link acts on the user's account, where others only lead to a page.

A link that is wrongly refused is listed among the failures, but one that is wrongly followed cannot be
undone. So a doubtful link is refused.
"""

import re
from collections.abc import Iterator
from itertools import islice
from mimetypes import guess_type
from urllib.parse import SplitResult, parse_qsl, unquote_plus, urlsplit

from selectolax.lexbor import LexborNode

from tucuxi_scrapy.web.auth.wording import COMMANDS, DELETES, LOGS_OUT, words
from tucuxi_scrapy.web.html.page import MAX_ANCHOR_CHARACTERS, HtmlPage

SENDS_FORM = "a link that sends a form or asks to confirm"
HAS_TOKEN = "a link with a security token"

MAX_LABEL_ELEMENTS = 20  # within one link
MIN_TOKEN_CHARACTERS = 8
MIN_TITLE_WORDS = 4  # "Delete user account" is a command

_MANUALS = frozenset(
    "doc docs documentation help manual man reference ref guide guides tutorial tutorials faq".split()  # noqa: SIM905
)
_READING_FIELDS = frozenset({"q", "s", "query", "search", "highlight", "keyword", "keywords", "lang", "hl"})
_is_script = re.compile(r"\.(?:php\d?|aspx?|ashx|jsp|cgi|pl|do|action|cfm)$").search
_is_id = re.compile(r"\d+|[\da-f-]{16,}").fullmatch
_without_date = re.compile(r"/(?:19|20)\d\d(?:/\d\d?){1,2}(?=/)").sub
_names_token = re.compile(
    r"csrf|xsrf|nonce|sesskey|authenticity|verification.?token|form.?(?:key|token)"
    r"|^_*(?:(?:atl|security|sec|action|xf).?)?token$|^[\da-f]{32}$",  # the last is Joomla's
    re.IGNORECASE,
).search
# Rails, Turbo, htmx, Unpoly, Livewire and ASP.NET all name their attributes so.
_names_method = re.compile(r"(?:^|[-:])method$").search
_names_request = re.compile(r"(?:hx|ic)-(post|put|patch|delete)(?:-to|-from)?$").search
_names_confirmation = re.compile(r"(?:^|[-:])confirm").search
_asks_to_confirm = re.compile(r"confirm\w*\s*\(", re.IGNORECASE).search
_RESOURCE_METHODS = ("put", "patch", "delete")
_LABELS = ("aria-label", "title", "alt", "data-tooltip", "data-original-title", "data-bs-title")
_ICON_NAMES = ("class", "id", "data-icon", "data-action")
_url_parts = re.compile(r"[/?&=;:.]").split


def command_in_url(url: str) -> str | None:
    """The reason to refuse a URL that says what it does."""
    parts = urlsplit(url)
    folders, _, name = parts.path.rstrip("/").rpartition("/")
    if _is_asset(parts):
        name = ""  # as in icons/logout.png
    everywhere = f"{folders}/{name}/{_orders_in(parts)}"
    # A page may well be about deleting, and a manual may have a folder of such pages.
    beside_topic = everywhere if not _is_reading(parts) else "" if _is_in_manual(parts) else folders
    for command in COMMANDS:
        text = beside_topic if command.reason == DELETES else everywhere
        if any(command.in_url.fullmatch(words(unquote_plus(part))) for part in _url_parts(text)):
            return command.reason
    return None


def token_in_url(url: str) -> str | None:
    """A site guards with a token only what changes something, or else a file that it lets one download."""
    parts = urlsplit(url)
    names = [name for name, _ in parse_qsl(parts.query)]
    return HAS_TOKEN if any(map(_names_token, names)) and not _is_asset(parts) else None


def action_links(page: HtmlPage) -> dict[str, str]:
    """The links that act, each with the reason to refuse it."""
    tokens = _tokens_of(page)
    found = {
        url: reason
        for url in page.links
        if (reason := command_in_url(url) or token_in_url(url) or _known_token_in(url, tokens))
    }
    plain: set[str] = set()
    by_method: dict[str, str] = {}
    for node, url in page.targets:
        if url in found or node.tag not in ("a", "area") or (url.count("/") == 3 and url.endswith("/")):
            continue  # a link to the home page leaves its action to a script
        method = _method_of(node)
        reason = _command_in_labels(page, node, urlsplit(url))
        if method in _RESOURCE_METHODS and reason != LOGS_OUT:
            by_method[url] = reason or (DELETES if method == "delete" else SENDS_FORM)
        elif reason or method or _needs_confirming(node):
            found[url] = reason or SENDS_FORM
        else:
            plain.add(url)
    # "Show" and "Delete" of one record have the same URL, and differ in their method alone.
    return {url: reason for url, reason in by_method.items() if url not in plain} | found


def _is_asset(url: SplitResult) -> bool:
    kind = guess_type(url.path)[0] or ""
    is_page = any(name in kind for name in ("html", "json", "/xml")) or _is_script(url.path)
    return bool(kind) and not is_page


def _orders_in(url: SplitResult) -> str:
    """Its query, without what only searches or chooses a language."""
    fields = parse_qsl(url.query, keep_blank_values=True)
    return "&".join(
        f"{name}={value}" for name, value in fields if name not in _READING_FIELDS or "/" in value
    )


def _is_in_manual(url: SplitResult) -> bool:
    return not _MANUALS.isdisjoint(url.path.lower().rstrip("/").split("/")[:-1])


def _is_reading(url: SplitResult) -> bool:
    """Whether it looks like a static page or a page of a manual, and names no record."""
    *folders, name = _without_date("", url.path.lower()).rstrip("/").split("/")
    stem, _, ending = name.partition(".")
    if _orders_in(url) or _is_script(name) or any(map(_is_id, [*folders[-1:], stem])):
        return False
    return "htm" in ending or _is_asset(url) or _is_in_manual(url)


def _title_in(url: SplitResult, labels: list[str]) -> str:
    """The URL's last part, if it repeats the link's words as an article's does its title."""
    name = words(unquote_plus(url.path.rstrip("/").rpartition("/")[2]))
    shared = set(name.split()).intersection(" ".join(labels).split())
    return name if len(shared) >= MIN_TITLE_WORDS and not _orders_in(url) else ""


def _tokens_of(page: HtmlPage) -> set[str]:
    """Those of its forms and scripts, which a link may carry under any name."""
    fields = (node.attrs for node in page.tree.css("meta[name], input[type=hidden i][name]"))
    values = (
        field.sget("content") or field.sget("value")
        for field in fields
        if _names_token(field.sget("name")) and not field.sget("name").endswith(("param", "header"))
    )
    return {value for value in values if len(value) >= MIN_TOKEN_CHARACTERS}


def _known_token_in(url: str, tokens: set[str]) -> str | None:
    parts = re.split(r"[/?&=;]", url) if tokens else ()
    return None if tokens.isdisjoint(map(unquote_plus, parts)) else HAS_TOKEN


def _method_of(link: LexborNode) -> str | None:
    """With which a script sends the link's request, unless that is GET."""
    for name, value in link.attributes.items():
        if request := _names_request(name):
            return request[1]
        if _names_method(name) and (method := (value or "").strip().lower()) in ("post", *_RESOURCE_METHODS):
            return method
    return None


def _needs_confirming(link: LexborNode) -> bool:
    return any(
        _names_confirmation(name) or ("click" in name and _asks_to_confirm(value or ""))
        for name, value in link.attributes.items()
    )


def _command_in_labels(page: HtmlPage, link: LexborNode, url: SplitResult) -> str | None:
    text = link.text(separator=" ")[:MAX_ANCHOR_CHARACTERS].replace("\N{WASTEBASKET}", " trash ")
    shown, hidden = words(text), list(map(words, _hidden_labels(page, link)))
    is_icon, is_reading = len(shown) < 2, _is_reading(url)
    if is_reading and link.attrs.sget("href").partition("#")[2]:
        return None  # it names a section
    names, title = list(map(words, _icon_names(link))), _title_in(url, [shown, *hidden])
    for reason, in_url, in_text, in_icon in COMMANDS:
        if in_icon.fullmatch(title):
            continue  # the verb is part of the title
        labels = [shown, *hidden] if reason != DELETES or not is_reading else hidden * is_icon
        if any(map(in_text.fullmatch, labels)):
            return reason
        if not is_reading and any(map((in_icon if is_icon else in_url).fullmatch, hidden + names)):
            return reason
    return None


def _hidden_labels(page: HtmlPage, link: LexborNode) -> Iterator[str]:
    """What a tooltip or a screen reader says."""
    for node in _elements(link):
        yield from (label[:MAX_ANCHOR_CHARACTERS] for label in map(node.attrs.sget, _LABELS) if label)
    for name in link.attrs.sget("aria-labelledby").split()[:MAX_LABEL_ELEMENTS]:
        if label := page.elements_by_id.get(name):
            yield label.text()[:MAX_ANCHOR_CHARACTERS]


def _icon_names(link: LexborNode) -> Iterator[str]:
    """Such as fa-trash, #icon-logout or delete.png."""
    for node in _elements(link):
        for name in _ICON_NAMES:
            yield from node.attrs.sget(name)[:MAX_ANCHOR_CHARACTERS].split()
        if node.tag in ("img", "use"):
            sources = (
                value or "" for name, value in node.attributes.items() if name.endswith(("src", "href"))
            )
            yield from (re.split("[/#]", source[-100:])[-1].partition(".")[0] for source in sources)


def _elements(link: LexborNode) -> Iterator[LexborNode]:
    return islice((node for node in link.traverse() if node.is_element_node), MAX_LABEL_ELEMENTS)
