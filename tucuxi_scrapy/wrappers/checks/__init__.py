"""Checks what the rules read against the page: its blocks, its columns, and its kind."""
