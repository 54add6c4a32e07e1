"""Redis, scrapyd and workers on one machine."""
