"""Checks that applications can send and that people can log in."""

from collections.abc import Iterator

from monitor.access.requirement import access_warnings, credentials_required
from monitor.diagnostics.doctor.finding import Finding
from monitor.runtime.context import Monitor


def examine(monitor: Monitor) -> Iterator[Finding]:
    """Report whether credentials are required, and who is left with no way in."""
    if not credentials_required(monitor):
        yield Finding("ok", "access", "no credentials are set, so `serve` listens on loopback only")
    elif warnings := access_warnings(monitor):
        yield from (Finding("warning", "access", warning) for warning in warnings)
    else:
        yield Finding("ok", "access", "sending and reading both need credentials")
