"""URLs, scope, robots rules and page parsing."""
