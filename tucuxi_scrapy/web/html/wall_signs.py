"""What one page shows of being a wall or a soft error. Only a page with little text of its own can be one."""

import re
from enum import StrEnum
from hashlib import blake2b
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from selectolax.lexbor import LexborNode

from tucuxi_scrapy.web.auth.signs import is_sign_in_url, sign_in_signs
from tucuxi_scrapy.web.html.page import HtmlPage, refresh_target
from tucuxi_scrapy.web.urls.normalising import host_of, normalise

# In characters outside links and menus.
BRIEF_TEXT = 3000  # a consent wall may be this long
THIN_TEXT = 300
FORM_TEXT = 600
LEAST_MESSAGE_BYTES = 20  # less, such as "Page 7", says nothing that pages could not share
FEW_LINKS = 10

_CODE = ["script", "style", "template"]
_MENUS = ["nav", "header", "footer", "aside", "dialog", "select"]
_MEDIA = "img, iframe, frame, embed, object, video, audio, source"
_CHALLENGE = ", ".join(
    f"[{attribute}*={word} i]"
    for attribute in ("id", "class", "src", "action")
    for word in ("captcha", "turnstile", "challenge-form", "_challenge", "_Incapsula_Resource")
)

# Words never make a verdict. They are a cause to ask the host, or to need fewer pages for a pattern.
_says_missing = re.compile(
    r"\b(?:404|410)\b|not (?:be )?found|n[o']t exist|nicht gefunden|non trovat|introuvable|non trouvé"
    r"|no encontrad|não encontrad|niet gevonden|nie znaleziono|nenalezen|не найден"
    r"|見つかりません|不存在|未找到",
    re.IGNORECASE,
).search
_says_trouble = re.compile(
    r"\b(?:40[13]|429|50[0234])\b|err(?:or|eur|o\b)|fehler|ошибк|エラー|错误"
    r"|oops|went wrong|denied|unavailable|maintenan|manuten|mantenim|wartung|moment\b",
    re.IGNORECASE,
).search
_says_consent = re.compile(r"cookie|consent", re.IGNORECASE).search
_without_ids = re.compile(
    r"\b\d\d?:\d\d:\d\d\b|\b\d{4}-\d\d-\d\d(?=[T ]\d\d:)|\b(?=[a-z]*+\d)[\da-z]{8,}+\b", re.IGNORECASE
).sub


class Wall(StrEnum):
    """Those that one page shows. Each is the reason of a failure."""

    CHALLENGE = "wall: a bot challenge"
    SIGN_IN = "wall: a sign-in form"
    CONSENT = "wall: a form that must be answered first"
    EMPTY = "soft error: an empty page"


class WallSigns(NamedTuple):
    wall: Wall | None
    body: str | None  # a digest, the same for pages that differ only in ids, clocks and echoes of their URL
    name: str  # the same for the URLs that one page may well have, and empty for a front page
    is_thin: bool
    says_missing: bool
    says_trouble: bool
    is_form: bool  # with little else
    asks_consent: bool
    echoes_path: bool
    names_host: bool

    @property
    def says_error(self) -> bool:
        return self.says_missing or self.says_trouble

    @property
    def is_suspect(self) -> bool:
        return self.says_error or self.asks_consent or self.is_form


