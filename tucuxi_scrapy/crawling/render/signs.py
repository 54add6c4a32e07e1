"""Tells from a page's markup whether scripts may still have to build it."""

import re
from enum import IntEnum
from typing import NamedTuple

from tucuxi_scrapy.web.html.page import HtmlPage

MORE = (
    r"(?:load|show|see|view) (?:\d+ )?(?:more|older)(?: [a-z]+s)?"
    r"|more (?:results|posts|items|articles|stories)|mehr (?:laden|anzeigen)|weitere laden|meer laden"
    r"|(?:voir|afficher|charger) plus|(?:ver|cargar|mostrar) más|(?:carica|mostra) altr[oi]"
    r"|(?:carregar|ver|mostrar) mais|показать ещё|показать еще|もっと見る|加载更多"
)
"""What a button that only lengthens a list says, in lower case."""

_EMPTY = 30  # characters of text outside menus
THIN_TEXT = 300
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
_requests_data = re.compile(r"\bfetch\(|\.ajax\(|\.getJSON\(|document\.write\(|\.innerHTML\s*\+?=").search


class ScriptDependence(IntEnum):
    NO_SCRIPTS = 0
    FINISHED = 1
    DOUBTFUL = 2
    SHELL = 3  # without its scripts it says next to nothing


class Appearance(NamedTuple):
    dependence: ScriptDependence
    characters: int  # of its text outside menus


def appearance_of(page: HtmlPage) -> Appearance:
    texts = [block.text for block in page.blocks()[bool(page.title) :]]
    characters = sum(map(len, texts))
    return Appearance(_dependence(page, texts, characters), characters)


def _dependence(page: HtmlPage, texts: list[str], characters: int) -> ScriptDependence:
    tree = page.tree
    scripts = [node for node in tree.tags("script") if node.attrs.sget("type").lower().strip() in _CODE_TYPES]
    if not scripts:
        return ScriptDependence.NO_SCRIPTS
    is_waiting = any(len(text) < _EMPTY and _is_waiting(text) for text in texts)
    has_hole = is_waiting or any(
        not node.text(strip=True) and not node.css_first("img") for node in tree.css(_MOUNT_POINTS)
    )
    asks_for_scripts = any("javascript" in node.text().lower() for node in tree.tags("noscript"))
    if characters < THIN_TEXT and (has_hole or asks_for_scripts or (characters < _EMPTY and not page.links)):
        return ScriptDependence.SHELL
    is_doubtful = (
        has_hole
        or characters < THIN_TEXT
        or any(_has_placeholder(text) for text in texts[:200])
        or any(_says_more(node.text().strip().lower()[:80]) for node in tree.css("button, [role=button]"))
        or any(_requests_data(node.text()) for node in scripts)
    )
    return ScriptDependence.DOUBTFUL if is_doubtful else ScriptDependence.FINISHED
