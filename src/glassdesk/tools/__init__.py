"""The tool catalogue: one definition serves agents, MCP, the CLI and the docs."""
