"""The web application."""

import pkgutil
from importlib import import_module
from threading import Event

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exception_handlers import http_exception_handler
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.routing import iter_route_contexts
from starlette.exceptions import HTTPException

from monitor.core.errors import InputError, TooLargeError, UnavailableError, UnknownNameError, key_path
from monitor.ingest.refusals import note_refusal
from monitor.runtime.context import Monitor
from monitor.web import routes
from monitor.web.access.admission import Admission, SenderIdentification
from monitor.web.access.guard import Guard
from monitor.web.access.refusal import is_for_a_page, refusal
from monitor.web.access.rules import needs
from monitor.web.openapi import complete_document

# One router for every application in the process, since FastAPI takes half a second to analyse the routes.
ALL_ROUTES = APIRouter()
for _module in pkgutil.iter_modules(routes.__path__):
    ALL_ROUTES.include_router(import_module(f"{routes.__name__}.{_module.name}").router)


def create_app(monitor: Monitor, *, demo: Event | None = None) -> FastAPI:
    """Build the application from every module in `routes`, behind the guard.

    `demo` is given only by the demo, which sets it once its history has loaded.
    """
    app = FastAPI(title="Turnwatch", docs_url=None, redoc_url=None, openapi_url="/api/v1/openapi.json")
    needs("viewer")(next(iter_route_contexts(app.routes)).endpoint)  # The OpenAPI document is the only route so far.
    app.state.monitor, app.state.demo = monitor, demo
    app.router.routes.extend(ALL_ROUTES.routes)
    complete_document(app)
    app.add_middleware(Admission, monitor)
    app.add_middleware(Guard, monitor, app.routes)
    app.add_middleware(SenderIdentification)

    @app.exception_handler(InputError)
    def bad_input(_request: Request, error: InputError) -> JSONResponse:
        status = 413 if isinstance(error, TooLargeError) else 404 if isinstance(error, UnknownNameError) else 400
        return JSONResponse({"detail": str(error)}, status)

    @app.exception_handler(HTTPException)
    async def http_error(request: Request, error: HTTPException) -> Response:
        if not is_for_a_page(request):
            return await http_exception_handler(request, error)
        # 405 is a browser that opens the address of a button, such as /logout.
        is_unknown = error.status_code == 405 or error.detail == "Not Found"
        return refusal(request, error.status_code, "there is no page at this address" if is_unknown else error.detail)

    @app.exception_handler(RequestValidationError)
    def bad_parameter(_request: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        return JSONResponse({"detail": f"{key_path(first['loc'][1:]) or 'body'}: {first['msg']}"}, 400)

    @app.exception_handler(UnavailableError)
    def unavailable(request: Request, error: UnavailableError) -> Response:
        if request.state.is_ingest:
            note_refusal(monitor, "deferred_requests", str(error))
        return refusal(request, 503, str(error))

    return app
