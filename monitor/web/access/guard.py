"""Checks every request against its route's rule, before its body is read."""

from collections.abc import Sequence
from urllib.parse import quote, urlencode

from fastapi.routing import iter_route_contexts
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import BaseRoute, Match
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from monitor.access.callers import Caller
from monitor.access.requirement import NO_WAY_TO_LOG_IN, credentials_required, takes_passwords
from monitor.access.tokens import configured_sender, ingest_project
from monitor.core.errors import UnavailableError
from monitor.core.roles import Role
from monitor.ingest.refusals import note_refusal
from monitor.runtime.context import Monitor
from monitor.web.access import origins
from monitor.web.access.credentials import authenticate
from monitor.web.access.refusal import is_for_a_page, refusal
from monitor.web.access.rules import UNDECLARED, AccessRule, declared_rule

READING = ("GET", "HEAD")
# Probes come by any name, and styles and scripts hold no data. They must answer while the store does not.
UNCHECKED = ("/healthz", "/readyz", "/static/{name}")
# Only someone who is logged in learns which paths exist.
NO_SUCH_ROUTE = AccessRule("viewer")


class Guard:
    """ASGI middleware that authenticates the caller, applies the route's rule and adds the security headers.

    It leaves `rule`, `is_ingest`, and either `caller` or a sender's `project` in `request.state`.
    """

    def __init__(self, app: ASGIApp, monitor: Monitor, routes: Sequence[BaseRoute]) -> None:
        self._app, self._monitor = app, monitor
        self._routes = list(iter_route_contexts(routes))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_secured(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(origins.SECURITY_HEADERS)
                headers.setdefault("cache-control", "no-cache" if "etag" in headers else "no-store")
            await send(message)

        refused = await self._refusal(Request(scope)) if scope["type"] == "http" else None
        await (refused or self._app)(scope, receive, send_secured)

    async def _refusal(self, request: Request) -> Response | None:
        route = next((route for route in self._routes if route.matches(request.scope)[0] is Match.FULL), None)
        rule = (declared_rule(route) or UNDECLARED) if route else NO_SUCH_ROUTE
        request.state.rule, request.state.is_ingest = rule, rule.role == "sender"
        if route and route.path in UNCHECKED:
            return None
        if request.state.is_ingest and configured_sender(self._monitor.config.access, _authorization(request)):
            return self._check(request, rule)  # Most requests: they need neither the store nor a thread.
        try:
            return await run_in_threadpool(self._check, request, rule)
        except UnavailableError as error:
            return self._refuse(request, 503, str(error), "deferred_requests")

    def _check(self, request: Request, rule: AccessRule) -> Response | None:
        config, is_required = self._monitor.config, credentials_required(self._monitor)
        caller = request.state.caller = None if rule.role == "sender" else authenticate(self._monitor, request)
        # Programs with a token come by internal names, which nobody should have to list.
        is_program = is_required and (rule.role == "sender" or (caller and caller.kind == "token"))
        if not is_program and not origins.is_known_host(config, request, is_required):
            return self._refuse(request, 403, "unknown Host; add the name that you use to access.hosts")
        if request.method not in READING and origins.is_cross_site(config, request):
            return self._refuse(request, 403, "another site may not write here")
        if rule.role == "anyone":
            return None
        if rule.role == "sender":
            return self._check_sender(request)
        if not caller:
            return self._ask_to_log_in(request)
        if not caller.may(rule.role, all_projects=rule.all_projects):
            return self._refuse(request, 403, _lacking(caller, rule.role, rule.all_projects))
        return None

    def _check_sender(self, request: Request) -> Response | None:
        try:
            request.state.project = ingest_project(self._monitor, _authorization(request))
        except PermissionError as error:
            return self._refuse(request, 401, str(error))
        return None

    def _ask_to_log_in(self, request: Request) -> Response:
        access = self._monitor.config.access
        is_browser = request.method == "GET" and "text/html" in request.headers.get("accept", "")
        if not (is_browser or is_for_a_page(request)):
            return refusal(request, 401, "this needs a login, or a token that may read")
        if not (access.oidc or takes_passwords(self._monitor)):
            through_proxy = "open the dashboard through the proxy that logs people in"
            return refusal(request, 401, through_proxy if access.proxy else NO_WAY_TO_LOG_IN)
        if not is_browser:
            return refusal(request, 401, "this page needs a login")
        query = request.scope["query_string"].decode("latin-1")
        wanted = quote(request.scope["path"]) + (f"?{query}" if query else "")
        return RedirectResponse(f"/login?{urlencode({'next': wanted})}", 303)

    def _refuse(self, request: Request, status: int, reason: str, problem: str = "unauthorised_requests") -> Response:
        if request.state.is_ingest:
            note_refusal(self._monitor, problem, reason)
        return refusal(request, status, reason)


def _authorization(request: Request) -> str | None:
    return request.headers.get("authorization")


def _lacking(caller: Caller, role: Role, all_projects: bool) -> str:
    if not caller.grants:
        return f"{caller.name} has no role in Turnwatch; ask an admin for one"
    return f"this needs the role {role}{' in all projects' if all_projects else ''}; ask an admin for it"
