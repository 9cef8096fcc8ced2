"""Who is doing something, for the audit trail and for the name on a label or decision."""

import getpass
from dataclasses import dataclass
from typing import Literal

from monitor.core.projects import ALL_PROJECTS, Projects

ActorKind = Literal["account", "sso", "proxy", "shared_password", "token", "command", "no_login", "job"]
VERIFIED_PEOPLE: tuple[ActorKind, ...] = ("account", "sso", "proxy")
UNVERIFIED = " (unverified)"


@dataclass(frozen=True, slots=True)
class Actor:
    """A person or program, with the projects in which it may do the thing that it is doing."""

    kind: ActorKind
    name: str = ""
    projects: Projects = ALL_PROJECTS

    @property
    def who(self) -> str:
        """The name that the audit trail shows."""
        match self.kind:
            case "shared_password":
                return self.name + UNVERIFIED if self.name else "(shared password)"
            case "token":
                return f"{self.name} (token)"
            case "command":
                return f"{self.name} (command line)".lstrip()
            case "no_login":
                return "(no login)"
            case "job":
                return "(Turnwatch)"
        return self.name

    def signature(self, claimed: str | None = None) -> str | None:
        """Return the name to store as the `by` of a label or decision, or None if there is no person to name.

        `claimed` is a name that the request or file gives. Tokens and commands import other people's work, so
        theirs is kept. A logged-in person cannot sign as somebody else: that name is marked as unverified.
        """
        if self.kind in VERIFIED_PEOPLE and (not claimed or claimed == self.name):
            return self.name
        if self.kind in (*VERIFIED_PEOPLE, "shared_password") and (name := claimed or self.name):
            return name.removesuffix(UNVERIFIED) + UNVERIFIED
        return claimed or None


JOB = Actor("job")
"""Turnwatch itself, acting on a schedule."""


def command_actor() -> Actor:
    """Return the actor for a command: the operating system's user, who holds the store and so has every project."""
    try:
        return Actor("command", getpass.getuser())
    except (KeyError, OSError):  # A container may run under a user id that has no name.
        return Actor("command")
