"""The user's cookies, and those with which their sites renew them. They stay in memory."""

from collections import defaultdict
from collections.abc import Iterable
from email.message import Message
from http.cookiejar import Cookie, CookieJar, DefaultCookiePolicy
from io import BytesIO
from urllib.request import Request
from urllib.response import addinfourl

from tucuxi_scrapy.web.cookie_files import BrowserCookie
from tucuxi_scrapy.web.domains import registered_domain
from tucuxi_scrapy.web.urls import host_of

# Or a cookie for one host would go to its subdomains too.
_POLICY = DefaultCookiePolicy(strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain)


class SiteJars:
    """A jar for each registered domain, so that no site can set or get another's cookie."""

    def __init__(self, cookies: Iterable[BrowserCookie]) -> None:
        self._jars = defaultdict[str, CookieJar](lambda: CookieJar(_POLICY))
        for cookie in cookies:
            self._jars[registered_domain(cookie.host)].set_cookie(_for_jar(cookie))
        self.given_sites = frozenset(self._jars)

    def header_for(self, url: str) -> str:
        """The Cookie header, with a character for each byte."""
        self._jar(url).add_cookie_header(request := Request(url))
        return request.get_header("Cookie", "")

    def renew(self, url: str, set_cookies: Iterable[str]) -> None:
        """Takes a reply's Set-Cookie headers."""
        jar, headers = self._jar(url), Message()
        for value in set_cookies:
            headers["Set-Cookie"] = value
        jar.extract_cookies(addinfourl(BytesIO(), headers, url), Request(url))  # type: ignore[arg-type]

    def _jar(self, url: str) -> CookieJar:
        return self._jars[registered_domain(host_of(url))]


def _for_jar(cookie: BrowserCookie) -> Cookie:
    host = f"[{cookie.host}]" if ":" in cookie.host else cookie.host
    is_wide = cookie.has_subdomains and "." in host
    # The library's name for a host with no dot ends in .local.
    domain = f".{host}" if is_wide else host if "." in host else f"{host}.local"
    name, value = (text.encode().decode("latin-1") for text in (cookie.name, cookie.value))
    return Cookie(
        version=0,
        name=name or value,
        value=value if name else None,
        port=None,
        port_specified=False,
        domain=domain,
        domain_specified=is_wide,
        domain_initial_dot=is_wide,
        path=cookie.path or "/",
        path_specified=True,
        secure=cookie.secure,
        expires=cookie.ends_at,
        discard=False,
        comment=None,
        comment_url=None,
        rest={},
    )
