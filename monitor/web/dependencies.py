"""What routes ask of a request."""

from typing import Annotated

from fastapi import Depends, Request

from monitor.core.projects import ALL_PROJECTS, Projects
from monitor.runtime.context import Monitor
from monitor.store.scope import Scope, parse_scope


async def _monitor(request: Request) -> Monitor:
    monitor: Monitor = request.app.state.monitor
    return monitor


async def _credential_project(request: Request) -> str | None:
    project: str | None = getattr(request.state, "project", None)
    return project


async def _projects() -> Projects:
    return ALL_PROJECTS


TheProjects = Annotated[Projects, Depends(_projects)]
"""The projects that the caller may see."""
TheMonitor = Annotated[Monitor, Depends(_monitor)]
CredentialProject = Annotated[str | None, Depends(_credential_project)]
"""The only project that the request's credential may write to, if it names one."""


async def _scope(
    monitor: TheMonitor,
    projects: TheProjects,
    since: str | None = None,
    until: str | None = None,
    project: str | None = None,
    environment: str | None = None,
) -> Scope:
    return parse_scope(projects, monitor.now(), since, until, project, environment)


TheScope = Annotated[Scope, Depends(_scope)]
