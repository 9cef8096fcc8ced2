"""Reports the reasons why a drop might raise no alert, or its alert might reach nobody."""

from dataclasses import dataclass
from typing import Any

from monitor.alerts.detection.readiness import readiness
from monitor.alerts.notification.outbox import channel_health
from monitor.alerts.silences import SilenceRecord, list_silences
from monitor.runtime.context import Monitor
from monitor.store.scope import Scope


@dataclass(frozen=True, slots=True)
class AlertCoverage:
    """Whether a drop would be noticed, and whether anyone would hear of it."""

    judges: list[dict[str, Any]]
    """As `readiness` gives them."""
    failing_channels: list[dict[str, Any]]
    silences: list[SilenceRecord]

    @property
    def catching_up(self) -> list[dict[str, Any]]:
        """The judges whose stored verdicts are still to be read, which may give them a baseline at once."""
        return [row for row in self.judges if row["catching_up"]]

    @property
    def learning(self) -> list[dict[str, Any]]:
        """The judges with no baseline yet. A check that never applied, such as one on tools, is not waited for."""
        learning = [row for row in self.judges if row["state"] == "learning" and not row["catching_up"]]
        return [row for row in learning if row["verdicts"] or row["sampled"] or len(learning) == len(self.judges)]

    @property
    def is_complete(self) -> bool:
        """Whether "no alert is firing" can be taken as good news."""
        return bool(self.judges) and not (self.learning or self.catching_up or self.failing_channels or self.silences)


def alert_coverage(monitor: Monitor, scope: Scope) -> AlertCoverage:
    """Return the state of the scope's judges, and of the channels and silences that its reader may see."""
    with monitor.store.read() as db:
        silences = list_silences(db, Scope(scope.projects), monitor.now())
    failing = [channel for channel in channel_health(monitor, scope.projects) if channel["last_error"]]
    return AlertCoverage(readiness(monitor, scope), failing, silences)
