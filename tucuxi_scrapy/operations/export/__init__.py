"""Writes the tables and the archives of jobs to files."""
