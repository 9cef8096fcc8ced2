"""The Failures page: the kinds of failure, largest first."""

from fastapi import Response

from monitor.golden.harvest import review
from monitor.golden.harvest.guards import count_guards
from monitor.web.access.rules import needs
from monitor.web.pages import status
from monitor.web.pages.view import TheView, page_router

router = page_router()


@router.get("/failures")
@needs("viewer")
def failure_list(view: TheView) -> Response:
    if not view.stream:
        return status.welcome(view)
    found = review.look(view.monitor, view.scope)
    categories = review.categories(found, view.scope, view.now)
    return view.render("failures", categories=categories, guards=count_guards(view.monitor, view.scope))
