"""What routes ask of a request."""

from typing import Annotated

from fastapi import Depends, Request

from monitor.context import Monitor
from monitor.report.scope import Scope, scope_of


async def _monitor(request: Request) -> Monitor:
    monitor: Monitor = request.app.state.monitor
    return monitor


async def _credential_project(request: Request) -> str | None:
    project: str | None = getattr(request.state, "project", None)
    return project


TheMonitor = Annotated[Monitor, Depends(_monitor)]
CredentialProject = Annotated[str | None, Depends(_credential_project)]
"""The only project that the request's credential may write to, if it names one."""


async def _scope(
    monitor: TheMonitor,
    since: str | None = None,
    until: str | None = None,
    project: str | None = None,
    environment: str | None = None,
) -> Scope:
    return scope_of(monitor.now(), since, until, project, environment)


TheScope = Annotated[Scope, Depends(_scope)]
