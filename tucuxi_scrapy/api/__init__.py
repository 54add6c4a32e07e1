"""The Python API. Users import its names from `tucuxi_scrapy`."""
