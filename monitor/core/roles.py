"""Roles, and the projects in which someone holds them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

from monitor.core.projects import ALL_PROJECTS, Projects

Role = Literal["viewer", "reviewer", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)
"""Each role may do all that the ones before it may."""


@dataclass(frozen=True, slots=True)
class Grant:
    """One role, in all projects or in named ones."""

    role: Role
    projects: Projects = ALL_PROJECTS


def projects_with_role(grants: Iterable[Grant], role: Role) -> Projects:
    """Return the projects in which the grants give `role` or a higher one."""
    names: set[str] = set()
    for grant in grants:
        if ROLES.index(grant.role) >= ROLES.index(role):
            if grant.projects.names is None:
                return ALL_PROJECTS
            names |= grant.projects.names
    return Projects.named(*names)
