"""Prometheus metrics."""

from fastapi import APIRouter, Response
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4

from monitor.alerts.metrics import exposition
from monitor.web.dependencies import TheMonitor

router = APIRouter(tags=["read"])


@router.get("/metrics", response_class=Response)
def read_metrics(monitor: TheMonitor) -> Response:
    return Response(exposition(monitor), media_type=CONTENT_TYPE_PLAIN_0_0_4)
