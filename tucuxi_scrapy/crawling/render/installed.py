"""Finds the machine's Chromium or Chrome."""

import os
import shutil
from importlib.util import find_spec

from tucuxi_scrapy.errors import TucuxiError

NEEDS_BROWSER = "needs a browser"
HOW_TO_GET = "install Chromium (as in: apt install chromium) or Chrome, or set TUCUXI_BROWSER to its path"

_USUAL = (
    *("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"),
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
)


class BrowserUnavailableError(TucuxiError):
    """It is installed, but does not start."""


class NotRenderedError(TucuxiError):
    """The browser could not build one page."""


def find_browser(named: str | None) -> str | None:
    return next(filter(None, map(shutil.which, [named] if named else _USUAL)), None)


def what_to_install(named: str | None) -> str | None:
    """None if pages can be rendered."""
    steps = [] if find_spec("playwright") else ["install Playwright (pip install playwright)"]
    return ", and ".join(steps if find_browser(named) else [*steps, HOW_TO_GET]) or None


def can_sandbox() -> bool:
    """Chromium refuses to start with its sandbox as root."""
    return not hasattr(os, "geteuid") or os.geteuid() != 0


def lacks_sandbox(launch_error: str) -> bool:
    """The error also quotes the command line, which for root holds --no-sandbox."""
    return can_sandbox() and "sandbox" in launch_error.lower()
