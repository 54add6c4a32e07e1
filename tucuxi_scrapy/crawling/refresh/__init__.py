"""Chooses the pages to visit again, and finds what has changed on them."""
