"""Turns as they are read back: with their feedback, signals and verdicts."""

from collections.abc import Sequence
from typing import Any

from monitor.store import Connection, feedback, signals, turns, verdicts
from monitor.store.turns import TurnSummary


def turn_records(db: Connection, heads: Sequence[TurnSummary]) -> list[dict[str, Any]]:
    pks = [head.pk for head in heads]
    loaded, flags, judged = turns.load(db, pks), signals.of_turns(db, pks), verdicts.of_turns(db, pks)
    given, series = feedback.about(db, [(head.project, "turn", head.id) for head in heads]), verdicts.all_series(db)
    return [
        loaded[head.pk].turn.model_dump(mode="json")
        | {
            "feedback": [item.model_dump() for item in given[head.project, "turn", head.id]],
            "expired": head.expired,
            "signals": list(flags[head.pk]),
            "evidence": flags[head.pk],
            "verdicts": [
                {
                    "judge": series[verdict.series].judge,
                    "version": series[verdict.series].version,
                    "status": verdict.status,
                    "reason": verdict.reason,
                    "probability": head.probability if series[verdict.series].sampled else 1.0,
                }
                for verdict in judged[head.pk]
                if verdict.status != "pending"
            ],
        }
        for head in heads
    ]
