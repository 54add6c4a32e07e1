"""Notices that a wrapper no longer fits its site, and finds its fields again."""
