"""Which links a crawl follows, and in what order."""
