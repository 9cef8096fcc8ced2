"""Which readers a judge exists for, going by the projects in its `when` filter.

Each function takes a judge's settings or stored definition. A filter matches names whatever their letter case.
"""

from collections.abc import Mapping
from typing import Any

from monitor.core.projects import Projects


def applies_in(settings: Mapping[str, Any], projects: Projects) -> bool:
    """Return whether the judge's filter admits turns of any of these projects."""
    return not _named(settings) or bool(_named_among(settings, projects))


def without_other_projects(settings: Mapping[str, Any], projects: Projects) -> dict[str, Any]:
    """Return the settings of a judge that applies in these projects, with no other project named in its filter."""
    if not _named(settings):
        return dict(settings)
    return {**settings, "when": {**settings["when"], "project": _named_among(settings, projects)}}


def _named(settings: Mapping[str, Any]) -> list[str]:
    return list((settings.get("when") or {}).get("project") or ())


def _named_among(settings: Mapping[str, Any], projects: Projects) -> list[str]:
    if projects.names is None:
        return _named(settings)
    folded = {name.casefold() for name in projects.names}
    return [name for name in _named(settings) if name.casefold() in folded]
