"""What every page starts from: its reader, period, project and environment, and links that keep them."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote, urlencode

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from fastapi.templating import Jinja2Templates

from monitor.access.callers import Caller
from monitor.alerts.records import alert_records, firing_incidents, list_alerts
from monitor.core.clock import DAY
from monitor.core.dimensions import display_order
from monitor.core.errors import InputError, UnavailableError, UnknownNameError, key_path
from monitor.core.roles import Role
from monitor.runtime.context import Monitor
from monitor.store import segments
from monitor.store.scope import Scope, parse_scope
from monitor.store.segments import Segment
from monitor.web.dependencies import TheCaller, TheMonitor
from monitor.web.pages.formats import FILTERS

USUAL_DAYS = 7
ALL_TIME = "all"
KEPT_IN_LINKS = ("since", "until", "project", "environment")

templates = Jinja2Templates(Path(__file__).parent.parent / "templates")
templates.env.filters.update({function.__name__: function for function in FILTERS})
templates.env.trim_blocks = templates.env.lstrip_blocks = True


class View:
    """The context of one page: who reads it, and the period and stream that it shows.

    A page shows one stream, since rates of different projects or environments do not add up.
    """

    def __init__(self, request: Request, monitor: TheMonitor, caller: TheCaller) -> None:
        self.caller: Caller = caller
        self.projects = projects = caller.projects("viewer")
        self.request, self.now = request, monitor.now()
        self.monitor: Monitor = monitor
        self.query = {name: value for name, value in request.query_params.items() if value}
        self.reader = caller.actor().signature()
        with monitor.store.read() as db:
            self.streams = sorted(segments.streams(db, projects), key=self._prominence)
            self._firing = firing_incidents(db, projects)
        self.firing = len(self._firing)
        self._segments: dict[int, dict[int, Segment]] = {}
        asked = Scope(self.projects, project=self.query.get("project"), environment=self.query.get("environment"))
        self._look_at(next(filter(asked.covers, self.streams), None))
        if self.streams and not self.stream:
            raise HTTPException(404, "No turn is stored for that project and environment.")

    def _prominence(self, stream: Segment) -> tuple[bool, bool, str, str]:
        return self._is_idle(stream), not stream.environment.startswith("prod"), stream.project, stream.environment

    def _is_idle(self, stream: Segment) -> bool:
        return stream.last_time < self.now - USUAL_DAYS * DAY

    def _look_at(self, stream: Segment | None) -> None:
        self.stream, self.until = stream, self.query.get("until")
        # An import of old turns must not open on an empty week.
        usual = ALL_TIME if self.until or (stream and self._is_idle(stream)) else f"{USUAL_DAYS}d"
        self.since = self.query.get("since", usual)
        self.scope = parse_scope(self.projects, self.now, None if self.since == ALL_TIME else self.since, self.until)
        if stream:
            self.scope = replace(self.scope, project=stream.project, environment=stream.environment)
            last = min(self.now, stream.last_time + 1) if self.since == ALL_TIME else self.now
            self.end = min(self.scope.until, last)
            self.start = min(self.end - 1, max(self.scope.since, stream.first_time))

    def may(self, role: Role, project: str | None = None, *, all_projects: bool = False) -> bool:
        """Return whether the reader has a role in `project`, which by default is the one on show.

        Templates use it to leave out a button that the reader could not use.
        """
        return self.caller.may(role, project or self.scope.project, all_projects=all_projects)

    def move_to(self, project: str, environment: str) -> None:
        """Switch to the stream of the turn, session or alert that the page is about."""
        self.query |= {"project": project, "environment": environment}
        self._look_at(next(filter(Scope(self.projects, project=project, environment=environment).covers, self.streams)))

    def stream_with(self, pk: int) -> Segment | None:
        """Return the stream with this pk, if the reader may see it."""
        return next((stream for stream in self.streams if stream.pk == pk), None)

    def segments_of(self, stream: int) -> dict[int, Segment]:
        """Return a stream and its segments by pk, or nothing if the reader may not see it."""
        if stream not in self._segments:
            with self.monitor.store.read() as db:
                self._segments[stream] = segments.of_stream(db, stream) if self.stream_with(stream) else {}
        return self._segments[stream]

    def own_segments(self) -> list[Segment]:
        """Return the stream's segments, sorted by dimension and value."""
        in_use = self.monitor.config.segments.dimensions
        own = (s for s in self.segments_of(self.stream.pk).values() if s.dimension in in_use) if self.stream else ()
        return sorted(own, key=lambda s: (display_order(s.dimension), s.value))

    @cached_property
    def alerts(self) -> list[dict[str, Any]]:
        """Every firing alert, and then the stream's others in the period, each newest first.

        Alerts that are part of another's incident are left out, since they are shown under that one.
        """
        with self.monitor.store.read() as db:
            firing, of_period = alert_records(db, self._firing), list_alerts(db, self.scope, with_modes=False)
        return firing[::-1] + [
            alert for alert in of_period[::-1] if alert["state"] != "firing" and not alert["part_of"]
        ]

    def alerts_about(self, judge: str) -> list[dict[str, Any]]:
        """Return the stream's alerts on one judge's pass rate."""
        place = (self.scope.project, self.scope.environment)
        own = (alert for alert in self.alerts if (alert["project"], alert["environment"]) == place)
        return [alert for alert in own if alert["judge"] == judge and alert["kind"] in ("drop", "floor")]

    def url(self, path: str, **parameters: object) -> str:
        """Return a link that keeps the period, project and environment. A parameter of None is left out."""
        kept = {name: self.query.get(name) for name in KEPT_IN_LINKS}
        given = {name: value for name, value in (kept | parameters).items() if value is not None}
        query = urlencode(given, doseq=True, safe=":")
        return f"{path}?{query}" if query else path

    def link(self, kind: str, id_: str, **parameters: object) -> str:
        """Return the link to one of the `turns`, `sessions`, `alerts` or `judges`."""
        place = {"project": self.scope.project, "environment": self.scope.environment}
        return self.url(f"/{kind}/{quote(id_, safe='')}", **(place | parameters))

    def here(self, **changes: object) -> str:
        """Return the link to this page, with some parameters changed."""
        return self.url(quote(self.request.scope["path"]), **(self.query | changes))

    def render(self, template: str, **context: Any) -> Response:
        """Render a template, which gets this object as `view`."""
        return templates.TemplateResponse(self.request, f"{template}.html", {"view": self, **context})


TheView = Annotated[View, Depends()]


class _PageRoute(APIRoute):
    """Answers a reader's mistake with a page, where the API would answer with JSON."""

    def get_route_handler(self) -> Callable[[Request], Any]:
        handle: Callable[[Request], Awaitable[Response]] = super().get_route_handler()

        async def handle_for_a_reader(request: Request) -> Response:
            try:
                return await handle(request)
            except UnknownNameError as error:
                status, title, detail = 404, "Not found", str(error)
            except InputError as error:
                status, title, detail = 400, "That cannot be shown", str(error)
            except RequestValidationError as error:
                first = error.errors()[0]
                status, title, detail = 400, "That cannot be shown", f"{key_path(first['loc'][1:])}: {first['msg']}"
            except HTTPException as error:
                status, title, detail = error.status_code, "Not found", error.detail
            except UnavailableError as error:
                status, title, detail = 503, "Try again in a moment", str(error)
            return templates.TemplateResponse(request, "error.html", {"title": title, "detail": detail}, status)

        return handle_for_a_reader


def page_router() -> APIRouter:
    """Return a router whose routes show their errors as pages."""
    return APIRouter(route_class=_PageRoute)
