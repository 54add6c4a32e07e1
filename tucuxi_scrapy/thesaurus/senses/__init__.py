"""Ties terms to WordNet's senses."""
