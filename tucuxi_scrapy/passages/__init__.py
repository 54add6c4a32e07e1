"""Finds the passages of jobs that answer a query."""
