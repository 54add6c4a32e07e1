"""WordNet, compiled into arrays."""
