"""The MCP server: tools with which an assistant writes and checks rules."""
