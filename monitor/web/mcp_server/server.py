"""Builds the MCP server on the official SDK, and serves it over HTTP."""

import inspect
from collections.abc import Callable
from functools import wraps
from importlib.metadata import version
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.transport_security import TransportSecuritySettings
from mcp.types import ToolAnnotations
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from monitor.core.actor import Actor
from monitor.core.errors import InputError, UnavailableError
from monitor.runtime.context import Monitor
from monitor.web.mcp_server.replies import UNTRUSTED
from monitor.web.mcp_server.tools import MonitorTools

INSTRUCTIONS = (
    "Turnwatch monitors the quality of an LLM application in production. Start with list_alerts or "
    "list_failure_modes, read the failing turns, compare the suspect release with the one before, and take the cases "
    f"that test a fix. Nothing here changes anything. {UNTRUSTED}"
)
READ_ONLY = ToolAnnotations(read_only_hint=True, open_world_hint=False)
MAX_REQUEST_BYTES = 100_000


def build_server(monitor: Monitor, actor: Actor) -> MCPServer:
    """Return a server whose tools see the actor's projects."""
    # With a log level, the SDK would configure the whole process's logging.
    server = MCPServer(
        "turnwatch", instructions=INSTRUCTIONS, version=version("turnwatch"), log_level=None, subscriptions=False
    )
    for name, tool in inspect.getmembers(MonitorTools(monitor, actor), inspect.ismethod):
        if not name.startswith("_"):
            description = inspect.getdoc(tool)
            server.add_tool(_explaining(tool), description=description, annotations=READ_ONLY, structured_output=False)
    return server


def _explaining(tool: Callable[..., str]) -> Callable[..., str]:
    """Wrap a tool so that the assistant can read what was wrong with its request. The SDK hides other errors' text."""

    @wraps(tool)
    def call(**arguments: Any) -> str:
        try:
            return tool(**arguments)
        except (InputError, UnavailableError) as error:
            raise ToolError(str(error)) from None

    return call


class McpResponse(Response):
    """Answers one request of the Streamable HTTP transport. It keeps no session, so any process can take the next."""

    def __init__(self, monitor: Monitor, actor: Actor) -> None:
        super().__init__()
        self._server = build_server(monitor, actor)
        # The guard has already checked the Host and Origin headers.
        unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
        self._server.streamable_http_app(
            stateless_http=True,
            json_response=True,
            transport_security=unchecked,
            max_request_body_size=MAX_REQUEST_BYTES,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with self._server.session_manager.run():
            await self._server.session_manager.handle_request(scope, receive, send)
