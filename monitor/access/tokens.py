"""Tokens for programs: creating and revoking them, and finding what a token may do."""

from base64 import b64decode, b64encode
from collections.abc import Sequence

from pydantic import BaseModel

from monitor.access.callers import Caller
from monitor.access.names import checked_name, checked_projects
from monitor.access.requirement import credentials_required, require_credentials
from monitor.access.secrets import hash_secret, is_same, new_secret
from monitor.config.access import AccessConfig, IngestToken
from monitor.core.actor import Actor
from monitor.core.clock import iso
from monitor.core.errors import InputError, UnknownNameError
from monitor.core.roles import Grant, Role, describe_role
from monitor.runtime.context import Monitor
from monitor.store import audit, tokens
from monitor.store.tokens import StoredToken, TokenRole

# Lets secret scanners recognise a token, and spares the store a lookup for anything else.
PREFIX = "tw_"


class TokenRecord(BaseModel):
    """A created token, without its secret. `projects` is null for all projects."""

    name: str
    role: TokenRole
    projects: list[str] | None
    created: str
    created_by: str


class CreatedToken(TokenRecord):
    """A new token with its secret, which is shown only this once."""

    token: str


def token_record(token: StoredToken) -> TokenRecord:
    """Return what may be shown of a token."""
    created = iso(token.created)
    return TokenRecord(
        name=token.name, role=token.role, projects=token.projects, created=created, created_by=token.created_by
    )


def create_token(
    monitor: Monitor, actor: Actor, name: str, role: TokenRole, projects: Sequence[str] | None
) -> CreatedToken:
    """Create a token, which works at once in every process. From then on the monitor asks for credentials."""
    if actor.kind == "no_login":
        raise InputError("the first token turns the login on, so add an admin's account before it")
    names = checked_projects(projects)
    if role == "sender" and len(names := names or ["default"]) != 1:
        raise InputError("projects: a sender writes to exactly one project")
    secret = PREFIX + new_secret()
    token = StoredToken(hash_secret(secret), checked_name(name), role, names, monitor.now(), actor.who)
    with monitor.store.write() as db:
        if any(other.name == token.name for other in tokens.read(db)):
            raise InputError(f"name: there is a token called {token.name} already")
        tokens.add(db, token)
        require_credentials(db)
        audit.record(db, actor, "token.create", monitor.now(), target=token.name, detail=describe_role(role, names))
    return CreatedToken(token=secret, **dict(token_record(token)))


def revoke_token(monitor: Monitor, actor: Actor, name: str) -> None:
    """Delete a created token, which stops working at once in every process."""
    with monitor.store.write() as db:
        if not (token := next((token for token in tokens.read(db) if token.name == name), None)):
            raise UnknownNameError("there is no token with that name; `turnwatch tokens` lists them")
        tokens.remove(db, token.hash)
        audit.record(db, actor, "token.revoke", monitor.now(), target=name)


def token_caller(monitor: Monitor, authorization: str | None) -> Caller | None:
    """Return the caller that an Authorization header's token stands for, or None. A sender's token gives None."""
    if not (secret := _value(authorization, "bearer")):
        return None
    access = monitor.config.access
    settings: dict[str, Role] = {"admin_tokens": "admin", "read_tokens": "viewer"}
    # One token may be listed twice: to read all projects, say, and to manage one.
    matches = [
        (entry.name or f"{setting}[{index}]", Grant.of(role, entry.projects))
        for setting, role in settings.items()
        for index, entry in enumerate(getattr(access, setting))
        if is_same(secret, entry.token.get_secret_value())
    ]
    if matches:
        return Caller("token", matches[0][0], tuple(grant for _, grant in matches))
    if (token := _stored_token(monitor, secret)) and token.role != "sender":
        return Caller("token", token.name, (Grant.of(token.role, token.projects),))
    return None


def ingest_project(monitor: Monitor, authorization: str | None) -> str | None:
    """Return the project that a sender may write to, or None for any. Raises PermissionError.

    A Langfuse SDK sends a created token as its secret key, with any public key.
    """
    if entry := configured_sender(monitor.config.access, authorization):
        return entry.project
    if not credentials_required(monitor):
        return None
    token = _stored_token(monitor, _value(authorization, "bearer") or _basic_password(authorization))
    if token and token.role == "sender" and token.projects:
        return token.projects[0]
    raise PermissionError("sending needs one of access.ingest_tokens, or a token created with the role sender")


def configured_sender(access: AccessConfig, authorization: str | None) -> IngestToken | None:
    """Return the entry of `access.ingest_tokens` that an Authorization header matches. It does not read the store."""
    for entry in access.ingest_tokens:
        if entry.token and is_same(_value(authorization, "bearer"), entry.token.get_secret_value()):
            return entry
        if entry.secret_key:
            pair = f"{entry.public_key}:{entry.secret_key.get_secret_value()}"
            if is_same(_value(authorization, "basic"), b64encode(pair.encode()).decode()):
                return entry
    return None


def _value(authorization: str | None, scheme: str) -> str:
    given_scheme, _, value = (authorization or "").partition(" ")
    return value.strip() if given_scheme.lower() == scheme else ""


def _basic_password(authorization: str | None) -> str:
    try:
        return b64decode(_value(authorization, "basic")).decode().partition(":")[2]
    except ValueError:
        return ""


def _stored_token(monitor: Monitor, secret: str) -> StoredToken | None:
    if not secret.startswith(PREFIX):
        return None
    with monitor.store.read() as db:
        return tokens.find(db, hash_secret(secret))
