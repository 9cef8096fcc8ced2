"""The dashboard."""

from dataclasses import asdict, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import FileResponse
from fastapi.templating import Jinja2Templates

from monitor.alerts.records import list_alerts
from monitor.clock import DAY, FOREVER, iso
from monitor.report import rollups
from monitor.report.rates import figures_of
from monitor.report.scope import Scope
from monitor.report.totals import add_up
from monitor.report.turns import turn_records
from monitor.signals import SIGNALS
from monitor.store import Connection, listing, segments, turns, verdicts
from monitor.web.dependencies import TheMonitor, TheScope

router = APIRouter(include_in_schema=False)
WEB = Path(__file__).parent.parent
templates = Jinja2Templates(WEB / "templates")


@router.get("/")
def overview(request: Request, monitor: TheMonitor, scope: TheScope) -> Response:
    if scope.since == -FOREVER:
        scope = replace(scope, since=monitor.now() - 7 * DAY)
    with monitor.store.read() as db:
        streams = [s for s in segments.read(db).values() if not s.dimension and scope.covers(s)]
        shown = {"streams": [_summary(db, stream, scope) for stream in streams], "alerts": list_alerts(db, scope)}
    return templates.TemplateResponse(request, "overview.html", shown)


def _summary(db: Connection, stream: segments.Segment, scope: Scope) -> dict[str, Any]:
    hours = list(rollups.hourly(db, stream.pk, scope.since, scope.until))
    whole = add_up(totals for _, totals in hours).of(stream.pk)
    by_hour = [(iso(hour), totals.of(stream.pk)) for hour, totals in hours]
    judges = [
        {"name": series.judge, "points": [figures_of(columns, pk) | {"time": time} for time, columns in by_hour]}
        | figures_of(whole, pk)
        for pk, series in verdicts.all_series(db).items()
    ]
    counts = {name: round(whole.get(f"signal:{name}", 0)) for name in SIGNALS}
    return {"stream": stream, "turns": round(whole.get("turns", 0)), "judges": judges, "signals": counts}


@router.get("/turns")
def turn_list(
    request: Request,
    monitor: TheMonitor,
    scope: TheScope,
    judge: str | None = None,
    verdict: str | None = None,
    signal: str | None = None,
    id: str | None = None,
) -> Response:
    wanted = listing.TurnFilter(**asdict(scope), judge=judge, verdict=verdict, signal=signal)
    with monitor.store.read() as db:
        heads = turns.find(db, [id], scope.project) if id else listing.page(db, wanted, limit=50, newest_first=True)
        return templates.TemplateResponse(request, "turns.html", {"turns": turn_records(db, heads)})


@router.get("/static/{name}")
def static_file(name: str) -> Response:
    files = {path.name: path for path in (WEB / "static").iterdir()}
    if (plotly := find_spec("plotly")) and plotly.origin:
        files["plotly.min.js"] = Path(plotly.origin).with_name("package_data") / "plotly.min.js"
    if name not in files:
        raise HTTPException(404)
    return FileResponse(files[name])
