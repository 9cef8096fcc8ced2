"""Checks the configuration file for keys that are given twice."""

from collections.abc import Iterator

from monitor.diagnostics.doctor.finding import Finding
from monitor.runtime.context import Monitor


def examine(monitor: Monitor) -> Iterator[Finding]:
    """Yield a problem for each key that the file gives twice."""
    for warning in monitor.config.duplicate_keys:
        yield Finding("problem", "configuration", warning)
