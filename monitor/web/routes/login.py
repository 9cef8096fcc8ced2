"""Logging in with a password or through single sign-on, and logging out."""

import re
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, quote, unquote

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from starlette.concurrency import run_in_threadpool

from monitor.access import logins
from monitor.access.logins import LoginRefusedError, NewLogin
from monitor.access.requirement import takes_passwords
from monitor.access.secrets import new_secret
from monitor.core.errors import TooLargeError
from monitor.runtime.context import Monitor
from monitor.store import accounts
from monitor.web.access import credentials
from monitor.web.access.rules import needs
from monitor.web.dependencies import TheMonitor
from monitor.web.pages.view import templates

if TYPE_CHECKING:
    from monitor.access.sso import SingleSignOn

router = APIRouter(include_in_schema=False)

MAX_FORM_BYTES = 16_000
# Browsers read `//host` and `/\host` as another site.
OWN_PAGE = re.compile(r"/(?![/\\])[!-~]*")
SSO_PATH = "/login/sso"
SSO_ATTEMPT_SECONDS = 15 * 60
# Browsers drop a cookie of more than 4,096 bytes.
LONGEST_SSO_TARGET = 3000


@router.get("/login")
@needs("anyone")
def login_page(request: Request, monitor: TheMonitor, next: str = "/") -> Response:
    """Show the ways to log in."""
    if not (monitor.config.access.oidc or takes_passwords(monitor)):
        return RedirectResponse("/", 303)
    return _login_form(monitor, request, next)


@router.post("/login")
@needs("anyone")
async def log_in(request: Request, monitor: TheMonitor) -> Response:
    """Log in with the form's `name` and `password`, and go on to `next`."""
    if int(request.headers.get("content-length", MAX_FORM_BYTES)) >= MAX_FORM_BYTES:
        raise TooLargeError("the form is too large")
    form = dict(parse_qsl((await request.body()).decode(errors="replace")))
    name, password, wanted = form.get("name", ""), form.get("password", ""), form.get("next", "/")
    client = credentials.client_address(monitor.config.access, request)
    try:
        login = await run_in_threadpool(logins.log_in_with_password, monitor, name, password, client)
    except LoginRefusedError as error:
        return await run_in_threadpool(_login_form, monitor, request, wanted, error, name)
    return _logged_in(monitor, request, login, wanted)


@router.get(SSO_PATH)
@needs("anyone")
async def start_sso(request: Request, monitor: TheMonitor, next: str = "/") -> Response:
    """Send the browser to the single sign-on provider."""
    sso, target = _single_sign_on(monitor), quote(next, safe="")
    ticket = f"{new_secret()}:{target if len(target) <= LONGEST_SSO_TARGET else ''}"
    try:
        response = RedirectResponse(await sso.authorization_url(ticket, _redirect_uri(monitor, request)), 303)
    except LoginRefusedError as error:
        return await run_in_threadpool(_login_form, monitor, request, next, error)
    cookie, secure = _ticket_cookie(sso.state(ticket)), credentials.is_https(monitor.config, request)
    response.set_cookie(cookie, ticket, max_age=SSO_ATTEMPT_SECONDS, path=SSO_PATH, httponly=True, secure=secure)
    return response


@router.get(f"{SSO_PATH}/callback")
@needs("anyone")
async def finish_sso(request: Request, monitor: TheMonitor, state: str = "") -> Response:
    """Take the provider's reply, and log the person in."""
    sso, ticket = _single_sign_on(monitor), request.cookies.get(_ticket_cookie(state), "")
    wanted = unquote(ticket.partition(":")[2])
    try:
        name, groups = await sso.identify(ticket, _redirect_uri(monitor, request), request.query_params)
        login = await run_in_threadpool(logins.log_in_with_sso, monitor, name, groups)
        response = _logged_in(monitor, request, login, wanted)
    except LoginRefusedError as error:
        response = await run_in_threadpool(_login_form, monitor, request, wanted, error)
    if ticket:
        response.delete_cookie(_ticket_cookie(state), path=SSO_PATH)
    return response


@router.post("/logout")
@needs("anyone")
def log_out(request: Request, monitor: TheMonitor) -> Response:
    """End this browser's login."""
    logins.log_out(monitor, request.cookies.get(credentials.LOGIN_COOKIE))
    response = RedirectResponse("/login", 303)
    response.delete_cookie(credentials.LOGIN_COOKIE)
    return response


def _login_form(
    monitor: Monitor, request: Request, wanted: str, error: LoginRefusedError | None = None, name: str = ""
) -> Response:
    access = monitor.config.access
    with monitor.store.read() as db:
        has_accounts = any(account.password_hash for account in accounts.read(db))
    shown = {
        "next": wanted,
        "name": name,
        "problem": error and str(error),
        "has_accounts": has_accounts,
        "has_shared_password": bool(access.password),
        # The attempt's cookie has to be set under the name that the provider will come back to.
        "sso_url": access.oidc and (monitor.config.public_url or "").rstrip("/") + SSO_PATH,
    }
    return templates.TemplateResponse(request, "login.html", shown, error.status if error else 200)


def _logged_in(monitor: Monitor, request: Request, login: NewLogin, wanted: str) -> Response:
    response = RedirectResponse(wanted if OWN_PAGE.fullmatch(wanted) else "/", 303)
    credentials.set_login_cookie(monitor.config, request, response, login)
    return response


def _single_sign_on(monitor: Monitor) -> "SingleSignOn":
    if not monitor.config.access.oidc:
        raise HTTPException(404, "single sign-on is not set up; see access.oidc")
    from monitor.access.sso import SingleSignOn  # Authlib is slow to import, and most monitors do not use it.

    return monitor.once(SingleSignOn)


def _redirect_uri(monitor: Monitor, request: Request) -> str:
    return f"{(monitor.config.public_url or str(request.base_url)).rstrip('/')}{SSO_PATH}/callback"


def _ticket_cookie(state: str) -> str:
    """Return the name of the cookie for one sign-on attempt. Each has its own, so two tabs can log in at once."""
    return f"turnwatch_sso_{state[:12]}"
