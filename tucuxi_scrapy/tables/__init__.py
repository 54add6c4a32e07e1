"""Rows read from files and written as files."""
