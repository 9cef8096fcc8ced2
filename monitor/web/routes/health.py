"""Liveness, readiness, the status and Prometheus metrics."""

from typing import Any

from fastapi import APIRouter, Response
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4

from monitor.diagnostics.prometheus import exposition
from monitor.diagnostics.status import status
from monitor.web.access.rules import needs
from monitor.web.dependencies import TheMonitor

router = APIRouter(tags=["health"])


@router.get("/healthz")
@needs("anyone")
async def alive() -> dict[str, str]:
    return {"status": "ok"}


@router.get("/readyz")
@needs("anyone")
def ready(monitor: TheMonitor) -> dict[str, str]:
    """200 while the store answers, else 503. The scrubber is loaded before the port opens."""
    with monitor.store.read():
        return {"status": "ok"}


@router.get("/api/v1/status")
@needs("viewer")
def read_status(monitor: TheMonitor) -> dict[str, Any]:
    return status(monitor)


@router.get("/metrics", response_class=Response)
@needs("viewer")
def read_metrics(monitor: TheMonitor) -> Response:
    return Response(exposition(monitor), media_type=CONTENT_TYPE_PLAIN_0_0_4)
