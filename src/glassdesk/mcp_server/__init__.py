"""The MCP door: any list of tools, over stdio or streamable HTTP."""
