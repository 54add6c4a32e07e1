"""URLs, scope, robots rules and page parsing."""

AGENT = "tucuxi"  # the name by which robots.txt and robots tags address this crawler
