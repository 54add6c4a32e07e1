"""A crawl's folder and its database."""
