"""Alerts: the list, and one alert with what a person on call needs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

from fastapi import APIRouter, HTTPException, Response
from pydantic import BaseModel, Field

from monitor.alerts import actions
from monitor.alerts.coverage import alert_coverage
from monitor.alerts.records import find_alert
from monitor.alerts.silences import silence_subject
from monitor.config.alerts import RATE_KINDS
from monitor.core.clock import HOUR, SECOND, hour_of, iso
from monitor.core.dimensions import DEPLOYED
from monitor.core.projects import Projects
from monitor.failures.figures import PeriodFigures
from monitor.metrics import rollups
from monitor.metrics.totals import Totals
from monitor.metrics.traffic import Columns
from monitor.signals import SIGNALS
from monitor.store import Connection, alerts, failure_modes, outcomes, turns, verdicts
from monitor.store.scope import Scope
from monitor.store.segments import Segment
from monitor.turns.records import turn_records
from monitor.web.access.rules import needs
from monitor.web.dependencies import TheActor, TheMonitor
from monitor.web.pages import measures
from monitor.web.pages.judge_titles import JudgeTitles
from monitor.web.pages.measures import PageMetric, raw_difference
from monitor.web.pages.mode_rates import mode_chart, mode_share
from monitor.web.pages.timeline import Timeline, period_of
from monitor.web.pages.view import TheView, View, page_router

router, commands = page_router(), APIRouter()
SHORTEST_BEFORE = 24 * HOUR
MODE_SHARE = PageMetric("Share of turns with this failure mode", read=lambda _: None)
"""A mode is not in the segments' totals, so its readings come from `mode_rates`."""


@router.get("/alerts")
@needs("viewer")
def alert_list(view: TheView) -> Response:
    def is_listed(alert: dict[str, Any]) -> bool:
        period = period_of(alert)
        here = (alert["project"], alert["environment"]) in ((view.scope.project, view.scope.environment), (None, None))
        return alert["state"] == "firing" or (
            here and period.since < view.scope.until and period.until >= view.scope.since
        )

    listed = sorted(filter(is_listed, view.alerts), key=lambda alert: alert["state"] != "firing")
    coverage = alert_coverage(view.monitor, view.scope)
    return view.render("alerts", listed=listed, coverage=coverage, titles=JudgeTitles(view.monitor))


@router.get("/alerts/{alert_id}")
@needs("viewer")
def one_alert(view: TheView, alert_id: str) -> Response:
    titles = JudgeTitles(view.monitor)
    with view.monitor.store.read() as db:
        if not (alert := find_alert(db, alert_id, view.projects)):
            raise HTTPException(404, "No alert has that id.")
        subject = f"“{titles.title(alert['judge'])}”" if alert["judge"] else alert["signal"] or alert["outcome"]
        covers = silence_subject(alert["kind"], subject)
        if alert["project"] is None:
            return view.render("alert", alert=alert, silence_covers=covers, titles=titles)
        view.move_to(alert["project"], alert["environment"])
        assert view.stream
        period = period_of(alert)
        # A recovery is confirmed some time after it happened. The figures are for the fault, as in the title.
        if (stored := alerts.find(db, alert_id, view.projects)) and stored.resolved_at and stored.kind in RATE_KINDS:
            period = replace(period, until=max(period.since, min(stored.last_seen, stored.resolved_at)) + 1)
        end = max(period.since + 1, min(period.until, view.now))
        length = max(end - period.since, HOUR)
        start = min(
            period.since - 1, max(view.stream.first_time, hour_of(period.since - max(2 * length, SHORTEST_BEFORE)))
        )
        segment = _segment(view, alert["segment"]) or view.stream
        charted = replace(view.scope, since=start, until=max(end, min(view.now, end + length)))
        before = rollups.between(db, view.stream.pk, start, period.since)
        after = rollups.between(db, view.stream.pk, period.since, period.until)
        shown = [before.of(view.stream.pk), after.of(view.stream.pk)]
        measure = _measure_of(db, alert, view.projects, shown)
        if alert["failure_mode"]:
            evidence = _mode_evidence(db, view, alert, charted)
        else:
            evidence = {"chart": Timeline(db, view, segment, charted).chart(measure, [alert])}
        others = [measures.pass_rate(series) for series in verdicts.all_series(db).values()]
        others += [
            *map(measures.signal_rate, SIGNALS),
            *measures.outcome_metrics(shown),
            measures.latency("p95"),
            measures.COST_PER_TURN,
        ]
        examples = turn_records(db, turns.find(db, alert["examples"], view.projects.narrowed_to(alert["project"])))
    named_suspects = [] if alert["failure_mode"] else alert["suspects"]
    suspects = [(next(iter(suspect.items())), _segment(view, suspect)) for suspect in named_suspects]

    def contrast_of_suspect(own: Segment) -> dict[str, Any]:
        """A release that has only just come has no past of its own, so it is held to the traffic before it."""
        assert view.stream
        is_new = own.first_time > (start + period.since) // 2
        return _contrast(measure, own, before, after, view.stream if is_new else own) | {"is_new": is_new}

    return view.render(
        "alert",
        alert=alert,
        silence_covers=covers,
        titles=titles,
        deployed=DEPLOYED,
        measure=measure,
        suspects=[(*named, own and contrast_of_suspect(own)) for named, own in suspects],
        contrasts=[row for other in others if (row := _contrast(other, segment, before, after, segment))["after"]],
        periods={
            "before": {"since": iso(start), "until": alert["since"]},
            "after": {"since": alert["since"], "until": alert["resolved_at"] and iso(period.until + SECOND)},
        },
        examples=examples,
        can_accept=alert["state"] == "firing" and alert["kind"] in actions.ACCEPTABLE,
        **evidence,
    )


