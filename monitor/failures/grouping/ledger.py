"""Counts each project's failures and grouping calls, so that there is at most one call for every ten failures."""

from dataclasses import asdict, dataclass

from monitor.store import Connection, state

FAILURES_PER_CALL = 10


@dataclass(slots=True)
class CallLedger:
    """One project's running totals."""

    failures: int = 0
    """The failing turns that were ever queued for the model."""
    calls: int = 0
    """The calls that may have been billed. They are numbered from 1."""
    last_naming_call: int = 0
    """The latest call that made a mode. One-offs that were last read before it may belong to that mode."""
    new_one_offs: int = 0
    """How many failures became one-offs since the one-offs were last read together."""
    batch_share: float = 1
    """How much of a full batch is sent. It halves after a bad reply, as the model may read or write too little."""

    @property
    def allows_a_call(self) -> bool:
        """Whether enough failures have come to pay for another call."""
        return (self.calls + 1) * FAILURES_PER_CALL <= self.failures


def read_ledger(db: Connection, project: str) -> CallLedger:
    """Return a project's ledger."""
    return CallLedger(**state.get(db, f"failure_grouping:{project!r}") or {})


def save_ledger(db: Connection, project: str, ledger: CallLedger) -> None:
    """Store a project's ledger. Read it in the same transaction."""
    state.put(db, f"failure_grouping:{project!r}", asdict(ledger))
