"""The judges that this configuration asks for, each with its series in the store."""

from dataclasses import dataclass

from judges import Check, Turn, Verdict
from monitor.config.section import suggest
from monitor.core.errors import InputError
from monitor.evaluation.configured_judges import ConfiguredJudge, Scrub, configured_judges
from monitor.runtime.context import Monitor
from monitor.store import counters, verdicts

PASSED = Verdict.passed()


@dataclass(frozen=True, slots=True)
class JudgeRegistry:
    """Judges by their series' pk."""

    checks: dict[int, ConfiguredJudge]
    model_judges: dict[int, ConfiguredJudge]
    scrub: Scrub
    newest: int
    """The last series that existed at the start. A later one is of a process with newer settings."""

    def check(self, turn: Turn) -> dict[int, Verdict]:
        return {
            series: self.run_check(configured, turn)
            for series, configured in self.checks.items()
            if configured.wants(turn)
        }

    def run_check(self, configured: ConfiguredJudge, turn: Turn) -> Verdict:
        """The verdict as it is stored. Nearly all are passes, so those keep no reason."""
        assert isinstance(configured.judge, Check)
        verdict = configured.judge(turn)
        if verdict:
            return PASSED
        # A user's function may have looked something up.
        return verdict if configured.judge.is_built_in else Verdict(verdict.status, self.scrub(verdict.reason))

    def series_named(self, name: str) -> int:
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
    """Loads the scrubber only if there is something to scrub."""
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
