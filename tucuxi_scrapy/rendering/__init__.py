"""Pages that build themselves with scripts, read in a browser that has no network of its own."""
