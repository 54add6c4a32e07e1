"""A multilingual model that gives words and short texts a vector of their meaning."""
