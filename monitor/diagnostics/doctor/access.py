"""Whether both senders and readers can get in."""

from collections.abc import Iterator

from monitor.diagnostics.doctor.finding import Finding
from monitor.runtime.context import Monitor


def examine(monitor: Monitor) -> Iterator[Finding]:
    access = monitor.config.access
    if not access.is_required:
        yield Finding("ok", "access", "no credentials are set, so `serve` listens on loopback only")
    elif not access.ingest_tokens:
        yield Finding("warning", "access", "nothing can send traces over HTTP; add access.ingest_tokens")
    elif not (access.password or access.proxy):
        yield Finding("warning", "access", "nobody can open the dashboard; set access.password or access.proxy")
    else:
        yield Finding("ok", "access", "sending and reading both need credentials")
