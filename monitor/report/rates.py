"""The report: each judge's pass rate, overall or by segment."""

from collections.abc import Mapping
from typing import Any

from judges.rates import rate_of
from monitor.config.section import suggest
from monitor.errors import InputError
from monitor.report import rollups
from monitor.report.scope import Scope
from monitor.report.tally import sums_of
from monitor.store import Connection, segments, verdicts


def report(db: Connection, scope: Scope, by: str | None = None) -> list[dict[str, Any]]:
    if by and by not in segments.DIMENSIONS:
        raise InputError(f"by: unknown dimension '{by}'. {suggest(by, list(segments.DIMENSIONS))}")
    known = sorted(filter(scope.covers, segments.read(db).values()), key=lambda s: (s.project, s.environment, s.value))
    all_series = sorted(verdicts.all_series(db).values(), key=lambda series: (series.judge, series.pk))
    rows = []
    for stream in (segment for segment in known if not segment.dimension):
        totals = rollups.between(db, stream.pk, scope.since, scope.until)
        shown = [(s, totals.of(s.pk)) for s in known if s.dimension == (by or "") and s.pk in totals.segments]
        for series in all_series:
            about = {"judge": series.judge, "version": series.version}
            about |= {"project": stream.project, "environment": stream.environment}
            for segment, columns in shown:
                figures = figures_of(columns, series.pk)
                if any(figures[name] for name in ("n", "errors", "skipped", "pending")):
                    rows.append({**about, "segment": segment.record, **figures, "corrected": None})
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
