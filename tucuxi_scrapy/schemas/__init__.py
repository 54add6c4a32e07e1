"""Derives a common thesaurus and global classes from the schemas of sources."""
