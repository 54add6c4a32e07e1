"""The files in which a thesaurus may come."""
