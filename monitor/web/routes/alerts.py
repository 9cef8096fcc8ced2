"""Alerts."""

from typing import Any

from fastapi import APIRouter

from monitor.alerts.records import list_alerts
from monitor.web.dependencies import TheMonitor, TheScope

router = APIRouter(prefix="/api/v1", tags=["read"])


@router.get("/alerts")
def read_alerts(monitor: TheMonitor, scope: TheScope) -> dict[str, Any]:
    with monitor.store.read() as db:
        return {"items": list_alerts(db, scope), "next": None}
