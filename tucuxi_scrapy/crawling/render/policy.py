"""Whether a page needs the browser: by its markup, and by what rendering did to pages of its kind."""

import re
from enum import IntEnum
from itertools import accumulate
from typing import NamedTuple

from tucuxi_scrapy.frontier.base import Frontier
from tucuxi_scrapy.web.html.page import HtmlPage
from tucuxi_scrapy.web.urls.normalising import origin_of

MORE = (
    r"(?:load|show|see|view) (?:\d+ )?(?:more|older)(?: [a-z]+s)?"
    r"|more (?:results|posts|items|articles|stories)|mehr (?:laden|anzeigen)|weitere laden|meer laden"
    r"|(?:voir|afficher|charger) plus|(?:ver|cargar|mostrar) más|(?:carica|mostra) altr[oi]"
    r"|(?:carregar|ver|mostrar) mais|показать ещё|показать еще|もっと見る|加载更多"
)
"""What a button that only lengthens a list says, in lower case."""

NO_TEXT = 30  # characters of text outside menus
_FOLDED_TEXT = 1500  # from which a page's scripts only unfold what it has
THIN_TEXT = 300
_SHORT_TEXT = 1000
_MOST_SHELL_LINKS = 100
_CODE_TYPES = ("", "module", "text/javascript", "application/javascript")
_MOUNT_POINTS = (
    "main, article, [role=main], #app, #root, #__next, #__nuxt, #___gatsby, #svelte, #main, #content, "
    "#results, app-root, [ng-app], [ng-view], [data-reactroot], tbody"
)
_is_waiting = re.compile(
    r"\W*(?:loading|please wait|caricamento|chargement|cargando|wird geladen)\b", re.I
).match
_has_placeholder = re.compile(r"\{\{ ?[\w.$]+ ?\}\}").search
_says_more = re.compile(rf"\W*(?:{MORE})\W*").fullmatch
_requests_data = re.compile(r"\bfetch\(|\.ajax\(|\.getJSON\(").search
_writes = re.compile(r"document\.write\(|\.innerHTML\s*\+?=").search
# A sentence in a string, an array of records or a request. Without one, a script writes a date or a menu.
_has_content = re.compile(r"""["'`>](?:[^\s"'`<>=;(){}]{1,30} ){8}|\[\s*[{\["']|XMLHttpRequest""").search

COUNTERS = "rendering"
NEEDED_SCRIPTS = "tucuxi/needed_scripts"  # the statistic of shells that were stored as they came


class ScriptDependence(IntEnum):
    NO_SCRIPTS = 0
    FINISHED = 1
    DOUBTFUL = 2
    SHELL = 3  # without its scripts it says next to nothing


class Appearance(NamedTuple):
    dependence: ScriptDependence
    characters: int  # of its text outside menus
    is_waiting: bool  # it says that it is loading
    has_hole: bool  # it is waiting, or an element that should hold its content is empty

    @property
    def can_stand_alone(self) -> bool:
        """Whether it is worth keeping when its scripts have failed to add to it."""
        return self.characters >= (_SHORT_TEXT if self.has_hole else THIN_TEXT)


def appearance_of(page: HtmlPage) -> Appearance:
    texts = [block.text for block in page.blocks()[bool(page.title) :]]
    characters = sum(map(len, texts))
    is_waiting = any(len(text) < NO_TEXT and _is_waiting(text) for text in texts)
    has_hole = is_waiting or any(
        not node.text(strip=True) and not node.css_first("img") for node in page.tree.css(_MOUNT_POINTS)
    )
    return Appearance(_dependence(page, texts, characters, has_hole), characters, is_waiting, has_hole)


