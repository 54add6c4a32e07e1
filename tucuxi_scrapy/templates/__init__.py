"""Templates for `genspider`."""
