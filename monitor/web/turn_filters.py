"""The filters on turns that a request's query string gives."""

from typing import Annotated

from fastapi import Depends, Request

from monitor.access.audited_reads import record_lookups
from monitor.turns.query import TurnQuery
from monitor.web.dependencies import TheActor, TheMonitor


def _turn_query(
    request: Request, monitor: TheMonitor, actor: TheActor, _documented: Annotated[TurnQuery, Depends()]
) -> TurnQuery:
    # FastAPI documents the model's fields, but keeps only the last of a repeated one and cannot know `metadata.KEY`.
    query = TurnQuery.from_pairs(request.query_params.multi_items())
    record_lookups(monitor, actor, query)
    return query


TheTurnQuery = Annotated[TurnQuery, Depends(_turn_query)]
"""The request's filters. Naming a customer in them is written to the audit trail."""
