"""Models, the role runner, the figure check and outside MCP servers."""
