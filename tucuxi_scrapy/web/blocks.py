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
