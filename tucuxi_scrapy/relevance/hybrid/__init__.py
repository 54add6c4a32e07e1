"""The default measure, which scores a page alone by its chains and by the embedding model."""
