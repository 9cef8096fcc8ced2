"""Checks that Langfuse accepts the keys, and reports how far the pull has got."""

from collections.abc import Iterator
from contextlib import closing

from exporters.http import HttpError
from monitor.diagnostics.doctor.finding import Finding
from monitor.runtime.context import Monitor


def examine(monitor: Monitor) -> Iterator[Finding]:
    if not (config := monitor.config.langfuse):
        return
    from monitor.ingest.langfuse_pull.api import OBSERVATIONS, Api
    from monitor.ingest.langfuse_pull.job import pull_status

    status = pull_status(monitor)
    try:
        with closing(Api(config)) as api:
            yield Finding("ok", "Langfuse", f"{config.base_url} takes the keys, for the project {api.project_id()}")
            listings = api.listings(monitor.now()) if status else []
    except HttpError as error:
        yield Finding("warning" if error.status == 429 else "problem", "Langfuse", str(error))
        return
    if not status:
        yield Finding("ok", "Langfuse pull", "off; set langfuse.pull to read traces from Langfuse")
        return
    routes = "the current API" if OBSERVATIONS in listings else "the routes of version 3"
    reached = f"read up to {status['pulled_until']}" if status["pulled_until"] else "nothing is read yet"
    yield Finding("ok", "Langfuse pull", f"through {routes}; {reached}")
    if status["detail"]:
        yield Finding("warning", "Langfuse pull", f"the last pull stopped: {status['detail']}")
