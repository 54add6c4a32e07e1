"""Lets the user sign in with a browser, and keeps that site's cookies."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Error, Page, sync_playwright

from tucuxi_scrapy.crawling.render.installed import HOW_TO_GET, can_sandbox, find_browser, lacks_sandbox
from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.web.auth.cookies import BrowserCookie, as_netscape
from tucuxi_scrapy.web.auth.credentials import without_logins
from tucuxi_scrapy.web.urls.hosts import registered_domain
from tucuxi_scrapy.web.urls.normalising import host_of
from tucuxi_scrapy.web.urls.prefixes import typed_url

POLL_MILLISECONDS = 200


def sign_in(
    address: str, output: Path, browser: str | None, user: Callable[[Page], None] | None = None
) -> int:
    """Returns how many cookies it wrote. `user` stands in for the person, and then no window is shown."""
    if not (url := typed_url(address)):
        raise InputError(f"{without_logins(address)!r} is not a URL; give that of the site's sign-in page.")
    if not (program := find_browser(browser)):
        raise TucuxiError(f"Signing in needs a browser; {HOW_TO_GET}.")
    site = registered_domain(host_of(url))
    try:
        if output.exists() and not output.is_file():
            raise InputError(f"{output} is not a file; name one, such as cookies.txt.")
        # Made first, so that nobody signs in for nothing. Only its owner can look into it.
        with TemporaryDirectory(dir=output.parent) as folder:
            cookies = [each for each in _browse(url, program, user) if registered_domain(each.host) == site]
            if not cookies:
                raise TucuxiError(f"{site} set no cookie; sign in before you close the window.")
            draft = Path(folder, output.name)
            draft.touch(0o600)
            draft.write_text(as_netscape(cookies), "utf-8")
            draft.replace(output)
    except OSError as error:
        raise InputError(f"Cannot write {output} ({error.strerror}); check the path.") from None
    return len(cookies)


def _browse(url: str, program: str, user: Callable[[Page], None] | None) -> list[BrowserCookie]:
    """The cookies as they stood when the last window was closed."""
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(
                executable_path=program, headless=user is not None, chromium_sandbox=can_sandbox()
            )
        except Error as error:
            cause = "has no sandbox here" if lacks_sandbox(error.message) else "could not open a window"
            raise TucuxiError(
                f"The browser {cause}; sign in on a desktop machine, or export your own browser's cookies."
            ) from None
        context = browser.new_context(no_viewport=True)
        try:
            (page := context.new_page()).goto(url, wait_until="commit")
        except Error as error:
            raise TucuxiError(f"Could not open {url} ({error.message.splitlines()[0]}).") from None
        cookies = context.cookies()
        if user:
            user(page)
        with suppress(Error):  # a browser that was quit can no longer be asked
            while context.pages:
                cookies = context.cookies()
                with suppress(Error, IndexError):  # that window was closed
                    context.pages[0].wait_for_timeout(POLL_MILLISECONDS)
            cookies = context.cookies()
    return [BrowserCookie.model_validate(cookie) for cookie in cookies]
