"""Tucuxi: focused, national and wrapper crawls on Scrapy."""

__version__ = "0.1.0"
