"""Keeps an upgrade from paging anybody because traces are read more thoroughly after it."""

from monitor.store import Store, state, verdicts
from monitor.store.baseline_restarts import restart_baselines

# Set by the migration, in a store that already had turns.
MARK = "read_by_earlier_release_until"
CHANGE = "Turnwatch upgrade: traces are read more thoroughly"
# Their versions stay the same, but they see tool failures, cut-offs and missing answers that were hidden before.
CHECKS = ("answered", "not_cut_off", "no_step_failed", "no_tool_error", "max_cost")
SIGNALS = ("error", "abandonment")
# Cached tokens, and tokens in another convention, were left out of the cost.
AMOUNTS = ("cost",)


def restart_baselines_once(store: Store, now: int) -> None:
    """Record the upgrade as a change, and relearn the affected baselines, before the first new turn is counted."""
    with store.read() as db:
        if state.get(db, MARK) is None:
            return
    with store.write() as db:
        if (until := state.get(db, MARK)) is not None:
            # The configuration may have given a check another name.
            judges = {s.judge for s in verdicts.all_series(db).values() if s.definition.get("check") in CHECKS}
            restart_baselines(db, CHANGE, min(int(until) + 1, now), judges=judges, signals=SIGNALS, amounts=AMOUNTS)
            state.put(db, MARK, None)
