"""The Status page, which shows what came in, what was dropped and why, and how to send more."""

from fastapi import Response

from monitor.access.requirement import credentials_required
from monitor.alerts.notification.outbox import channel_health
from monitor.diagnostics.status import status
from monitor.web.access.rules import needs
from monitor.web.pages.view import TheView, View, page_router

router = page_router()


@router.get("/status")
@needs("viewer")
def status_page(view: TheView) -> Response:
    """Show what came in, what went wrong, and the processes, sources and channels."""
    return view.render(
        "status",
        status=status(view.monitor, view.projects),
        channels=channel_health(view.monitor, view.projects),
        **_connection(view),
    )


def welcome(view: View) -> Response:
    """Show how to connect an application, in place of any page until the first turn is stored."""
    section = view.request.url.path.split("/")[1] or "overview"
    return view.render("welcome", status=status(view.monitor, view.projects), section=section, **_connection(view))


def _connection(view: View) -> dict[str, object]:
    config = view.monitor.config
    address = (config.public_url or str(view.request.base_url)).rstrip("/")
    return {"address": address, "needs_token": credentials_required(view.monitor)}
