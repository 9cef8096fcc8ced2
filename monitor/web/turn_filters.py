"""The filters on turns that a request's query string gives."""

from typing import Annotated

from fastapi import Depends, Request

from monitor.turns.query import TurnQuery


async def _turn_query(request: Request, _documented: Annotated[TurnQuery, Depends()]) -> TurnQuery:
    # FastAPI documents the model's fields, but keeps only the last of a repeated one and cannot know `metadata.KEY`.
    return TurnQuery.from_pairs(request.query_params.multi_items())


TheTurnQuery = Annotated[TurnQuery, Depends(_turn_query)]
