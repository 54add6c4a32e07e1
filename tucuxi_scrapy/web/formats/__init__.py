"""Links and text from what is not HTML."""
