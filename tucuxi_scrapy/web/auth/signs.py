"""What shows that a link logs out, or that a page asks to sign in."""

import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, unquote_plus, urlsplit

from tucuxi_scrapy.web.html.page import HtmlPage

MAX_FORM_PAGE_CHARACTERS = 600  # of text; a page with more has something to read beside its form

# These are matched against `_words`.
_LOG_OUT = (
    r"(?:do|user)?(?:log|sign) ?(?:me )?(?:out|off)|end ?session|abmelden|abmeldung|ausloggen"
    r"|(?:se |me )?deconnecter|deconnexion|cerrar (?:la )?sesion|desconectar(?:se)?|disconnetti(?:ti)?"
    r"|(?:terminar|encerrar) (?:a )?sessao|uitloggen|afmelden|logga ut|logg ut|log ud|kirjaudu ulos"
    r"|wyloguj|odhlasit|kijelentkezes|deconectare|c\u0131k\u0131s yap|oturumu kapat"
    r"|выити|ログアウト|サインアウト"
    r"|退出登录|登出|로그아웃|تسجيل الخروج"
)
_LEAVE = r"esci|salir|sair|quitter|keluar|выход|виити|退出|注销"  # which mean it only when alone
_SIGN_IN = (
    r"(?:log|sign) ?(?:in|on)|anmelden|anmeldung|einloggen|connexion|se connecter|accedi"
    r"|iniciar (?:sesion|sessao)|entrar|inloggen|logga in|zaloguj|logowanie|вход|воити|ログイン|登录|로그인"
)
_SIGN_IN_SERVICE = r"sso|saml2?|oauth2?|authorize|authenticate"

_logs_out_in_url = re.compile(rf"(?:\w+ )?(?:{_LOG_OUT})|(?:{_LOG_OUT}) \w+|{_LEAVE}").fullmatch
_logs_out_in_text = re.compile(rf"(?:\w+ )?(?:{_LOG_OUT})(?: \w+){{0,3}}|{_LEAVE}").fullmatch
_signs_in_in_url = re.compile(rf"(?:\w+ )?(?:{_SIGN_IN})|{_SIGN_IN_SERVICE}").fullmatch
_says_sign_in = re.compile(rf"\b(?:{_SIGN_IN})\b").search
_says_account = re.compile(
    r"\b(?:change|new|reset|confirm|delete|settings|register|andern|changer|modifi\w+|cambiar?|alterar)\b"
).search
_url_parts = re.compile(r"[/?&=;:.]").split
_between_words = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])").split


class SignInSigns(NamedTuple):
    log_out_links: list[str]
    asks_to_sign_in: bool


def is_log_out_url(url: str) -> bool:
    parts = urlsplit(url)
    return _has_part(f"{parts.path}?{parts.query}", _logs_out_in_url)


def is_sign_in_url(url: str) -> bool:
    parts = urlsplit(url)
    subdomains = ".".join(parts.netloc.split(".")[:-2])
    values = "&".join(pair.rpartition("=")[2] for pair in parts.query.split("&"))  # as login=ann names a user
    return _has_part(f"{subdomains}{parts.path}?{values}", _signs_in_in_url)


def leads_back(target: str, url: str) -> bool:
    """Whether a redirect's target is told to return to the URL, as sign-in pages are by ?next=…"""
    path = "/" + url.split("/", 3)[3]
    return any(value in (unquote(url), unquote(path)) for _, value in parse_qsl(urlsplit(target).query))


def sign_in_signs(page: HtmlPage) -> SignInSigns:
    anchors = page.anchors().items()
    links = [url for url, anchor in anchors if is_log_out_url(url) or _logs_out_in_text(_words(anchor.text))]
    return SignInSigns(links, not links and _is_sign_in_form(page))  # who can log out is signed in


def _is_sign_in_form(page: HtmlPage) -> bool:
    if not (fields := page.tree.css("input[type=password i]")):
        return False
    heading = _words(" ".join([page.title, *(node.text() for node in page.tree.css("h1"))]))
    if _says_sign_in(heading):
        return True
    if len(fields) > 1 or fields[0].attrs.sget("autocomplete") == "new-password" or _says_account(heading):
        return False
    return sum(len(block.text) for block in page.blocks()) <= MAX_FORM_PAGE_CHARACTERS


def _has_part(text: str, matches: Callable[[str], object]) -> bool:
    """A longer part, such as how-to-log-out, names an article."""
    return any(matches(_words(unquote_plus(part))) for part in _url_parts(text))


def _words(text: str) -> str:
    """In lower case, without accents or punctuation, and with a space between the words of logOut."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return " ".join(filter(None, _between_words(unicodedata.normalize("NFC", bare)))).lower()
