"""Two values of a dimension, compared like for like."""

from fastapi import APIRouter
from pydantic import BaseModel

from monitor.metrics.comparison import Comparison, compare_values
from monitor.web.access.rules import needs
from monitor.web.dependencies import TheMonitor, TheScope

router = APIRouter(prefix="/api/v1", tags=["read"])


class ComparisonList(BaseModel):
    items: list[Comparison]
    next: None = None


@router.get("/compare")
@needs("viewer")
def read_comparison(
    monitor: TheMonitor, scope: TheScope, before: str, after: str, by: str = "release"
) -> ComparisonList:
    """Each judge's, signal's and outcome's rate for two values of a dimension, and the like-for-like difference."""
    monitor.config.segments.check_dimension("by", by)
    with monitor.store.read() as db:
        return ComparisonList(items=compare_values(db, scope, monitor.config.segments.dimensions, by, before, after))
