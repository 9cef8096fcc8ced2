"""The MCP server's HTTP address."""

from fastapi import APIRouter, Response

from monitor.web.access.rules import needs
from monitor.web.dependencies import TheActor, TheMonitor

router = APIRouter(tags=["read"])


@router.post("/mcp", response_class=Response)
@needs("viewer")
def serve_mcp(monitor: TheMonitor, actor: TheActor) -> Response:
    """The read-only MCP server, over the Streamable HTTP transport. The body is a JSON-RPC message."""
    from monitor.web.mcp_server.server import McpResponse  # The SDK is slow to import, and few servers need it.

    return McpResponse(monitor, actor)
