"""Lets a running server choose the cases, for a CI job that has the repository but not the store."""

from collections.abc import Mapping

from monitor.golden.harvest.selection import HarvestRequest, HarvestSelection
from monitor.golden.server_client import ask_server


def choose_on_server(
    url: str, token: str | None, scope: Mapping[str, str | None], wanted: HarvestRequest
) -> HarvestSelection:
    """Ask the server at `url` to choose cases. `scope` holds the query parameters for the period and stream."""
    params, body = {name: value for name, value in scope.items() if value}, wanted.model_dump(mode="json")
    return ask_server(
        "--server", "POST", f"{url.rstrip('/')}/api/v1/harvest", token, HarvestSelection, params=params, json=body
    )
