"""Checks every request against its route's rule, before its body is read."""

from collections.abc import Sequence
from urllib.parse import urlencode

from fastapi.routing import iter_route_contexts
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import BaseRoute, Match
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from monitor.access.callers import ADMIN_OF_ALL, NO_LOGIN, Caller
from monitor.core.roles import Grant
from monitor.ingest.refusals import note_refusal
from monitor.runtime.context import Monitor
from monitor.web.access import credentials, origins
from monitor.web.access.refusal import refusal
from monitor.web.access.rules import UNDECLARED, AccessRule, declared_rule

HEALTH = ("/healthz", "/readyz")
READING = ("GET", "HEAD")
NO_SUCH_ROUTE = AccessRule("viewer")


class Guard:
    def __init__(self, app: ASGIApp, monitor: Monitor, routes: Sequence[BaseRoute]) -> None:
        self._app, self._monitor = app, monitor
        self._rules = [(route, declared_rule(route) or UNDECLARED) for route in iter_route_contexts(routes)]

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
        rule = next((r for route, r in self._rules if route.matches(request.scope)[0] is Match.FULL), NO_SUCH_ROUTE)
        request.state.rule, request.state.is_ingest = rule, rule.role == "sender"
        if path in HEALTH:
            return None
        # Programs with a token come by internal names, which nobody should have to list.
        is_program = config.access.is_required and (request.state.is_ingest or self._has_reader_token(request))
        if not is_program and not origins.is_known_host(config, request):
            return self._refuse(request, 403, "unknown Host; add the name that you use to access.hosts")
        if request.method not in READING and origins.is_cross_site(config, request):
            return self._refuse(request, 403, "another site may not write here")
        if rule.role == "anyone":
            return None
        if rule.role == "sender":
            return self._check_sender(request)
        request.state.caller = caller = self._caller(request)
        if caller:
            request.state.user = caller.actor().signature()
            allowed = caller.may(rule.role, all_projects=rule.all_projects)
            return None if allowed else self._refuse(request, 403, f"this needs the role {rule}")
        if config.access.password and request.method == "GET" and "text/html" in request.headers.get("accept", ""):
            wanted = request.url.path + (f"?{request.url.query}" if request.url.query else "")
            return RedirectResponse(f"/login?{urlencode({'next': wanted})}", 303)
        return self._refuse(request, 401, "this needs a login (access.password) or one of access.read_tokens")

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

    def _caller(self, request: Request) -> Caller | None:
        access, authorization = self._monitor.config.access, request.headers.get("authorization")
        if not access.is_required:
            return NO_LOGIN
        login = credentials.logged_in_user(self._monitor, request)
        request.state.can_log_out = login is not None
        if name := credentials.proxy_user(access, request):
            return Caller("proxy", name, ADMIN_OF_ALL)
        if login is not None:
            return Caller("shared_password", login, ADMIN_OF_ALL)
        if credentials.has_token(authorization, access.admin_tokens):
            return Caller("token", "admin_tokens", ADMIN_OF_ALL)
        if credentials.has_token(authorization, access.read_tokens):
            return Caller("token", "read_tokens", (Grant("viewer"),))
        return None

    def _refuse(self, request: Request, status: int, reason: str) -> Response:
        if request.state.is_ingest:
            note_refusal(self._monitor, "unauthorised_requests", reason)
        return refusal(request, status, reason)
