"""Judges: what each asks, how much it sees, and how well it agrees with people."""

from typing import Any

from fastapi import HTTPException, Response

from monitor.evaluation.registry import register_judges
from monitor.metrics.corrected_rates import Corrector
from monitor.metrics.rates import figures_of, values_of
from monitor.review.calibration import calibration
from monitor.review.length_bias import describe_length_bias
from monitor.store import Connection, turns, verdicts
from monitor.store.verdicts import Series
from monitor.turns.records import turn_records
from monitor.web.access.rules import needs
from monitor.web.pages import measures, status
from monitor.web.pages.timeline import Timeline
from monitor.web.pages.view import TheView, View, page_router

router = page_router()
MOST_DISAGREEMENTS = 50


@router.get("/judges")
@needs("viewer")
def judge_list(view: TheView) -> Response:
    """List the configured judges, and the retired ones that have verdicts in the period."""
    if not view.stream:
        return status.welcome(view)
    current = current_series(view)
    with view.monitor.store.read() as db:
        timeline = Timeline(db, view, view.stream)
        rows = [_summary(db, view, timeline, series, current) for series in verdicts.all_series(db).values()]
    shown = (row for row in rows if row["is_current"] or row["seen"])
    return view.render("judges", rows=sorted(shown, key=lambda row: (not row["is_current"], not row["series"].sampled)))


@router.get("/judges/{name}")
@needs("viewer")
def one_judge(view: TheView, name: str, version: str | None = None) -> Response:
    """Show one version of a judge: its rates over time, its definition, and its agreement with people."""
    if not view.stream:
        return status.welcome(view)
    current = current_series(view)
    with view.monitor.store.read() as db:
        versions = [series for series in verdicts.all_series(db).values() if series.judge == name]
        if not (matching := [series for series in versions if version in (None, series.version)]):
            raise HTTPException(404, "No judge has that name and version.")
        series = max(matching, key=lambda series: (series in current, series.pk))
        timeline = Timeline(db, view, view.stream)
        summary = _summary(db, view, timeline, series, current, brief=False)
        correction = Corrector(db, view.stream.pk, view.scope, timeline.hours).of(
            series, view.stream.pk, timeline.columns
        )
        disputes = summary["calibration"]["disagreements"][-MOST_DISAGREEMENTS:][::-1]
        heads = turns.find(
            db, [dispute["turn_id"] for dispute in disputes], view.projects.narrowed_to(view.stream.project)
        )
        records = {turn["id"]: turn for turn in turn_records(db, heads)}
    return view.render(
        "judge",
        **summary,
        versions=versions,
        correction=correction,
        chart=timeline.chart(measures.pass_rate(series), view.alerts_about(name)),
        score_chart=None if summary["figures"]["mean"] is None else timeline.chart(summary["score"], []),
        length_bias=(bias := summary["calibration"]["length_bias"]) and describe_length_bias(bias),
        disputes=[(dispute, records[dispute["turn_id"]]) for dispute in disputes],
    )


def current_series(view: View) -> list[Series]:
    """Return the judges as they are configured now. Call it outside a transaction."""
    registry = register_judges(view.monitor)
    with view.monitor.store.read() as db:
        known = verdicts.all_series(db)
    return [known[pk] for pk in (*registry.model_judges, *registry.checks)]


def _summary(
    db: Connection, view: View, timeline: Timeline, series: Series, current: list[Series], *, brief: bool = True
) -> dict[str, Any]:
    figures = figures_of(timeline.columns, series.pk) | values_of(timeline.columns, series)
    return {
        "series": series,
        "is_current": series in current,
        "figures": figures,
        "seen": sum(figures[name] for name in ("n", "errors", "skipped", "pending")),
        "coverage": figures["n"] / timeline.columns["turns"] if timeline.columns else None,
        "calibration": calibration(db, series, view.scope, view.now, brief=brief),
        "score": measures.mean_score(series),
    }
