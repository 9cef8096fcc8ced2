"""Two releases, prompts, models or other segments, side by side."""

from fastapi import Response

from monitor.core.dimensions import DEPLOYED
from monitor.metrics import rollups
from monitor.signals import SIGNALS
from monitor.store import verdicts
from monitor.web.access.rules import needs
from monitor.web.pages import measures, status
from monitor.web.pages.measures import gap_between
from monitor.web.pages.view import TheView, page_router

router = page_router()


@router.get("/compare")
@needs("viewer")
def compare(view: TheView, by: str | None = None, a: str | None = None, b: str | None = None) -> Response:
    """Unless told otherwise, the newest release against the one before."""
    if not view.stream:
        return status.welcome(view)
    with view.monitor.store.read() as db:
        totals = rollups.between(db, view.stream.pk, view.scope.since, view.scope.until)
        judges = [measures.pass_rate(series) for series in verdicts.all_series(db).values()]
    present = sorted((s for s in view.own_segments() if s.pk in totals.segments), key=lambda s: s.first_time)
    names = [segment.dimension for segment in present]
    dimensions = [name for name in dict.fromkeys([*DEPLOYED, *sorted(names)]) if names.count(name) > 1]
    by = by or next(iter(dimensions), None)
    values = {segment.value: segment for segment in present if segment.dimension == by}
    if len(values) < 2:
        return view.render("compare", dimensions=dimensions, by=by)
    b = b or [value for value in values if value != a][-1]
    a = a or [value for value in values if value != b][-1]
    first, second = (totals.of(values[value].pk) if value in values else {} for value in (a, b))
    sections = {
        "Pass rates": judges,
        "Signals": [measures.signal_rate(name) for name in SIGNALS],
        "Outcomes": measures.OUTCOMES,
        "Traffic": [measures.VOLUME, measures.latency("p50"), measures.latency("p95"), measures.COST_PER_TURN],
    }
    groups = {
        title: [
            {"measure": measure, "before": was, "after": now, "gap": gap_between(was, now)}
            for measure, was, now in ((measure, measure.read(first), measure.read(second)) for measure in section)
            if was or now
        ]
        for title, section in sections.items()
    }
    return view.render("compare", dimensions=dimensions, by=by, values=list(values)[::-1], a=a, b=b, groups=groups)
