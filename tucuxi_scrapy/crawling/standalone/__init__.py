"""Crawls and scoring that a command runs for itself."""
