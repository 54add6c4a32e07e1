"""A page's text, in the regions that weigh differently."""

from enum import IntEnum
from typing import NamedTuple


class Region(IntEnum):
    BODY = 0
    LIST = 1
    TITLE = 2  # and headings


class Block(NamedTuple):
    region: Region
    text: str


def without_site_name(blocks: list[Block]) -> list[Block]:
    """A title that holds the first heading is left out: all that it adds is the name of the site."""
    is_repeated = (
        blocks[1:] and blocks[1].region == Region.TITLE and blocks[1].text.rstrip("¶# ") in blocks[0].text
    )
    return blocks[1:] if is_repeated else blocks
