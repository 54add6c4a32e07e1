"""SQL across sites: the model, the planner and the cache."""
