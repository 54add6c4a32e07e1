"""What shows that a page asks to sign in."""

import re
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, unquote_plus, urlsplit

from tucuxi_scrapy.web.auth.actions import action_links
from tucuxi_scrapy.web.auth.wording import LOGS_OUT, words
from tucuxi_scrapy.web.html.page import HtmlPage

MAX_FORM_PAGE_CHARACTERS = 600  # of text; a page with more has something to read beside its form

# These are matched against `words`.
_SIGN_IN = (
    r"(?:log|sign) ?(?:in|on)|anmelden|anmeldung|einloggen|connexion|se connecter|accedi"
    r"|iniciar (?:sesion|sessao)|entrar|inloggen|logga in|zaloguj|logowanie|вход|воити|ログイン|登录|로그인"
)
_SIGN_IN_SERVICE = r"sso|saml2?|oauth2?|authorize|authenticate"

_signs_in_in_url = re.compile(rf"(?:\w+ )?(?:{_SIGN_IN})|{_SIGN_IN_SERVICE}").fullmatch
_says_sign_in = re.compile(rf"\b(?:{_SIGN_IN})\b").search
_says_account = re.compile(
    r"\b(?:change|new|reset|confirm|delete|settings|register|andern|changer|modifi\w+|cambiar?|alterar)\b"
).search
_url_parts = re.compile(r"[/?&=;:.]").split


class SignInSigns(NamedTuple):
    asks_to_sign_in: bool


def is_sign_in_url(url: str) -> bool:
    parts = urlsplit(url)
    subdomains = ".".join(parts.netloc.split(".")[:-2])
    values = "&".join(pair.rpartition("=")[2] for pair in parts.query.split("&"))  # as login=ann names a user
    named = _url_parts(f"{subdomains}{parts.path}?{values}")
    return any(_signs_in_in_url(words(unquote_plus(part))) for part in named)


def leads_back(target: str, url: str) -> bool:
    """Whether a redirect's target is told to return to the URL, as sign-in pages are by ?next=…"""
    path = "/" + url.split("/", 3)[3]
    return any(value in (unquote(url), unquote(path)) for _, value in parse_qsl(urlsplit(target).query))


def sign_in_signs(page: HtmlPage) -> SignInSigns:
    """Who can log out is signed in."""
    return SignInSigns(_is_sign_in_form(page) and LOGS_OUT not in action_links(page).values())


def is_headed_sign_in(page: HtmlPage) -> bool:
    return bool(_says_sign_in(_heading_of(page)))


def _heading_of(page: HtmlPage) -> str:
    return words(" ".join([page.title, *(node.text() for node in page.tree.css("h1"))]))


def _is_sign_in_form(page: HtmlPage) -> bool:
    if not (fields := page.tree.css("input[type=password i]")):
        return False
    if _says_sign_in(heading := _heading_of(page)):
        return True
    if len(fields) > 1 or fields[0].attrs.sget("autocomplete") == "new-password" or _says_account(heading):
        return False
    return sum(len(block.text) for block in page.blocks()) <= MAX_FORM_PAGE_CHARACTERS
