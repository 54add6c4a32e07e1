"""Keeps a job up to date: which pages to visit again, and what has changed on them."""
