"""What a link order is."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from tucuxi_scrapy.frontier.base import Frontier, Link
from tucuxi_scrapy.web.html import Page


class Parent(NamedTuple):
    """A fetched page whose links are to be ranked."""

    link: Link
    page: Page
    score: float


class Strategy(ABC):
    @abstractmethod
    def rank(self, parent: Parent, urls: list[str], frontier: Frontier) -> list[Link]:
        """Gives each of the page's links a priority."""


class BreadthFirst(Strategy):
    def rank(self, parent: Parent, urls: list[str], frontier: Frontier) -> list[Link]:
        depth, source = parent.link.depth + 1, parent.link.url
        return [Link(url, -depth, depth, source) for url in urls]
