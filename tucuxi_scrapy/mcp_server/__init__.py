"""The Model Context Protocol server of `tucuxi mcp`."""
