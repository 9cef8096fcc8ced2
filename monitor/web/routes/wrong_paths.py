"""Answers for senders whose endpoint is set wrongly. Exporters log little, so each is also shown in the status."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from monitor.ingest.refusals import note_refusal
from monitor.web.dependencies import TheMonitor
from monitor.web.routes.otlp import PROTOBUF, status_response

# Routers are added in the order of their modules' names, so the right paths are matched before these patterns.
router = APIRouter(tags=["ingest"], include_in_schema=False)

BASE = "set OTEL_EXPORTER_OTLP_ENDPOINT to this server's address with no path"
WHOLE = "an exporter's `endpoint` and OTEL_EXPORTER_OTLP_TRACES_ENDPOINT need the whole path, /v1/traces"
SHORT_PATHS = ("/", "/v1", "/traces", "/v1/trace", "/v1/spans", "/otlp", "/otel", "/api/public/otel")


@router.post("/{prefix:path}/v1/traces")
@router.post("/{prefix:path}/v1/logs")
def refuse_long_path(request: Request, monitor: TheMonitor, prefix: str) -> Response:
    """Refuse and report a request from an exporter that added its path to an endpoint that already had one."""
    signal = request.scope["path"].rpartition("/")[2]
    # Any other prefix is the sender's own text, which may hold a secret.
    shown = prefix if prefix in ("v1", "v1/traces", "v1/logs", "api", "api/public/otel/v1/traces") else "…"
    return _refuse(request, monitor, f"{signal} sent to /{shown}/v1/{signal} were dropped: {BASE}")


@router.post("/{prefix:path}/api/public/ingestion")
def refuse_long_langfuse_path(request: Request, monitor: TheMonitor) -> Response:
    """Refuse and report a request from a Langfuse SDK that added its path to a host that already had one."""
    advice = "set LANGFUSE_HOST to this server's address with no path"
    return _refuse(request, monitor, f"events sent to /…/api/public/ingestion were dropped: {advice}")


def refuse_short_path(request: Request, monitor: TheMonitor) -> Response:
    """Refuse and report a request from an exporter whose endpoint lacks the path."""
    advice = f"{WHOLE}; turn records go to /api/v1/turns"
    return _refuse(request, monitor, f"a request sent to {request.scope['path']} was dropped: {advice}")


for path in SHORT_PATHS:
    router.post(path)(refuse_short_path)


def _refuse(request: Request, monitor: TheMonitor, cause: str) -> Response:
    note_refusal(monitor, "wrong_path", cause)
    if request.headers.get("content-type", "").startswith(PROTOBUF):
        return status_response(request, 404, cause)
    return JSONResponse({"detail": cause, "message": cause}, 404)
