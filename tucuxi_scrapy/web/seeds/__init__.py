"""Where a crawl starts, and which URLs belong to it."""
