"""Downloader middlewares: the crawler's manners and guards."""
