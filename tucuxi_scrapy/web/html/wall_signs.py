"""What one page shows of being a wall or a soft error. Only a page with little text of its own can be one."""

import re
from dataclasses import dataclass, field
from enum import StrEnum
from functools import reduce
from hashlib import blake2b
from typing import NamedTuple, Self
from urllib.parse import quote, unquote, urlsplit

from selectolax.lexbor import LexborNode

from tucuxi_scrapy.web.auth.signs import is_headed_sign_in, is_sign_in_url, sign_in_signs
from tucuxi_scrapy.web.html.layout import is_hidden
from tucuxi_scrapy.web.html.page import HtmlPage, refresh_target
from tucuxi_scrapy.web.urls.normalising import host_of, normalise

# In characters outside links and menus.
BRIEF_TEXT = 3000  # a consent wall may be this long
MESSAGE_TEXT = 300
FORM_TEXT = 600
LEAST_MESSAGE_BYTES = 20  # less, such as "Page 7", says nothing that pages could not share
FEW_LINKS = 10
MOST_IDS = 6  # and clocks; a page with more is a page of data
MOST_NODES = 10_000

_UNREAD = frozenset({"script", "style", "template", "nav", "header", "footer", "aside", "dialog", "select"})
_MEDIA = frozenset({"img", "iframe", "embed", "object", "video", "audio", "source"})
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
_IDS = re.compile(
    r"\b\d\d?:\d\d:\d\d\b|\b\d{4}-\d\d-\d\d(?=[T ]\d\d:)|\b(?=[a-z]*+\d)[\da-z]{8,}+\b", re.IGNORECASE
)


class Wall(StrEnum):
    """Those that one page shows. Each is the reason of a failure."""

    CHALLENGE = "wall: a bot challenge"
    SIGN_IN = "wall: a sign-in form"
    CONSENT = "wall: a form that must be answered first"
    EMPTY = "soft error: an empty page"


class WallSigns(NamedTuple):
    wall: Wall | None
    body: str | None  # a digest, the same for pages that differ only in ids, clocks and echoes of their URL
    wording: str  # another, which leaves out all numbers and addresses too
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


@dataclass
class _BriefContent:
    """What stands outside a page's menus."""

    texts: list[str] = field(default_factory=list)
    own_texts: list[str] = field(default_factory=list)  # outside links
    references: list[str] = field(default_factory=list)  # what it shows or links to
    forms: list[LexborNode] = field(default_factory=list)
    has_password: bool = False

    @classmethod
    def if_brief(cls, body: LexborNode) -> Self | None:
        """Every page is looked at, so this stops as soon as it can."""
        part, length, pending = cls(), 0, [(body.first_child, False)]
        for _ in range(MOST_NODES):
            if not pending:
                return part
            node, in_link = pending.pop()
            if node is None:
                continue
            pending.append((node.next, in_link))
            if (tag := node.tag) == "-text":
                if words := " ".join((node.text_content or "").split()):
                    part.texts.append(words)
                    if not in_link:
                        part.own_texts.append(words)
                        if (length := length + len(words)) > BRIEF_TEXT:
                            return None
            elif tag not in _UNREAD and not (tag == "form" and is_hidden(node.attributes)):
                part._note(node, tag)
                pending.append((node.first_child, in_link or tag == "a"))
        return None

    def _note(self, node: LexborNode, tag: str | None) -> None:
        if tag == "a" and "#" not in (target := node.attrs.sget("href")):
            self.references.append(target)
        elif tag in _MEDIA:
            self.references += [
                value or "" for name, value in node.attrs.items() if name == "data" or "src" in name
            ]
        elif tag == "form":
            self.forms.append(node)
        elif tag == "input" and node.attrs.sget("type").lower() == "password":
            self.has_password = True


def wall_signs(page: HtmlPage) -> WallSigns | None:
    """None for a page that has more to say than a wall would."""
    if not (page.tree.body and (main := _BriefContent.if_brief(page.tree.body))):
        return None
    heading = " ".join([page.title, *(" ".join(node.text().split()) for node in page.tree.tags("h1"))])
    says_missing, says_trouble = bool(_says_missing(heading)), bool(_says_trouble(heading))
    asks_consent = any(_says_consent(f"{form.attrs.sget('action')} {form.text()}") for form in main.forms)
    text, own_text = " ".join(main.texts), " ".join(main.own_texts)
    is_thin, is_bare = (
        len(own_text) <= MESSAGE_TEXT,
        len(own_text) <= FORM_TEXT and len(page.links) <= FEW_LINKS,
    )

    host, echoes = host_of(page.url), _echoes_of(page.url)

    def without_echoes(text: str) -> str:
        return reduce(lambda rest, echo: rest.replace(echo, ""), [*echoes, host], text)

    addresses = [normalise(reference, page.base) or reference for reference in main.references if reference]
    same_parts = [
        # A page's heading may well name its address, and an error's rarely does.
        _without_ids(without_echoes(heading) if says_missing else heading.replace(host, "")),
        _without_ids(without_echoes(text)),
        # A menu that links to a missing page does so on every page.
        *(each.replace(host, "") if each == page.url else without_echoes(each) for each in addresses),
    ]
    has_message = len(without_echoes(own_text).encode(errors="replace")) >= LEAST_MESSAGE_BYTES
    is_compared = (has_message or says_missing or says_trouble) and not _leads_elsewhere(page)
    shown = " ".join([text, *(each for each in addresses if each != page.url)])
    return WallSigns(
        _wall_on(page, main, is_bare),
        _digest(" ".join(same_parts)) if is_compared else None,
        _digest(re.sub(r"\d+", "", " ".join(same_parts[:2]))),
        _name_of(page, with_query=is_thin and (says_missing or says_trouble or asks_consent)),
        is_thin,
        says_missing,
        says_trouble,
        bool(main.forms) and is_bare,
        asks_consent,
        any(echo in shown for echo in echoes),
        host.removeprefix("www.") in f"{page.title} {own_text}".lower(),
    )


def _wall_on(page: HtmlPage, main: _BriefContent, is_bare: bool) -> Wall | None:
    if is_bare and _is_dead_end(page) and page.tree.css_first(_CHALLENGE):
        return Wall.CHALLENGE
    if main.has_password and sum(map(len, main.own_texts)) <= FORM_TEXT:
        is_its_purpose = (
            is_bare or is_sign_in_url(page.url) or is_headed_sign_in(page)
        )  # unlike a box on every page
        if is_its_purpose and sign_in_signs(page).asks_to_sign_in:
            return Wall.SIGN_IN
    is_blank = not (main.texts or main.references or main.forms or page.title or page.links)
    return Wall.EMPTY if is_blank and not page.tree.css_first(", ".join([*_UNREAD, "svg"])) else None


def _without_ids(text: str) -> str:
    rest, count = _IDS.subn("", text)
    return rest if count <= MOST_IDS else text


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
