"""Marking pages to make a wrapper."""
