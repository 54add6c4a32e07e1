"""Rows written as files."""
