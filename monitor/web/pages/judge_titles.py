"""Readable names for the judges that a page knows only by name."""

from collections.abc import Mapping
from typing import Any

from monitor.runtime.context import Monitor
from monitor.store import series_history, verdicts
from monitor.web.pages.formats import words


class JudgeTitles:
    """Each judge's title and failure phrase, as its latest version has them. An unknown judge reads as its name."""

    def __init__(self, monitor: Monitor) -> None:
        with monitor.store.read() as db:
            known, replaced = verdicts.all_series(db).values(), series_history.replaced(db)
        # After a rollback, the version in use is not the newest.
        self._latest = {series.judge: series for series in sorted(known, key=lambda series: series.pk not in replaced)}

    def title(self, judge: str) -> str:
        """Return the judge's title, such as "No step failed"."""
        return self._latest[judge].title if judge in self._latest else judge

    def failure_phrase(self, judge: str) -> str:
        """Return what to say of a turn that the judge failed, such as "A step failed"."""
        return self._latest[judge].failure_phrase if judge in self._latest else f"Failed: {judge}"

    def headline(self, alert: Mapping[str, Any]) -> str:
        """Return an alert's summary for a reader. Notices and the API keep the name that the configuration uses."""
        summary: str = alert["summary"]
        name, _, rest = summary.partition(" ")
        if alert["kind"] == "signal":
            return f"The “{words(name)}” signal {rest}"
        if alert["kind"] == "outcome" or alert.get("outcome"):
            name = alert.get("outcome") or name
            return f"The outcome “{name}”{summary.removeprefix(name)}"
        if alert["kind"] not in ("drop", "floor", "judge_errors", "judge_behind"):
            return summary[:1].upper() + summary[1:]
        name = alert.get("judge") or name
        subject = "The pass rate of" if alert["kind"] in ("drop", "floor") else "The judge"
        return f"{subject} “{self.title(name)}”{summary.removeprefix(name)}"
