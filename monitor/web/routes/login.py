"""Logging in with the password, and out."""

import re
from collections import deque
from urllib.parse import parse_qsl

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from monitor.core.clock import MINUTE, SECOND
from monitor.core.errors import TooLargeError
from monitor.runtime.context import Monitor
from monitor.web.access import credentials
from monitor.web.access.rules import needs
from monitor.web.dependencies import TheMonitor
from monitor.web.pages.view import templates

router = APIRouter(include_in_schema=False)

GUESSES_PER_MINUTE = 10
MAX_FORM_BYTES = 16_000
# Browsers read `//host` and `/\host` as another site.
OWN_PAGE = re.compile(r"/(?![/\\])[!-~]*")


def _wrong_guesses(_monitor: Monitor) -> deque[int]:
    return deque(maxlen=GUESSES_PER_MINUTE)


@router.get("/login")
@needs("anyone")
def login_page(request: Request, monitor: TheMonitor, next: str = "/") -> Response:
    if not monitor.config.access.password:
        return RedirectResponse("/", 303)
    return templates.TemplateResponse(request, "login.html", {"next": next})


@router.post("/login")
@needs("anyone")
async def log_in(request: Request, monitor: TheMonitor) -> Response:
    if int(request.headers.get("content-length", MAX_FORM_BYTES)) >= MAX_FORM_BYTES:
        raise TooLargeError("the form is too large")
    form = dict(parse_qsl((await request.body()).decode(errors="replace")))
    password, guesses = monitor.config.access.password, monitor.once(_wrong_guesses)
    wanted = form["next"] if OWN_PAGE.fullmatch(form.get("next", "")) else "/"
    if len(guesses) == GUESSES_PER_MINUTE and guesses[0] > monitor.now() - MINUTE:
        shown = {"next": wanted, "problem": "Too many wrong passwords. Try again in a minute."}
        return templates.TemplateResponse(request, "login.html", shown, 429)
    if not (password and credentials.same(form.get("password", ""), password.get_secret_value())):
        guesses.append(monitor.now())
        return templates.TemplateResponse(request, "login.html", {"next": wanted, "problem": "Wrong password."}, 401)
    response = RedirectResponse(wanted, 303)
    response.set_cookie(
        credentials.COOKIE,
        credentials.new_login(monitor, form.get("name", "").strip()[:80]),
        max_age=credentials.LOGIN_LASTS // SECOND,
        httponly=True,
        secure=request.headers.get("origin", "").startswith("https:"),
    )
    return response


@router.post("/logout")
@needs("anyone")
def log_out() -> Response:
    response = RedirectResponse("/login", 303)
    response.delete_cookie(credentials.COOKIE)
    return response
