"""The judges that run now, each with its series in the store."""

from dataclasses import dataclass

from judges import Check, Turn, Verdict
from monitor.config.section import suggest
from monitor.core.errors import InputError
from monitor.evaluation.configured_judges import ConfiguredJudge, Scrub, configured_judges, storable_check_verdict
from monitor.evaluation.saved_judges import configure_saved_judges
from monitor.runtime import generation
from monitor.runtime.context import Monitor
from monitor.store import Connection, counters, queues, series_history, verdicts


@dataclass(frozen=True, slots=True)
class JudgeRegistry:
    """Judges by their series' pk."""

    checks: dict[int, ConfiguredJudge]
    model_judges: dict[int, ConfiguredJudge]
    scrub: Scrub
    newest: int
    """The last series that existed at the start. A later one is of a process with newer settings."""
    unusable: dict[str, str]
    """Why a saved judge that is not paused cannot run, by its name."""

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

    They are the file's and those saved in the dashboard. The first call in each generation writes to the store, so
    call it outside a transaction.
    """
    return generation.once_per_generation(monitor, _register)


def scrub_with(monitor: Monitor) -> Scrub:
    """Return the monitor's scrubbing function. It loads the scrubber only when there is something to scrub."""
    return lambda value: monitor.scrubber.value(value)


def register_series(db: Connection, configured: ConfiguredJudge) -> int:
    """Return the series of a judge, adding it if it is new."""
    sampled, definition = bool(configured.model), configured.definition
    return verdicts.register(db, configured.name, configured.version, sampled=sampled, definition=definition)


def _register(monitor: Monitor) -> JudgeRegistry:
    scrub = scrub_with(monitor)
    with monitor.store.read() as db:
        number = generation.current_number(db)
        saved, unusable = configure_saved_judges(db, monitor.config, scrub)
    in_file = configured_judges(monitor.config, scrub)
    with monitor.store.write() as db:
        known, now = verdicts.all_series(db), monitor.now()
        by_series = {register_series(db, configured): configured for configured in (*in_file.values(), *saved)}
        if generation.has_current_configuration(monitor, db) and generation.current_number(db) == number:
            for restored in series_history.record_use(db, by_series, now):
                queues.regroup_after_rollback(db, restored, now)
            for name, cause in unusable.items():
                counters.add_problem(db, "saved_judges_not_running", f"{name} does not run: {cause}", now)
        for series, configured in by_series.items():
            if series not in known and any(earlier.judge == configured.name for earlier in known.values()):
                offer = f"`turnwatch judge {configured.name} --baseline` judges recent turns again as its baseline"
                counters.add_problem(db, "changed_judges", f"{configured.name} starts a new series; {offer}", now)
    return JudgeRegistry(
        checks={series: configured for series, configured in by_series.items() if not configured.model},
        model_judges={series: configured for series, configured in by_series.items() if configured.model},
        scrub=scrub,
        newest=max([0, *known, *by_series]),
        unusable=unusable,
    )
