"""The dashboard."""

from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.staticfiles import StaticFiles

from monitor.web.access.rules import needs
from monitor.web.pages import (
    access,
    alerts,
    api,
    cases,
    compare,
    failures,
    judges,
    label_categories,
    overview,
    review,
    review_actions,
    status,
    turns,
)

router = APIRouter(include_in_schema=False)
for page in (overview, alerts, turns, compare, review, label_categories, judges, failures, cases, status, api, access):
    router.include_router(page.router)
for page in (alerts, review_actions, cases, access):
    router.include_router(page.commands, prefix="/actions")

_static = StaticFiles(directory=Path(__file__).parent.parent / "static")


@router.get("/static/{name}")
@needs("anyone")
async def static_file(request: Request, name: str) -> Response:
    response = await _static.get_response(name, request.scope)
    response.headers["cache-control"] = "no-cache"  # The files keep their names across upgrades.
    return response
