"""The Compare page: two releases, prompts, models or other segments, side by side and like for like."""

from collections.abc import Sequence
from typing import Any

from fastapi import Response

from monitor.core.dimensions import DEPLOYED
from monitor.metrics import rollups, traffic
from monitor.metrics.comparison import Comparison, compare_segments
from monitor.metrics.phrases import compare_phrases
from monitor.metrics.standardisation import RateDifference
from monitor.metrics.traffic import Columns
from monitor.signals import SIGNALS
from monitor.store import verdicts
from monitor.web.access.rules import needs
from monitor.web.pages import measures, status
from monitor.web.pages.measures import PageMetric
from monitor.web.pages.view import TheView, page_router

router = page_router()


@router.get("/compare")
@needs("viewer")
def compare(view: TheView, by: str | None = None, a: str | None = None, b: str | None = None) -> Response:
    """Show `b` against `a`. By default `b` is the newest release, and `a` the one that came before it."""
    if not view.stream:
        return status.welcome(view)
    config = view.monitor.config.segments
    config.check_dimension("by", by)
    with view.monitor.store.read() as db:
        totals = rollups.between(db, view.stream.pk, view.scope.since, view.scope.until)
        present = sorted((s for s in view.own_segments() if s.pk in totals.segments), key=lambda s: s.first_time)
        names = [segment.dimension for segment in present]
        dimensions = [name for name in dict.fromkeys([*DEPLOYED, *sorted(names)]) if names.count(name) > 1]
        by = by or next(iter(dimensions), None)
        values = {segment.value: segment for segment in present if segment.dimension == by}
        if by is None or len(values) < 2:
            return view.render("compare", dimensions=dimensions, by=by)
        b = b or [value for value in values if value != a][-1]
        a = a or _predecessor(list(values), b)
        pair = [values[value] for value in dict.fromkeys((a, b)) if value in values]
        found = compare_segments(db, view.scope, view.stream, pair, totals, config.dimensions) if pair[1:] else []
        phrases, all_series = compare_phrases(db, view.scope, by, a, b), verdicts.all_series(db).values()
    sides = [totals.of(values[value].pk) if value in values else {} for value in (a, b)]
    scores = sorted({name for side in sides for name in traffic.feedback_of(side)["scores"]})
    sections = {
        "Pass rates": [measures.pass_rate(series) for series in all_series],
        "Signals": [measures.signal_rate(name) for name in SIGNALS],
        "Outcomes": [*measures.outcome_metrics(sides), *map(measures.feedback_score, scores)],
        "Traffic": [measures.VOLUME, measures.latency("p50"), measures.latency("p95"), measures.COST_PER_TURN],
    }
    groups = {
        title: [row for measure in section if (row := _row(measure, sides, found))["before"] or row["after"]]
        for title, section in sections.items()
    }
    shown = {"values": list(values)[::-1], "groups": groups, "phrases": phrases, "basis": next(iter(found), None)}
    return view.render("compare", dimensions=dimensions, by=by, a=a, b=b, **shown)


def _predecessor(oldest_first: list[str], value: str) -> str:
    """Return the value that came just before this one, or else the newest other."""
    earlier = oldest_first[: oldest_first.index(value)] if value in oldest_first else []
    return (earlier or [other for other in oldest_first if other != value])[-1]


def _row(measure: PageMetric, sides: Sequence[Columns], found: Sequence[Comparison]) -> dict[str, Any]:
    keys = {name: measure.behind.get(name) for name in ("judge", "version", "signal", "outcome")}
    own = next((c for c in found if measure.sums and c.model_dump(include=set(keys)) == keys), None)
    gap = None
    if own and own.difference is not None and own.low is not None and own.high is not None:
        gap = RateDifference(own.difference, own.low, own.high)
    before, after = map(measure.read, sides)
    return {"measure": measure, "before": before, "after": after, "gap": gap, "comparison": own}
