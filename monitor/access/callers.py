"""The person or program behind a request, with its roles."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from monitor.core.actor import Actor, ActorKind
from monitor.core.projects import ALL_PROJECTS, Projects
from monitor.core.roles import Grant, Role, projects_with_role

ADMIN_OF_ALL = (Grant("admin"),)


@dataclass(frozen=True, slots=True)
class Caller:
    """An authenticated person or program."""

    kind: ActorKind
    name: str
    grants: tuple[Grant, ...]
    pseudonyms: Mapping[str, str] = field(default_factory=dict)
    """Of the projects that the grants name. A project whose name looks like personal data is stored under one."""

    @property
    def can_log_out(self) -> bool:
        """Whether the caller has a login that Turnwatch can end."""
        return self.kind in ("account", "sso", "shared_password")

    def projects(self, role: Role) -> Projects:
        """Return the projects in which the caller has this role or a higher one."""
        if (names := projects_with_role(self.grants, role).names) is None:
            return ALL_PROJECTS
        return Projects.named(*names, *(self.pseudonyms.get(name, name) for name in names))

    def actor(self, role: Role = "viewer") -> Actor:
        """Return the caller as the actor of something that needs this role."""
        return Actor(self.kind, self.name, self.projects(role))

    def may(self, role: Role, project: str | None = None, *, all_projects: bool = False) -> bool:
        """Return whether the caller has the role in `project`, in all projects or, given neither, in at least one."""
        projects = self.projects(role)
        if all_projects:
            return projects == ALL_PROJECTS
        return project in projects if project else projects != Projects.named()


NO_LOGIN = Caller("no_login", "", ADMIN_OF_ALL)
"""Whoever reaches a monitor that has no credentials, and so listens on loopback only."""
