"""Roles, and the projects in which someone holds them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, get_args

from monitor.core.projects import ALL_PROJECTS, Projects

Role = Literal["viewer", "reviewer", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)
"""Each role may do all that the ones before it may."""


@dataclass(frozen=True, slots=True)
class Grant:
    """One role, in all projects or in named ones."""

    role: Role
    projects: Projects = ALL_PROJECTS

    @classmethod
    def of(cls, role: Role, projects: Iterable[str] | None) -> "Grant":
        """Return the role in the named projects, or in all for None."""
        return cls(role, ALL_PROJECTS if projects is None else Projects.named(*projects))

    @property
    def record(self) -> dict[str, Any]:
        """The grant as JSON values."""
        return {"role": self.role, "projects": None if self.projects.names is None else sorted(self.projects.names)}


def projects_with_role(grants: Iterable[Grant], role: Role) -> Projects:
    """Return the projects in which the grants give `role` or a higher one."""
    names: set[str] = set()
    for grant in grants:
        if ROLES.index(grant.role) >= ROLES.index(role):
            if grant.projects.names is None:
                return ALL_PROJECTS
            names |= grant.projects.names
    return Projects.named(*names)


def describe_role(role: str, projects: Iterable[str] | None) -> str:
    """Return words such as "viewer in shop, support" or "admin in all projects"."""
    return f"{role} in {'all projects' if projects is None else ', '.join(sorted(projects))}"


def describe_grants(grants: Iterable[Grant]) -> str:
    """Return all of somebody's roles in words."""
    return "; ".join(describe_role(grant.role, grant.projects.names) for grant in grants) or "no role"
