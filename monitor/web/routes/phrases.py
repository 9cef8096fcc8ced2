"""The route that lists the phrases that became commoner in the answers."""

from fastapi import APIRouter

from monitor.metrics.phrases import PhraseComparison, compare_phrases
from monitor.web.access.rules import needs
from monitor.web.dependencies import TheMonitor, TheScope

router = APIRouter(prefix="/api/v1", tags=["read"])


@router.get("/compare/phrases", summary="The phrases that are much commoner in one segment's answers than in another's")
@needs("viewer")
def read_phrases(
    monitor: TheMonitor, scope: TheScope, before: str, after: str, by: str = "release"
) -> PhraseComparison:
    """List the phrases that are commoner in one group's answers than in the other's.

    It reads the latest 1,000 answers of each, and lists only phrases that at least four people were told.
    """
    monitor.config.segments.check_dimension("by", by)
    with monitor.store.read() as db:
        return compare_phrases(db, scope, by, before, after)
