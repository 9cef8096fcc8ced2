"""The web application."""

import pkgutil
from importlib import import_module

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from monitor.context import Monitor
from monitor.errors import InputError, TooLargeError, UnavailableError, key_path
from monitor.web import routes


def create_app(monitor: Monitor, *, demo: bool = False) -> FastAPI:
    app = FastAPI(title="Turnwatch", docs_url=None, redoc_url=None, openapi_url="/api/v1/openapi.json")
    app.state.monitor, app.state.demo = monitor, demo
    for module in pkgutil.iter_modules(routes.__path__):
        app.include_router(import_module(f"{routes.__name__}.{module.name}").router)

    @app.exception_handler(InputError)
    def bad_input(_request: Request, error: InputError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 413 if isinstance(error, TooLargeError) else 400)

    @app.exception_handler(RequestValidationError)
    def bad_parameter(_request: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        return JSONResponse({"detail": f"{key_path(first['loc'][1:]) or 'body'}: {first['msg']}"}, 400)

    @app.exception_handler(UnavailableError)
    def unavailable(_request: Request, error: UnavailableError) -> JSONResponse:
        # Clients drop a batch when told to wait longer than their few seconds of patience.
        return JSONResponse({"detail": str(error)}, 503, {"Retry-After": "1"})

    return app
