"""How far a page in a replay is from what the crawl saw."""

import re
from collections import Counter
from io import BytesIO

import numpy as np
from PIL import Image

from tucuxi_scrapy.crawling.archive.page_loads import Sight
from tucuxi_scrapy.crawling.audit.findings import Lack
from tucuxi_scrapy.utils.terminal import share_text

TOLERANCE = 0.02  # of a page's words, and of its screen
_CELLS = 160, 90  # a screen is compared by their mean colours, which hides the noise of JPEG and of fonts
_SHADES = 24  # of 255, by which a cell's colour may differ
_EXAMPLES = 8

_without_numbers = re.compile(r"\d+").sub  # as clocks and counters move on


def differences(seen: Sight, replayed: Sight, again: Sight | None = None) -> list[Lack]:
    """What also differs in a second replay, such as a random quotation or an animation, is allowed for."""
    found = []
    for distance, describe in ((_text_distance, _describe_text), (_screen_distance, _describe_screen)):
        share = distance(seen, replayed)
        if again:
            share = min(share, distance(seen, again))
        if share > TOLERANCE + (2 * distance(replayed, again) if again else 0):
            found.append(Lack(None, describe(share, seen, replayed)))
    return found


def _words(sight: Sight) -> Counter[str]:
    return Counter(_without_numbers("0", sight.text).split())


def _text_distance(one: Sight, other: Sight) -> float:
    first, second = _words(one), _words(other)
    return max((first - second).total(), (second - first).total()) / max(first.total(), second.total(), 1)


def _screen_distance(one: Sight, other: Sight) -> float:
    if not (one.screenshot and other.screenshot):
        return 0
    return float((np.abs(_cells(one.screenshot) - _cells(other.screenshot)).max(axis=2) > _SHADES).mean())


def _cells(screenshot: bytes) -> "np.ndarray":
    with Image.open(BytesIO(screenshot), formats=["JPEG"]) as image:
        return np.asarray(image.convert("RGB").resize(_CELLS, Image.Resampling.BOX), dtype=int)


def _describe_text(share: float, seen: Sight, replayed: Sight) -> str:
    lost, gained = _words(seen) - _words(replayed), _words(replayed) - _words(seen)
    examples = " ".join(word[:40] for word in list(lost or gained)[:_EXAMPLES])
    verb = "lacks" if lost else "adds"
    return f'its text differs in a replay: {share_text(share)} of the words; it {verb} "{examples}"'


def _describe_screen(share: float, seen: Sight, replayed: Sight) -> str:
    return f"it looks different in a replay: {share_text(share)} of its first screen"
