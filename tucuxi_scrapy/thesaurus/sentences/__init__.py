"""Takes a topic's terms from prose."""
