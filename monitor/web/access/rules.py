"""How a route declares who may call it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeVar

from fastapi.routing import RouteContext

from monitor.core.roles import Role

Endpoint = TypeVar("Endpoint")


@dataclass(frozen=True, slots=True)
class AccessRule:
    """What a route needs: a role, an ingest token (`sender`), or nothing (`anyone`)."""

    role: Role | Literal["sender", "anyone"]
    all_projects: bool = False
    """Whether the role must be held in all projects. Otherwise one is enough, and the route sees only those."""

    def __str__(self) -> str:
        return f"{self.role} of all projects" if self.all_projects else self.role


UNDECLARED = AccessRule("admin", all_projects=True)
"""Applies to a route that declares nothing, so that forgetting a rule opens nothing."""


def needs(role: Role | Literal["anyone"], *, all_projects: bool = False) -> Callable[[Endpoint], Endpoint]:
    """Declare the least role that may call a route. Put it under the router's decorator.

    A route tagged `ingest` takes ingest tokens, and needs no other declaration.
    """

    def declare(endpoint: Endpoint) -> Endpoint:
        vars(endpoint)["access_rule"] = AccessRule(role, all_projects)
        return endpoint

    return declare


def declared_rule(route: RouteContext) -> AccessRule | None:
    """Return the rule that a route declares, if any."""
    if "ingest" in (getattr(route, "tags", None) or ()):
        return AccessRule("sender")
    return getattr(route.endpoint, "access_rule", None)
