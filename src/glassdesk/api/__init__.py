"""The HTTP door: REST and MCP on one port, behind one gate."""
