"""Checks every request before its body is read. A route is closed unless it is listed here as open."""

from collections.abc import Sequence
from urllib.parse import urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import BaseRoute, Match
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from monitor.ingest.refusals import note_refusal
from monitor.runtime.context import Monitor
from monitor.web.access import credentials, origins
from monitor.web.access.refusal import refusal

HEALTH = ("/healthz", "/readyz")
# The login page, and the styles and scripts, which hold no data.
LOGIN, STATIC = "/login", "/static/"
READING = ("GET", "HEAD")
# A POST only for the size of its question.
READING_POSTS = ("/api/v1/harvest",)


class Guard:
    def __init__(self, app: ASGIApp, monitor: Monitor, ingest_routes: Sequence[BaseRoute]) -> None:
        self._app, self._monitor, self._ingest_routes = app, monitor, ingest_routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_secured(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(origins.SECURITY_HEADERS)
                headers.setdefault("cache-control", "no-cache" if "etag" in headers else "no-store")
            await send(message)

        refused = self._refusal(Request(scope)) if scope["type"] == "http" else None
        await (refused or self._app)(scope, receive, send_secured)

    def _refusal(self, request: Request) -> Response | None:
        config, path = self._monitor.config, request.scope["path"]
        request.state.is_ingest = any(route.matches(request.scope)[0] is Match.FULL for route in self._ingest_routes)
        if path in HEALTH:
            return None
        # Programs with a token come by internal names, which nobody should have to list.
        is_program = config.access.is_required and (request.state.is_ingest or self._has_reader_token(request))
        if not is_program and not origins.is_known_host(config, request):
            return self._refuse(request, 403, "unknown Host; add the name that you use to access.hosts")
        if request.method not in READING and origins.is_cross_site(config, request):
            return self._refuse(request, 403, "another site may not write here")
        if not config.access.is_required or path == LOGIN or path.startswith(STATIC):
            return None
        return self._check_sender(request) if request.state.is_ingest else self._check_reader(request)

    def _has_reader_token(self, request: Request) -> bool:
        access = self._monitor.config.access
        return credentials.has_token(request.headers.get("authorization"), access.read_tokens + access.admin_tokens)

    def _check_sender(self, request: Request) -> Response | None:
        try:
            access = self._monitor.config.access
            request.state.project = credentials.ingest_project(access, request.headers.get("authorization"))
        except PermissionError as error:
            return self._refuse(request, 401, str(error))
        return None

    def _check_reader(self, request: Request) -> Response | None:
        access, authorization = self._monitor.config.access, request.headers.get("authorization")
        login = credentials.logged_in_user(self._monitor, request)
        request.state.user = credentials.proxy_user(access, request) or login or None
        request.state.can_log_out = login is not None
        if request.state.user or login is not None or credentials.has_token(authorization, access.admin_tokens):
            return None
        if credentials.has_token(authorization, access.read_tokens):
            only_reads = request.method in READING or request.scope["path"] in READING_POSTS
            return None if only_reads else self._refuse(request, 403, "a read token cannot write")
        if access.password and request.method == "GET" and "text/html" in request.headers.get("accept", ""):
            wanted = request.url.path + (f"?{request.url.query}" if request.url.query else "")
            return RedirectResponse(f"/login?{urlencode({'next': wanted})}", 303)
        return self._refuse(request, 401, "this needs a login (access.password) or one of access.read_tokens")

    def _refuse(self, request: Request, status: int, reason: str) -> Response:
        if request.state.is_ingest:
            note_refusal(self._monitor, "unauthorised_requests", reason)
        return refusal(request, status, reason)
