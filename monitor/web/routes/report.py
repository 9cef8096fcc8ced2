"""The routes that report pass rates and figures about traffic."""

from fastapi import APIRouter

from monitor.metrics.rates import report
from monitor.metrics.traffic import traffic_report
from monitor.web.access.rules import needs
from monitor.web.dependencies import TheMonitor, TheScope
from monitor.web.replies.base import Listing
from monitor.web.replies.report import JudgeRow, TrafficRow

router = APIRouter(prefix="/api/v1", tags=["read"])


@router.get("/report")
@needs("viewer")
def read_report(monitor: TheMonitor, scope: TheScope, by: str | None = None) -> Listing[JudgeRow]:
    """Each judge's pass rate, overall or for each value of the dimension `by`."""
    monitor.config.segments.check_dimension("by", by)
    with monitor.store.read() as db:
        return Listing[JudgeRow].of(report(db, scope, by))


@router.get("/report/traffic")
@needs("viewer")
def read_traffic(monitor: TheMonitor, scope: TheScope, by: str | None = None) -> Listing[TrafficRow]:
    """Signal rates, feedback, outcomes, latency and cost."""
    monitor.config.segments.check_dimension("by", by)
    with monitor.store.read() as db:
        return Listing[TrafficRow].of(traffic_report(db, scope, by))
