"""Wrappers: learning from marked pages, extraction, verification and repair."""
