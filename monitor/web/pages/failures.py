"""The Failures page, which lists failure modes by impact, and each mode's own page."""

from typing import Annotated, Any

from fastapi import HTTPException, Query, Response
from fastapi.responses import RedirectResponse

from monitor.alerts.records import alert_records
from monitor.core.clock import FOREVER
from monitor.core.projects import Projects
from monitor.failures.figures import PeriodFigures
from monitor.failures.grouping.backfill import is_backfilling
from monitor.failures.grouping.job import grouping_model
from monitor.failures.life_cycle.fix_proof import fix_proof
from monitor.failures.life_cycle.project_reader import ProjectReader
from monitor.failures.records import FailureModeRecord, list_modes, record_of
from monitor.golden.harvest.guards import count_guards
from monitor.store import Connection, alerts, failure_counts, failure_modes
from monitor.store.failure_modes import FailureMode
from monitor.turns.records import turn_records
from monitor.web.access.rules import needs
from monitor.web.pages import status
from monitor.web.pages.failure_mode_actions import commands
from monitor.web.pages.mode_rates import ShareSinceOnset, mode_chart, shares_since_onset
from monitor.web.pages.view import TheView, View, page_router

router = page_router()
router.include_router(commands, prefix="/actions")
PAGE_SIZE, MOST_LISTED, EXAMPLES, MOST_EXAMPLES, TOP = 30, 1000, 10, 200, 3
TABS = {"active": ("open", "back"), "fixed": ("fixed",), "ignored": ("ignored",)}
CASE_STATES = ("candidate", "accepted", "rejected")


@router.get("/failures")
@needs("viewer")
def failure_list(
    view: TheView, state: str = "", limit: Annotated[int, Query(ge=1, le=MOST_LISTED)] = PAGE_SIZE
) -> Response:
    """List the period's modes. Without a `state`, it lists all but the ignored ones."""
    if state in CASE_STATES or "category" in view.query:  # Release 0.1.0 showed its cases at this address.
        return RedirectResponse(view.url("/cases", **view.query))
    if not view.stream:
        return status.welcome(view)
    states = TABS.get(state, (*TABS["active"], *TABS["fixed"]))
    with view.monitor.store.read() as db:
        found = list_modes(db, view.monitor.key, view.scope, states=states, limit=limit)
        is_upgrading, is_recounting = is_backfilling(db), failure_counts.is_recounting(db, view.stream.pk)
        onsets = shares_since_onset(db, view, found.items)
    return view.render(
        "failures",
        found=found,
        state=state if state in TABS else "",
        tabs={name: sum(found.by_state.get(own, 0) for own in members) for name, members in TABS.items()},
        more=min(MOST_LISTED, limit + PAGE_SIZE) if limit < min(found.total, MOST_LISTED) else None,
        is_upgrading=is_upgrading,
        is_recounting=is_recounting,
        onsets=onsets,
        has_model=grouping_model(view.monitor) is not None,
        guards=count_guards(view.monitor, view.scope),
    )


def top_modes(view: View) -> list[tuple[FailureModeRecord, ShareSinceOnset | None]]:
    """Return the period's largest modes that are neither fixed nor ignored, for the Overview."""
    with view.monitor.store.read() as db:
        records = list_modes(db, view.monitor.key, view.scope, states=TABS["active"], limit=TOP).items
        onsets = shares_since_onset(db, view, records)
    return [(record, onsets.get(record.id)) for record in records]


@router.get("/failures/{mode_id}")
@needs("viewer")
def failure_mode(
    view: TheView, mode_id: str, limit: Annotated[int, Query(ge=1, le=MOST_EXAMPLES)] = EXAMPLES
) -> Response:
    """Show one mode: its chart, how far it is from being proved fixed, its examples and what can be done about it."""
    with view.monitor.store.read() as db:
        if not (mode := failure_modes.find(db, mode_id, view.projects)):
            raise HTTPException(404, "There is no failure mode with that id.")
        _move_to_its_stream(db, view, mode)
        assert view.stream
        scope, span = view.scope, failure_counts.spans(db, [mode.pk]).get(mode.pk)
        figures = PeriodFigures(db, view.monitor.key, scope)
        heads = failure_modes.latest_turns(db, mode.pk, scope.since, scope.until, limit + 1, [view.stream.pk])
        is_open = mode.state in TABS["active"]
        others = failure_modes.of_projects(db, Projects.named(mode.project)).values()
        raised = alerts.on_measures(db, view.projects, [f"{kind}:{mode.id}" for kind in failure_modes.ALERT_KINDS])
        record = record_of(db, figures, mode, span, scope)
        context: dict[str, Any] = {
            "alerts": alert_records(db, raised[::-1]),
            "mode": record,
            "onset": shares_since_onset(db, view, [record]).get(mode.id),
            "is_recounting": failure_counts.is_recounting(db, view.stream.pk),
            "chart": mode_chart(db, view, figures, mode, view.start, view.end),
            "concentrations": figures.concentrations(mode.project, mode.pk),
            "proof": fix_proof(ProjectReader(db, mode.project, view.now), mode) if is_open else None,
            "examples": turn_records(db, heads[:limit]),
            "others": sorted((other for other in others if other.pk != mode.pk), key=lambda other: other.title),
        }
    return view.render(
        "failure_mode",
        more=min(MOST_EXAMPLES, limit + 2 * EXAMPLES) if limit < min(len(heads), MOST_EXAMPLES) else None,
        **context,
    )


def _move_to_its_stream(db: Connection, view: View, mode: FailureMode) -> None:
    """Keep the environment that was asked for. Else show the one in which the mode was last seen."""
    if view.scope.project == mode.project and "environment" in view.query:
        return
    own = [stream for stream in view.streams if stream.project == mode.project]
    if not own:
        raise HTTPException(404, "No turn is stored for that failure mode's project.")
    latest = failure_modes.latest_turns(db, mode.pk, -FOREVER, FOREVER, 1)
    view.move_to(mode.project, ((view.stream_with(latest[0].stream) if latest else None) or own[0]).environment)
