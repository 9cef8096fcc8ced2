"""Turns a request away in the form that its sender reads."""

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from monitor.web.routes.otlp import HEADERS, status_response

OTLP_PATHS = ("/v1/", "/api/public/otel/")


def refusal(request: Request, status: int, reason: str) -> Response:
    if request.scope["path"].startswith(OTLP_PATHS):
        return status_response(request, status, reason)
    return JSONResponse({"detail": reason}, status, HEADERS.get(status))
