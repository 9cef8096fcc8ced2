"""Liveness, readiness, the status and Prometheus metrics."""

from typing import Literal

from fastapi import APIRouter, Response
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4
from pydantic import BaseModel

from monitor.core.errors import UnavailableError
from monitor.diagnostics.prometheus import exposition
from monitor.diagnostics.set_aside import retry_set_aside
from monitor.diagnostics.status import status
from monitor.web.access.rules import needs
from monitor.web.dependencies import TheActor, TheMonitor, TheProjects
from monitor.web.openapi import reply_of
from monitor.web.replies.status import Status

router = APIRouter(tags=["health"])
METRICS_TEXT = {"type": "string", "description": "Prometheus's text format, version 0.0.4."}


class Health(BaseModel):
    """The reply of a probe that passed."""

    status: Literal["ok"]


@router.get("/healthz")
@needs("anyone")
async def alive() -> Health:
    """200 while the process answers, whatever the state of the store."""
    return Health(status="ok")


@router.get("/readyz")
@needs("anyone")
def ready(monitor: TheMonitor) -> Health:
    """200 if the store takes a write and is not known to be damaged, or else 503, within ten seconds."""
    if fault := monitor.store_health.fault():
        raise UnavailableError(fault)
    return Health(status="ok")


@router.get("/api/v1/status")
@needs("viewer")
def read_status(monitor: TheMonitor, projects: TheProjects) -> Status:
    """What came in, what is waiting and what went wrong. A reader of only some projects gets their number of turns."""
    return Status.model_validate(status(monitor, projects))


class RetryRequest(BaseModel):
    """Which stage's set-aside work to try again. Without one, all stages'."""

    stage: str | None = None


class RetryReply(BaseModel):
    """How many items were queued again."""

    retried: int
    message: str


@router.post("/api/v1/status/retry")
@needs("admin", all_projects=True)
def retry_work(monitor: TheMonitor, actor: TheActor, request: RetryRequest | None = None) -> RetryReply:
    """Queue the work that was set aside again."""
    retried = retry_set_aside(monitor, actor, request.stage if request else None)
    return RetryReply(retried=retried, message=f"Queued again: {retried:,}.")


@router.get("/metrics", response_class=Response, responses=reply_of({"text/plain": METRICS_TEXT}))
@needs("viewer")
def read_metrics(monitor: TheMonitor, projects: TheProjects) -> Response:
    """Rates and Turnwatch's own state, in Prometheus's text format."""
    return Response(exposition(monitor, projects), media_type=CONTENT_TYPE_PLAIN_0_0_4)
