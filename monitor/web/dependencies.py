"""FastAPI dependencies that give a route its monitor, its caller and the projects that it may touch."""

from typing import Annotated

from fastapi import Depends, Request

from monitor.access.callers import Caller
from monitor.core.actor import Actor
from monitor.core.projects import Projects
from monitor.runtime.context import Monitor
from monitor.store.scope import Scope, parse_scope


async def _monitor(request: Request) -> Monitor:
    monitor: Monitor = request.app.state.monitor
    return monitor


async def _credential_project(request: Request) -> str | None:
    project: str | None = getattr(request.state, "project", None)
    return project


async def _caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


async def _actor(request: Request) -> Actor:
    return (await _caller(request)).actor(request.state.rule.role)


async def _projects(request: Request) -> Projects:
    return (await _actor(request)).projects


TheCaller = Annotated[Caller, Depends(_caller)]
"""Who is calling, with all their roles."""
TheActor = Annotated[Actor, Depends(_actor)]
"""Who is calling, with the projects in which they have the route's role. Pass it to whatever changes something."""
TheProjects = Annotated[Projects, Depends(_projects)]
"""The projects in which the caller has the route's role."""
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
