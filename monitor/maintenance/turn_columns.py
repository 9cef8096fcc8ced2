"""Flattens turns into the columns of an exported table."""

from collections.abc import Iterable
from typing import Any

from exporters.tables import ColumnType
from monitor.signals import SIGNALS
from monitor.store.verdicts import Series

TURN_COLUMNS: dict[str, ColumnType] = {
    "id": "text",
    "time": "time",
    **dict.fromkeys(("project", "environment", "session_id", "user_id", "input", "output", "error"), "text"),
    **dict.fromkeys(("release", "prompt", "model", "language", "topic"), "text"),
    **dict.fromkeys(("input_tokens", "output_tokens"), "integer"),
    **dict.fromkeys(("cost_usd", "latency_ms"), "number"),
    "expired": "boolean",
    **dict.fromkeys(("tags", "metadata", "tool_calls", "documents", "feedback", "failure_modes"), "json"),
    **{f"signal.{name}": "boolean" for name in SIGNALS},
}
VERDICT_FIELDS = {"verdict": "status", "reason": "reason", "version": "version", "probability": "probability"}


def columns_for(all_series: Iterable[Series]) -> dict[str, ColumnType]:
    """Return the columns of a turn, followed by those of each judge, such as `verdict.grounded`."""
    columns = dict(TURN_COLUMNS)
    for series in sorted(all_series, key=lambda series: series.judge):
        for name in VERDICT_FIELDS:
            columns[f"{name}.{series.judge}"] = "number" if name == "probability" else "text"
        columns |= {f"score.{series.judge}": "number", f"choice.{series.judge}": "text"}
    return columns


def flat_row(turn: dict[str, Any]) -> dict[str, Any]:
    """Return a turn's record as a row. Where several versions of a judge saw the turn, the one used last counts."""
    row = turn | {f"signal.{name}": name in turn["signals"] for name in SIGNALS}
    row |= {f"verdict.{judge}": "pending" for judge in turn["pending"]}
    for verdict in sorted(turn["verdicts"], key=lambda verdict: (not verdict["superseded"], not verdict["retired"])):
        judge, value = verdict["judge"], verdict["value"]
        row |= {f"{name}.{judge}": verdict[field] for name, field in VERDICT_FIELDS.items()}
        row[f"score.{judge}"], row[f"choice.{judge}"] = (None, value) if isinstance(value, str) else (value, None)
    return row
