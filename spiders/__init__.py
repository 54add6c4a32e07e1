"""One thin spider for each profile."""
