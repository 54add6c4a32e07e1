"""Each page's main text, without boilerplate."""
