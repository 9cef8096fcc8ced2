"""The MCP server's HTTP address."""

from fastapi import APIRouter, Response

from monitor.web.access.rules import needs
from monitor.web.dependencies import TheActor, TheMonitor
from monitor.web.openapi import body_of, reply_of

router = APIRouter(tags=["read"])
MESSAGE = {
    "application/json": {
        "type": "object",
        "description": "A JSON-RPC 2.0 message of the Model Context Protocol.",
        "properties": {
            "jsonrpc": {"const": "2.0"},
            "id": {
                "anyOf": [{"type": "string"}, {"type": "integer"}],
                "description": "Pairs a reply with its request.",
            },
            "method": {"type": "string", "description": "In a request, such as `tools/list` or `tools/call`."},
            "params": {"type": "object", "description": "In a request."},
            "result": {"type": "object", "description": "In a reply."},
            "error": {"type": "object", "description": "In a reply, in place of `result`."},
        },
        "required": ["jsonrpc"],
    }
}


@router.post("/mcp", response_class=Response, openapi_extra=body_of(MESSAGE), responses=reply_of(MESSAGE))
@needs("viewer")
def serve_mcp(monitor: TheMonitor, actor: TheActor) -> Response:
    """The read-only MCP server, over the Streamable HTTP transport. The body is a JSON-RPC message."""
    from monitor.web.mcp_server.server import McpResponse  # The SDK is slow to import, and few servers need it.

    return McpResponse(monitor, actor)