def wall_signs(page: HtmlPage) -> WallSigns | None:
    """None for a page that has more to say than a wall would."""
    if not (body := page.tree.body) or _text_outside_links(body) > 2 * BRIEF_TEXT:
        return None
    copy = page.tree.clone()
    copy.strip_tags(_CODE)
    heading = " ".join([page.title, *(node.text() for node in copy.tags("h1"))])
    has_text = bool(copy.body and copy.body.text(strip=True))
    copy.strip_tags(_MENUS)
    if not (main := copy.body):
        return None
    text, addresses = _text_of(main), _addresses_in(main, page)
    forms, has_password = main.css("form"), bool(main.css_first("input[type=password i]"))
    asks_consent = any(_says_consent(f"{form.attrs.sget('action')} {form.text()}") for form in forms)
    copy.strip_tags(["a"])
    if len(own_text := _text_of(main)) > BRIEF_TEXT:
        return None

    is_thin, is_bare = len(own_text) <= THIN_TEXT, len(own_text) <= FORM_TEXT and len(page.links) <= FEW_LINKS
    wall = None
    if is_bare and page.tree.css_first(_CHALLENGE) and _is_dead_end(page):
        wall = Wall.CHALLENGE
    elif has_password and (is_bare or is_sign_in_url(page.url)) and sign_in_signs(page).asks_to_sign_in:
        wall = Wall.SIGN_IN
    elif not (has_text or page.title or page.links or page.tree.css_first(f"{_MEDIA}, script, svg, form")):
        wall = Wall.EMPTY

    says_missing, says_trouble = bool(_says_missing(heading)), bool(_says_trouble(heading))
    host, echoes = host_of(page.url), _echoes_of(page.url)
    without_echoes = re.compile("|".join(map(re.escape, [*echoes, host]))).sub
    # A page's heading may well name its address, and an error's rarely does.
    heading = without_echoes("", heading) if says_missing else heading.replace(host, "")
    message = without_echoes("", own_text)
    has_message = len(message.encode(errors="replace")) >= LEAST_MESSAGE_BYTES or says_missing or says_trouble
    # A menu may link to a missing page, and does so on every page.
    others = " ".join(address for address in addresses if address != page.url)
    shown = (
        address.replace(host, "") if address == page.url else without_echoes("", address)
        for address in addresses
    )
    same_part = " ".join([_without_ids("", f"{heading}\n{without_echoes('', text)}"), *shown])
    return WallSigns(
        wall,
        _digest(same_part) if has_message and not _leads_elsewhere(page) else None,
        _name_of(page, with_query=is_thin and (says_missing or says_trouble or asks_consent)),
        is_thin,
        says_missing,
        says_trouble,
        bool(forms) and is_bare,
        asks_consent,
        any(echo in text or echo in others for echo in echoes),
        host.removeprefix("www.") in f"{page.title} {own_text}".lower(),
    )


def _text_outside_links(body: LexborNode) -> int:
    """Roughly, but quickly."""
    return len(body.text(strip=True)) - sum(
        len(node.text(strip=True)) for node in body.css("a, script, style")
    )


def _text_of(node: LexborNode) -> str:
    return " ".join(node.text(separator=" ").split())


def _addresses_in(main: LexborNode, page: HtmlPage) -> list[str]:
    """What a page shows or links to makes it another page, whatever its text."""
    links = (node.attrs.sget("href") for node in main.css("a[href]:not([href*='#'])"))
    media = (value for node in main.css(_MEDIA) for name, value in node.attrs.items() if _is_source(name))
    return [normalise(each, page.base) or each for each in (*links, *media) if each]


def _is_source(attribute: str) -> bool:
    return attribute == "data" or "src" in attribute


def _echoes_of(url: str) -> list[str]:
    """The ways in which a page may repeat its address, the longest first."""
    parts = urlsplit(url)
    targets = {parts.path, f"{parts.path}?{parts.query}".rstrip("?")} - {"/"}
    forms = {form for target in targets for form in (target, unquote(target), quote(target, safe=""))}
    return sorted(forms, key=len, reverse=True)


def _is_dead_end(page: HtmlPage) -> bool:
    """A contact form has a captcha too, but also fields to fill in, or a menu."""
    fields = page.tree.css("textarea:not([name*=captcha i]), input[type=email i]")
    return not fields and sum(host_of(link) == host_of(page.url) for link in page.links) <= 1


def _leads_elsewhere(page: HtmlPage) -> bool:
    """Many old addresses may forward to one page."""
    meta = page.tree.css_first("meta[http-equiv=refresh i]")
    target = meta and refresh_target(meta.attrs.sget("content"))
    return bool(target) and normalise(target or "", page.base) != page.url


def _name_of(page: HtmlPage, *, with_query: bool) -> str:
    """Versions and languages of a page differ in their folders, and views of it in their queries."""
    canonical = page.canonical_url()
    # A site's template may name the front page as every page's original.
    parts = urlsplit(
        canonical if canonical and urlsplit(canonical).path != "/" and not with_query else page.url
    )
    path = re.sub(r"/(?:index|default)(?:\.\w+)*$", "", parts.path.lower()).rstrip("/")
    name = re.sub(r"(?:\.[a-z-]{2,5})+$", "", path.rpartition("/")[2])
    return f"{name}?{parts.query}" if with_query and parts.query else name


def _digest(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()
