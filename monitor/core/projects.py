"""The set of projects that a caller may see."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Projects:
    """Some projects by name, or all of them. Reading queries require one, so that no filter can be forgotten."""

    names: frozenset[str] | None
    """None means every project, including those that do not exist yet."""

    @classmethod
    def named(cls, *names: str) -> "Projects":
        return cls(frozenset(names))

    def __contains__(self, project: str) -> bool:
        return self.names is None or project in self.names

    def narrowed_to(self, project: str | None) -> "Projects":
        """Return only `project`, or no project if it is not among these. None leaves them as they are."""
        if not project:
            return self
        return Projects.named(project) if project in self else Projects.named()


ALL_PROJECTS = Projects(None)
"""For jobs, and for commands, whose user holds the store itself."""
