"""The report: each judge's pass rate, overall or by segment."""

from collections.abc import Mapping
from math import isfinite
from typing import Any

from judges.rates import mean_of, rate_of
from monitor.metrics import rollups
from monitor.metrics.corrected_rates import Corrector
from monitor.metrics.tally import choice_sums_of, score_sums_of, sums_of
from monitor.metrics.totals import add_up
from monitor.store import Connection, verdicts
from monitor.store.scope import Scope, shown_segments
from monitor.store.verdicts import Series


def report(db: Connection, scope: Scope, by: str | None = None) -> list[dict[str, Any]]:
    """Return a row for each judge's version in each stream, or in each segment of the dimension `by`."""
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
                    rows.append({**about, "segment": segment.record, **figures, **values_of(columns, series)})
    return rows


def figures_of(columns: Mapping[str, float], series: int) -> dict[str, Any]:
    """Return one judge's counts, rate and interval, from one segment's totals."""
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


def values_of(columns: Mapping[str, float], series: Series) -> dict[str, Any]:
    """Return one judge's weighted mean score and the shares of its choices, with intervals, or None for each."""
    is_share = series.definition.get("scope") == "document"
    scale = series.definition.get("scale") or ((0, 1) if is_share else None)
    mean = mean_of(score_sums_of(columns, series.pk), scale)
    by_choice = choice_sums_of(columns, series.pk, series.definition.get("choices") or ())
    shares = {choice: rate for choice, sums in by_choice.items() if (rate := rate_of(sums))}
    return {
        "mean": mean and round(mean.value, 6),
        "mean_low": round(mean.low, 6) if mean and isfinite(mean.low) else None,
        "mean_high": round(mean.high, 6) if mean and isfinite(mean.high) else None,
        "shares": {choice: round(rate.value, 6) for choice, rate in shares.items()} or None,
        "share_intervals": {choice: [round(r.low, 6), round(r.high, 6)] for choice, r in shares.items()} or None,
    }
