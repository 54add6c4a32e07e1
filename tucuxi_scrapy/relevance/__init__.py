"""Lexical chains, and a page's score against a thesaurus."""
