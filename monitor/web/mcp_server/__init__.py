"""The read-only MCP server, through which a coding assistant investigates alerts and failure modes."""