def is_shell(page: HtmlPage) -> bool:
    """For a crawl that renders nothing. Most pages are told by their first paragraphs, which is quick."""
    if len(page.links) > _MOST_SHELL_LINKS:
        return False
    tree = page.tree
    if any(length >= THIN_TEXT for length in accumulate(len(p.text(strip=True)) for p in tree.tags("p"))):
        return False
    mounts = (node.text(strip=True) for node in tree.css(_MOUNT_POINTS))
    if page.links and all(len(text) >= NO_TEXT for text in mounts) and not tree.tags("noscript"):
        return False
    return appearance_of(page).dependence is ScriptDependence.SHELL


def _dependence(page: HtmlPage, texts: list[str], characters: int, has_hole: bool) -> ScriptDependence:
    tree = page.tree
    scripts = [node for node in tree.tags("script") if node.attrs.sget("type").lower().strip() in _CODE_TYPES]
    if not scripts:
        return ScriptDependence.NO_SCRIPTS
    asks_for_scripts = any("javascript" in node.text().lower() for node in tree.tags("noscript"))
    is_bare = characters < THIN_TEXT and (asks_for_scripts or (characters < NO_TEXT and not page.links))
    if (characters < THIN_TEXT and has_hole) or (is_bare and _text_in_markup(page) < _FOLDED_TEXT):
        return ScriptDependence.SHELL
    is_doubtful = (
        has_hole
        or characters < THIN_TEXT
        or any(_has_placeholder(text) for text in texts[:200])
        or any(_says_more(node.text().strip().lower()[:80]) for node in tree.css("button, [role=button]"))
        or any(_adds_content(node.text(), characters) for node in scripts)
    )
    return ScriptDependence.DOUBTFUL if is_doubtful else ScriptDependence.FINISHED


def _text_in_markup(page: HtmlPage) -> int:
    """Shown or not, outside links."""
    others = page.tree.css("body :is(a, script, style, noscript, select)")
    whole = page.tree.body.text(strip=True) if page.tree.body else ""
    return len(whole) - sum(len(node.text(strip=True)) for node in others)


def _adds_content(code: str, characters: int) -> bool:
    return bool(_requests_data(code) or (_writes(code) and (characters < _SHORT_TEXT or _has_content(code))))


# Renderings that changed nothing, after which pages of the kind are left as they come. Failed ones do
# not count.
_TRIES = {ScriptDependence.FINISHED: 0, ScriptDependence.DOUBTFUL: 2, ScriptDependence.SHELL: 10}
_TRIES_PER_CHANGE = 5
_LEAST_GAIN = 0.1  # of a page's text or links


class RenderingPolicy:
    """Its counts are in the frontier, so they outlive a run and serve every worker."""

    def __init__(self, frontier: Frontier) -> None:
        self._frontier = frontier

    def should_render(self, url: str, dependence: ScriptDependence) -> bool:
        if dependence is ScriptDependence.NO_SCRIPTS:
            return False
        any_changed = _key(url, "changed")
        changed = _key(url, f"changed {dependence.value}")
        unchanged = _key(url, f"same {dependence.value}")
        counts = self._frontier.counters(COUNTERS, [any_changed, changed, unchanged])
        # That others of its kind changed earns a page that looks finished one try.
        tries = max(_TRIES[dependence], any_changed in counts)
        return counts.get(unchanged, 0) < tries + _TRIES_PER_CHANGE * counts.get(changed, 0)

    def learn(self, url: str, dependence: ScriptDependence, has_changed: bool) -> None:
        outcomes = ["changed", f"changed {dependence.value}"] if has_changed else [f"same {dependence.value}"]
        self._frontier.increment_counters(COUNTERS, {_key(url, outcome): 1 for outcome in outcomes})


def has_grown(before: int, after: int) -> bool:
    return after > (1 + _LEAST_GAIN) * before


def _key(url: str, outcome: str) -> str:
    """URLs are of one kind if they share their first folder, less its digits."""
    origin = origin_of(url)
    folder, slash, _ = url[len(origin) + 1 :].partition("#")[0].partition("?")[0].partition("/")
    return f"{origin}/{''.join(filter(str.isalpha, folder))[:40] if slash else ''} {outcome}"
