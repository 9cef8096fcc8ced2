"""Evaluates turns as they are built: runs the code checks, and queues the turns for sampling and export."""

from collections.abc import Sequence

from judges import Turn, Verdict
from monitor.evaluation.registry import register_judges
from monitor.evaluation.score_export import enqueue_scores
from monitor.runtime.context import Monitor
from monitor.store import Connection, queues
from monitor.store.turns import TurnSummary


class NewTurnEvaluator:
    """Implements `turns.build.Evaluator` with the configured judges. Create it outside a transaction."""

    def __init__(self, monitor: Monitor) -> None:
        self._monitor, self._registry = monitor, register_judges(monitor)

    def check(self, turn: Turn) -> dict[int, Verdict]:
        return self._registry.check(turn)

    def enqueue(self, db: Connection, stored: Sequence[TurnSummary], replaced: dict[int, TurnSummary]) -> None:
        enqueue_scores(self._monitor, db, stored, self._registry.checks)
        if self._registry.model_judges:
            # A revised turn from before any model was configured must not enter the sample alone.
            sampled = (turn for turn in stored if turn.pk not in replaced or replaced[turn.pk].probability is not None)
            queues.resample(db, sampled, self._monitor.now())