def _mode_evidence(db: Connection, view: View, alert: dict[str, Any], charted: Scope) -> dict[str, Any]:
    """Return the chart of the alert's failure mode, its share before and during the alert, and where it is found."""
    if not (mode := failure_modes.find(db, alert["failure_mode"], view.projects)):
        return {}
    period = period_of(alert)
    whole, *sides = (
        PeriodFigures(db, view.monitor.key, scope)
        for scope in (
            charted,
            replace(charted, until=period.since),
            replace(charted, since=period.since, until=min(period.until, charted.until) + 1),
        )
    )
    was, now = (mode_share(db, figures, mode) for figures in sides)
    return {
        "chart": mode_chart(db, view, whole, mode, charted.since, charted.until, [period]),
        "mode_row": {"measure": MODE_SHARE, "before": was, "after": now, "gap": raw_difference(was, now)},
        "charted": charted,
        "concentrations": whole.concentrations(mode.project, mode.pk),
    }


def _segment(view: View, record: Mapping[str, str]) -> Segment | None:
    return next((segment for segment in view.own_segments() if segment.record == record), None)


def _contrast(measure: PageMetric, segment: Segment, before: Totals, after: Totals, held_to: Segment) -> dict[str, Any]:
    was, now = measure.read(before.of(held_to.pk)), measure.read(after.of(segment.pk))
    return {"measure": measure, "before": was, "after": now, "gap": raw_difference(was, now)}


def _measure_of(db: Connection, alert: Mapping[str, Any], projects: Projects, shown: Sequence[Columns]) -> PageMetric:
    if alert["failure_mode"]:
        return MODE_SHARE
    if alert["outcome"] and (stored := alerts.find(db, alert["id"], projects)):
        name = stored.measure.partition("outcome:")[2]
        return (
            measures.session_outcome(name, shown)
            if name in outcomes.OPPOSITES
            else measures.feedback_score(alert["outcome"])
        )
    for series in verdicts.all_series(db).values():
        if (series.judge, series.version) == (alert["judge"], alert["version"]):
            if status := {"judge_errors": "error", "judge_behind": "pending"}.get(alert["kind"]):
                return measures.verdict_count(series, status)
            return replace(measures.pass_rate(series), name=f"Pass rate of “{series.title}”")
    if alert["signal"]:
        return measures.signal_rate(alert["signal"])
    return {"latency": measures.latency("p50"), "cost": measures.COST_PER_TURN}.get(alert["kind"], measures.VOLUME)


class Handling(BaseModel):
    note: str | None = Field(None, max_length=2000)
    hours: float = Field(0, ge=0, le=24 * 365)


@commands.post("/alerts/{alert_id}/{action}")
@needs("reviewer")
def handle_alert(
    monitor: TheMonitor,
    actor: TheActor,
    alert_id: str,
    action: Literal["acknowledge", "silence", "accept"],
    given: Handling,
) -> dict[str, str]:
    if action == "silence":
        actions.silence(monitor, actor, alert_id, given.hours, given.note)
        return {"message": "Silenced." if given.hours else "The silence has ended."}
    if action == "accept":
        actions.accept(monitor, actor, alert_id, given.note)
        return {"message": "The new level now counts as normal."}
    actions.acknowledge(monitor, actor, alert_id, given.note)
    return {"message": "Acknowledged."}
