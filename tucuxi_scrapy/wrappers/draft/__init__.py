"""Proposes marks for pages that nobody has marked."""
