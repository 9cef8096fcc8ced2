"""The judges that this configuration asks for, each with its series in the store."""

from collections.abc import Iterable
from dataclasses import dataclass

from judges import Check, Turn, Verdict
from monitor.config.section import suggest
from monitor.context import Monitor
from monitor.errors import InputError
from monitor.judging.seats import Scrub, Seat, seats_of
from monitor.store import Connection, counters, verdicts, work
from monitor.store.turns import Head

TO_LANGFUSE = "langfuse_scores"  # (turn pk, series pk)
TO_OTLP = "evaluation_events"  # (turn pk, series pk)
PASSED = Verdict.passed()


@dataclass(frozen=True, slots=True)
class Panel:
    """Judges by their series' pk."""

    checks: dict[int, Seat]
    asked: dict[int, Seat]
    scrub: Scrub
    outlets: tuple[str, ...]
    """The queues that take verdicts out."""
    sent: frozenset[int]
    """The series whose verdicts go there."""
    newest: int
    """The last series that existed at the start. A later one is of a process with newer settings."""

    def check(self, turn: Turn) -> dict[int, Verdict]:
        return {series: self.run_check(seat, turn) for series, seat in self.checks.items() if seat.wants(turn)}

    def run_check(self, seat: Seat, turn: Turn) -> Verdict:
        """The verdict as it is stored. Nearly all are passes, so those keep no reason."""
        assert isinstance(seat.judge, Check)
        verdict = seat.judge(turn)
        if verdict:
            return PASSED
        # A user's function may have looked something up.
        return verdict if seat.judge.is_built_in else Verdict(verdict.status, self.scrub(verdict.reason))

    def series_named(self, name: str) -> int:
        named = {seat.name: series for series, seat in (self.checks | self.asked).items()}
        if name not in named:
            raise InputError(f"no judge named '{name}' is configured. {suggest(name, list(named))}")
        return named[name]

    def send_out(self, db: Connection, heads: Iterable[Head], now: int, series: Iterable[int] | None = None) -> None:
        """Queue these turns' verdicts for write-back: those of the code checks, unless `series` names others."""
        if self.outlets:
            wanted = self.sent.intersection(self.checks if series is None else series)
            keys = [(head.pk, pk) for head in heads for pk in wanted]
            for outlet in self.outlets:
                work.add(db, outlet, keys, now)


def panel_of(monitor: Monitor) -> Panel:
    """The first call writes to the store, so make it outside a transaction."""
    return monitor.once(_seat)


def scrub_with(monitor: Monitor) -> Scrub:
    """Loads the scrubber only if there is something to scrub."""
    return lambda value: monitor.scrubber.value(value)


def _seat(monitor: Monitor) -> Panel:
    scrub, out = scrub_with(monitor), monitor.config.verdicts
    seats = seats_of(monitor.config, scrub).values()
    with monitor.store.write() as db:
        known = verdicts.all_series(db)
        seated = {
            verdicts.register(db, seat.name, seat.version, sampled=bool(seat.model), definition=seat.definition): seat
            for seat in seats
        }
        for series, seat in seated.items():
            if series not in known and any(earlier.judge == seat.name for earlier in known.values()):
                offer = f"`turnwatch judge {seat.name} --baseline` judges recent turns again as its baseline"
                counters.add_problem(db, "changed_judges", f"{seat.name} starts a new series; {offer}", monitor.now())
    return Panel(
        checks={series: seat for series, seat in seated.items() if not seat.model},
        asked={series: seat for series, seat in seated.items() if seat.model},
        scrub=scrub,
        outlets=tuple(outlet for outlet, is_on in ((TO_LANGFUSE, out.langfuse), (TO_OTLP, out.otlp)) if is_on),
        sent=frozenset(series for series, seat in seated.items() if out.judges is None or seat.name in out.judges),
        newest=max([0, *known, *seated]),
    )
