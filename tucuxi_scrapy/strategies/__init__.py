"""The orders in which links are followed."""
