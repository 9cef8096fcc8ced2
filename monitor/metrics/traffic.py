"""Signal rates, feedback, outcomes, latency and cost, each from one segment's totals."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping
from itertools import accumulate
from typing import Any

from judges.rates import Rate, rate_of, wilson
from monitor.metrics import rollups
from monitor.metrics.tally import bin_value, signal_sums_of
from monitor.signals import SIGNALS
from monitor.store import Connection, outcomes
from monitor.store.scope import Scope, shown_segments

Columns = Mapping[str, float]


def traffic_report(db: Connection, scope: Scope, by: str | None = None) -> list[dict[str, Any]]:
    """Return a row of traffic figures for each stream in scope, or for each of its segments along `by`."""
    rows = []
    for stream, shown in shown_segments(db, scope, by):
        totals = rollups.between(db, stream.pk, scope.since, scope.until)
        place = {"project": stream.project, "environment": stream.environment}
        rows += [place | {"segment": s.record} | traffic_of(own) for s in shown if (own := totals.of(s.pk))]
    return rows


def traffic_of(columns: Columns) -> dict[str, Any]:
    """Return all the traffic figures of one segment."""
    return {
        "turns": round(columns.get("turns", 0)),
        "sessions": round(columns.get("sessions", 0)),
        "signals": signal_rates(columns),
        "feedback": feedback_of(columns),
        "outcomes": outcomes_of(columns),
        "latency_ms": latency_of(columns),
        "cost": cost_of(columns),
    }


def signal_rates(columns: Columns) -> dict[str, dict[str, Any]]:
    """Return, for each signal, the share of turns that have it."""
    sums = {name: signal_sums_of(columns, name) for name in SIGNALS}
    return {name: _record(own.wy, own.n, rate_of(own)) for name, own in sums.items()}


def feedback_of(columns: Columns) -> dict[str, Any]:
    """The share of thumbs that point up, the share of turns that were copied, and the mean of each numeric score."""
    up, down = columns.get(f"outcome:{outcomes.THUMBS_UP}", 0), columns.get("signal:thumbs_down", 0)
    copied = columns.get(f"outcome:{outcomes.COPIED}", 0)
    scores = [name.removesuffix(":n") for name in columns if name.startswith(outcomes.SCORE) and name.endswith(":n")]
    return {
        "thumbs_up": _share(up, up + down) if up + down else None,
        "copied": _share(copied, columns["turns"]) if copied else None,
        "scores": {
            name.removeprefix(outcomes.SCORE): {
                "n": round(columns[f"{name}:n"]),
                "mean": round(columns.get(f"{name}:sum", 0) / columns[f"{name}:n"], 6),
            }
            for name in scores
        },
    }


def outcomes_of(columns: Columns) -> dict[str, Any]:
    """Return the shares of sessions that were resolved and converted, and the time to resolve.

    Each share is of all sessions, and its `among_reported` leaves out those of which the application said nothing.
    It is None where the application never said, so that silence does not read as 0%.
    """

    def share(name: str) -> dict[str, Any] | None:
        yes, no = (columns.get(f"outcome:{own}", 0) for own in (name, outcomes.OPPOSITES[name]))
        if not yes + no:
            return None
        sessions = max(yes + no, columns.get("sessions", 0))
        return _share(yes, sessions) | {
            "unreported": round(sessions - yes - no),
            "among_reported": _share(yes, yes + no),
        }

    return {
        "resolved": share(outcomes.RESOLVED),
        "resolution_seconds": _percentiles(columns, "resolution"),
        "converted": share(outcomes.CONVERTED),
    }


def reports_no(name: str, totals: Iterable[Columns]) -> bool:
    """Return whether the application said "no" to an outcome anywhere in these totals.

    If it did, a session without a report is unknown. If it only ever says "yes", that is all there is to count.
    """
    return name in outcomes.OPPOSITES and any(own.get(f"outcome:{outcomes.OPPOSITES[name]}") for own in totals)


def latency_of(columns: Columns) -> dict[str, float] | None:
    """Return `{n, p50, p90, p95, p99}` in milliseconds, each within 5%."""
    return _percentiles(columns, "latency")


def cost_of(columns: Columns) -> dict[str, Any]:
    """Return cost and tokens. `n` counts the turns whose cost is known."""
    known, usd = round(columns.get("costed", 0)), columns.get("cost_usd", 0)
    return {
        "n": known,
        "usd": round(usd, 9) if known else None,
        "usd_per_turn": round(usd / known, 9) if known else None,
        "input_tokens": round(columns.get("input_tokens", 0)),
        "output_tokens": round(columns.get("output_tokens", 0)),
    }


def _percentiles(columns: Columns, histogram: str) -> dict[str, float] | None:
    prefix = f"{histogram}:"
    bins = sorted((int(name.removeprefix(prefix)), n) for name, n in columns.items() if name.startswith(prefix))
    if not bins:
        return None
    below = list(accumulate(n for _, n in bins))
    ranks = {rank: bins[bisect_left(below, below[-1] * rank / 100)][0] for rank in (50, 90, 95, 99)}
    return {"n": round(below[-1])} | {f"p{rank}": bin_value(columns, histogram, at) for rank, at in ranks.items()}


def _share(count: float, n: float) -> dict[str, Any]:
    return _record(count, n, wilson(count / n, n))


def _record(count: float, n: float, rate: Rate | None) -> dict[str, Any]:
    return {
        "count": round(count),
        "n": round(n),
        "rate": rate and round(rate.value, 6),
        "low": rate and round(rate.low, 6),
        "high": rate and round(rate.high, 6),
    }
