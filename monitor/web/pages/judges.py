"""Judges: what each asks, how much it sees, and how well it agrees with people."""

from collections.abc import Callable
from typing import Any

from fastapi import HTTPException, Response

from monitor.alerts.records import list_alerts
from monitor.core.projects import Projects
from monitor.evaluation.registry import register_judges
from monitor.metrics.corrected_rates import Corrector
from monitor.metrics.rates import figures_of, values_of
from monitor.review.calibration import calibration, examples_among, pairs_of
from monitor.review.judge_records import list_judges, list_revisions, title_of
from monitor.review.length_bias import describe_length_bias
from monitor.store import Connection, saved_judges, series_history, turns, verdicts
from monitor.store.saved_judges import JudgeDraft
from monitor.store.verdicts import Series
from monitor.turns.records import turn_records
from monitor.web.access.rules import needs
from monitor.web.pages import judge_editor, measures, status
from monitor.web.pages.judge_actions import commands
from monitor.web.pages.judge_titles import JudgeTitles
from monitor.web.pages.timeline import Timeline
from monitor.web.pages.view import TheView, View, page_router

router = page_router()
router.include_router(judge_editor.router)
router.include_router(commands, prefix="/actions")
MOST_DISAGREEMENTS, MOST_DRAFTS, MOST_CAUSES = 50, 10, 5


@router.get("/judges")
@needs("viewer")
def judge_list(view: TheView) -> Response:
    """List the project's judges, the retired ones that have verdicts in the period, and an admin's drafts."""
    if not view.stream:
        return status.welcome(view)
    current, projects = current_series(view), view.projects.narrowed_to(view.scope.project)
    saved = {x.name: x for x in list_judges(view.monitor, projects) if x.source == "dashboard"}
    with view.monitor.store.read() as db:
        timeline, known = Timeline(db, view, view.stream), verdicts.series_in(db, projects).values()
        rows = [_summary(db, view, timeline, series, current) for series in known]
        latest = {x.judge: x for x in sorted(known, key=_recency(db, current)) if x.judge in saved}
        dates, drafts = series_history.first_used(db), _drafts(db, view, None)
    for row in rows:
        row["saved"] = saved[name] if latest.get(name := row["series"].judge) == row["series"] else None
    shown = [row for row in rows if row["is_current"] or row["seen"] or row["saved"]]
    shown.sort(key=lambda row: (not row["is_current"], not row["saved"], not row["series"].sampled))
    return view.render("judges", rows=shown, dates=dates, drafts=drafts, has_model=bool(view.monitor.config.models))


@router.get("/judges/{name}")
@needs("viewer")
def one_judge(view: TheView, name: str, version: str | None = None) -> Response:
    """Show one version of a judge: its rates over time, its definition, and its agreement with people."""
    if not view.stream:
        return status.welcome(view)
    register_judges(view.monitor)
    with view.monitor.store.read() as db:
        versions = [series for series in verdicts.series_in(db, view.projects).values() if series.judge == name]
    if not (matching := [series for series in versions if version in (None, series.version)]):
        raise HTTPException(404, "No judge has that name and version.")
    _move_to_its_project(view, matching)
    current = current_series(view)
    record = next((x for x in list_judges(view.monitor, view.projects) if x.name == name), None)
    with view.monitor.store.read() as db:
        # `view.alerts` leaves out an alert that is part of another's incident.
        of_period = list_alerts(db, view.scope, with_modes=False)
        series, dates = max(matching, key=_recency(db, current)), series_history.first_used(db)
        drafts = _drafts(db, view, name)
        pairs = [pair for pair in pairs_of(db, series, view.scope) if not pair.is_stand_in and not pair.head.expired]
        examples = examples_among(db, pairs, series.definition)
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
    alerts = {alert["id"]: alert for alert in (*view.alerts_about(name), *of_period) if alert["judge"] == name}
    return view.render(
        "judge",
        **summary,
        versions=[other for other in versions if other.pk in dates or other in (series, *current)],
        dates=dates,
        firing=[alert for alert in alerts.values() if alert["state"] == "firing"],
        titles=JudgeTitles(view.monitor),
        unseen=sum(x.head.pk not in examples and (not x.verdict or x.verdict.status == "error") for x in pairs),
        record=record,
        may_change=bool(record) and view.may("admin", all_projects=not (record and record.project)),
        is_own_python=any(x.name == name and ":" in (x.check or "") for x in view.monitor.config.judges or ()),
        revisions=list_revisions(view.monitor, view.projects, name) if record and record.revision else [],
        drafts=drafts,
        correction=correction,
        chart=timeline.chart(measures.pass_rate(series), view.alerts_about(name)),
        score_chart=None if summary["figures"]["mean"] is None else timeline.chart(summary["score"], []),
        length_bias=(bias := summary["calibration"]["length_bias"]) and describe_length_bias(bias),
        disputes=[(dispute, records[dispute["turn_id"]]) for dispute in disputes],
    )


def current_series(view: View) -> list[Series]:
    """Return the judges that run now in the project on show. Call it outside a transaction."""
    registry = register_judges(view.monitor)
    with view.monitor.store.read() as db:
        known = verdicts.series_in(db, view.projects.narrowed_to(view.scope.project))
    return [known[pk] for pk in (*registry.model_judges, *registry.checks) if pk in known]


def _move_to_its_project(view: View, versions: list[Series]) -> None:
    """Show a project that the judge applies in, if the one on show is not among them."""
    own = [stream for stream in view.streams if any(x.applies_in(Projects.named(stream.project)) for x in versions)]
    if own and all(stream.project != view.scope.project for stream in own):
        view.move_to(own[0].project, own[0].environment)


def _recency(db: Connection, current: list[Series]) -> Callable[[Series], tuple[bool, bool, int]]:
    """Return a sort key that puts last the version of a judge that runs, or else the one that ran last."""
    last_used = series_history.first_used(db).keys() - series_history.replaced(db)
    return lambda series: (series in current, series.pk in last_used, series.pk)


def _drafts(db: Connection, view: View, name: str | None) -> list[tuple[JudgeDraft, str]]:
    """Return the unsaved drafts that the reader may change, each with its title."""
    found = saved_judges.unsaved_drafts(db, view.caller.projects("admin"), view.scope.project, name, MOST_DRAFTS)
    return [(draft, title_of(draft)) for draft in found]


def _summary(
    db: Connection, view: View, timeline: Timeline, series: Series, current: list[Series], *, brief: bool = True
) -> dict[str, Any]:
    figures = figures_of(timeline.columns, series.pk) | values_of(timeline.columns, series)
    scope, causes = view.scope, []
    if figures["errors"] and view.stream:
        causes = series_history.error_causes(db, series.pk, view.stream.pk, scope.since, scope.until, MOST_CAUSES)
    return {
        "error_causes": causes,
        "series": series,
        "is_current": series in current,
        "figures": figures,
        "seen": sum(figures[name] for name in ("n", "errors", "skipped", "pending")),
        "coverage": figures["n"] / timeline.columns["turns"] if timeline.columns else None,
        "calibration": calibration(db, series, view.scope, view.now, brief=brief),
        "score": measures.mean_score(series),
    }
