"""HTML pages: their links, their text and their parts."""
