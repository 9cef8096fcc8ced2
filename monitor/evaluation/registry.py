"""The judges that this configuration asks for, each with its series in the store."""

from dataclasses import dataclass

from judges import Check, Turn, Verdict
from monitor.config.section import suggest
from monitor.core.errors import InputError
from monitor.evaluation.configured_judges import ConfiguredJudge, Scrub, configured_judges, storable_check_verdict
from monitor.runtime.context import Monitor
from monitor.store import counters, verdicts


@dataclass(frozen=True, slots=True)
class JudgeRegistry:
    """Judges by their series' pk."""

    checks: dict[int, ConfiguredJudge]
    model_judges: dict[int, ConfiguredJudge]
    scrub: Scrub
    newest: int
    """The last series that existed at the start. A later one is of a process with newer settings."""

    def check(self, turn: Turn) -> dict[int, Verdict]:
        """Run the code checks that want this turn, and return their verdicts by series."""
        return {
            series: self.run_check(configured, turn)
            for series, configured in self.checks.items()
            if configured.wants(turn)
        }

    def run_check(self, configured: ConfiguredJudge, turn: Turn) -> Verdict:
        """Run one code check, and return its verdict as it is stored."""
        assert isinstance(configured.judge, Check)
        verdict = configured.judge(turn)
        return storable_check_verdict(configured.judge, verdict, self.scrub)

    def series_named(self, name: str) -> int:
        """Return the series of the configured judge of this name. Raises InputError if there is none."""
        named = {configured.name: series for series, configured in (self.checks | self.model_judges).items()}
        if name not in named:
            raise InputError(f"no judge named '{name}' is configured. {suggest(name, list(named))}")
        return named[name]


def register_judges(monitor: Monitor) -> JudgeRegistry:
    """Return the configured judges, giving each new version a series in the store.

    The first call writes to the store, so make it outside a transaction.
    """
    return monitor.once(_register)


def scrub_with(monitor: Monitor) -> Scrub:
    """Return the monitor's scrubbing function. It loads the scrubber only when there is something to scrub."""
    return lambda value: monitor.scrubber.value(value)


def _register(monitor: Monitor) -> JudgeRegistry:
    scrub = scrub_with(monitor)
    all_configured = configured_judges(monitor.config, scrub).values()
    with monitor.store.write() as db:
        known = verdicts.all_series(db)
        by_series = {
            verdicts.register(
                db,
                configured.name,
                configured.version,
                sampled=bool(configured.model),
                definition=configured.definition,
            ): configured
            for configured in all_configured
        }
        for series, configured in by_series.items():
            if series not in known and any(earlier.judge == configured.name for earlier in known.values()):
                offer = f"`turnwatch judge {configured.name} --baseline` judges recent turns again as its baseline"
                counters.add_problem(
                    db, "changed_judges", f"{configured.name} starts a new series; {offer}", monitor.now()
                )
    return JudgeRegistry(
        checks={series: configured for series, configured in by_series.items() if not configured.model},
        model_judges={series: configured for series, configured in by_series.items() if configured.model},
        scrub=scrub,
        newest=max([0, *known, *by_series]),
    )
