"""Tucuxi: focused, national and wrapper crawls on Scrapy."""

from tucuxi_scrapy.version import __version__

__all__ = ["__version__"]
