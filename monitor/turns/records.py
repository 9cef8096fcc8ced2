"""Turns as they are read back: with their feedback, series_history, signals and verdicts."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from monitor.store import Connection, failure_modes, feedback, series_history, signals, turns, verdicts
from monitor.store.turns import TurnSummary
from monitor.store.verdicts import Series, StoredVerdict


def turn_records(db: Connection, heads: Sequence[TurnSummary]) -> list[dict[str, Any]]:
    """Return the turns as the API gives them. `pending` names the judges that a turn still waits for."""
    pks = [head.pk for head in heads]
    loaded, flags, judged = turns.load(db, pks), signals.of_turns(db, pks), verdicts.of_turns(db, pks)
    given, series = feedback.about(db, [(head.project, "turn", head.id) for head in heads]), verdicts.all_series(db)
    modes, later = failure_modes.of_turns(db, pks), series_history.successors(db, series)
    superseded = {pk: series_history.superseded(judged[pk], later) for pk in pks}
    return [
        loaded[head.pk].turn.model_dump(mode="json")
        | {
            "feedback": [item.model_dump() for item in given[head.project, "turn", head.id]],
            "expired": head.expired,
            "signals": list(flags[head.pk]),
            "evidence": flags[head.pk],
            "failure_modes": [mode.id for mode in modes[head.pk]],
            "verdicts": [
                _verdict_record(head, series[verdict.series], verdict)
                | {"retired": bool(later[verdict.series]), "superseded": verdict.series in superseded[head.pk]}
                for verdict in judged[head.pk]
                if verdict.status != "pending"
            ],
            "pending": [series[verdict.series].judge for verdict in judged[head.pk] if verdict.status == "pending"],
        }
        for head in heads
    ]


def _verdict_record(head: TurnSummary, series: Series, verdict: StoredVerdict) -> dict[str, Any]:
    return {
        "judge": series.judge,
        "version": series.version,
        "status": verdict.status,
        "reason": verdict.reason,
        "probability": verdict.probability_on(head) if series.sampled else 1.0,
        "value": verdict.value,
        "steps": [asdict(step) for step in verdict.steps],
        "scope": series.definition.get("scope", "turn"),
        "title": series.title,
        "failure_phrase": series.failure_phrase,
    }
