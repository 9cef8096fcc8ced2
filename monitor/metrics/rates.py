"""The report: each judge's pass rate, overall or by segment."""

from collections.abc import Mapping
from typing import Any

from judges.rates import rate_of
from monitor.metrics import rollups
from monitor.metrics.corrected_rates import Corrector
from monitor.metrics.tally import sums_of
from monitor.metrics.totals import add_up
from monitor.store import Connection, verdicts
from monitor.store.scope import Scope, shown_segments


def report(db: Connection, scope: Scope, by: str | None = None) -> list[dict[str, Any]]:
    all_series = sorted(verdicts.all_series(db).values(), key=lambda series: (series.judge, series.pk))
    rows = []
    for stream, segments in shown_segments(db, scope, by):
        wanted = [segment.pk for segment in segments]
        hours = [(hour, own.only(wanted)) for hour, own in rollups.hourly(db, stream.pk, scope.since, scope.until)]
        totals, corrector = add_up(own for _, own in hours), Corrector(db, stream.pk, scope, hours)
        shown = [(segment, totals.of(segment.pk)) for segment in segments]
        for series in all_series:
            about = {"judge": series.judge, "version": series.version}
            about |= {"project": stream.project, "environment": stream.environment}
            for segment, columns in shown:
                figures = figures_of(columns, series.pk)
                if any(figures[name] for name in ("n", "errors", "skipped", "pending")):
                    correction = corrector.of(series, segment.pk, columns)
                    figures |= {"corrected": correction.record, "why_uncorrected": correction.why_not}
                    rows.append({**about, "segment": segment.record, **figures})
    return rows


def figures_of(columns: Mapping[str, float], series: int) -> dict[str, Any]:
    """One judge's counts, rate and interval, from one segment's totals."""
    sums = sums_of(columns, series)
    rate = rate_of(sums)
    return {
        "n": round(sums.n),
        "errors": round(columns.get(f"judge:{series}:error", 0)),
        "skipped": round(columns.get(f"judge:{series}:skipped", 0)),
        "pending": round(columns.get(f"judge:{series}:pending", 0)),
        "pass_rate": rate and round(rate.value, 6),
        "low": rate and round(rate.low, 6),
        "high": rate and round(rate.high, 6),
    }
