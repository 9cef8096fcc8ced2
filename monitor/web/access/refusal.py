"""Answers a refused request in the form that its sender reads: OTLP, JSON or a page."""

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from monitor.web.pages.view import templates
from monitor.web.routes.otlp import HEADERS, status_response

OTLP_PATHS = ("/v1/", "/api/public/otel/")
PATHS_FOR_PROGRAMS = ("/api/", "/v1/", "/v2/", "/metrics", "/mcp", "/static/", "/healthz", "/readyz")
TITLES = {401: "Login needed", 403: "Not allowed", 404: "Page not found", 503: "Try again in a moment"}


def is_for_a_page(request: Request) -> bool:
    """Return whether the request asks for one of the dashboard's pages, known or not."""
    return request.method == "GET" and not request.scope["path"].startswith(PATHS_FOR_PROGRAMS)


def refusal(request: Request, status: int, reason: str) -> Response:
    """Return an error response that gives the reason."""
    if request.scope["path"].startswith(OTLP_PATHS):
        return status_response(request, status, reason)
    if is_for_a_page(request):
        detail = f"{reason[:1].upper()}{reason[1:].rstrip('.')}."
        shown = {"title": TITLES.get(status, "That cannot be shown"), "detail": detail, "status": status}
        return templates.TemplateResponse(request, "error.html", shown, status, HEADERS.get(status))
    return JSONResponse({"detail": reason}, status, HEADERS.get(status))
