"""Logins: one row for each browser that is logged in. Only the hash of its cookie is stored."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from typing import Literal

from sqlalchemy import BigInteger, Column, Connection, Table, Text, delete, select

from monitor.store.accounts import fold_name
from monitor.store.sql import Json, Key, among, metadata
from monitor.store.text_policy import NO_CUSTOMER_TEXT

LoginKind = Literal["account", "sso", "shared_password"]

logins = Table(
    "logins",
    metadata,
    Column("hash", Key, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("groups", Json, nullable=False),
    Column("fingerprint", Text, nullable=False),
    Column("created", BigInteger, nullable=False),
    Column("expires", BigInteger, nullable=False),
    info=NO_CUSTOMER_TEXT,
)


@dataclass(frozen=True, slots=True)
class Login:
    """One login."""

    hash: str
    kind: LoginKind
    name: str
    groups: list[str]
    """As the single sign-on provider gave them."""
    fingerprint: str
    """A keyed hash of the setting that let the person in. The login ends when that setting changes."""
    created: int
    expires: int


def add(db: Connection, login: Login) -> None:
    """Store a login, and delete those that have expired."""
    db.execute(delete(logins).where(logins.c.expires <= login.created))
    db.execute(logins.insert(), asdict(login))


def find(db: Connection, hash_: str, now: int) -> Login | None:
    """Return the login with this hash, unless it has expired."""
    row = db.execute(select(logins).where(logins.c.hash == hash_, logins.c.expires > now)).first()
    return Login(*row) if row else None


def read(db: Connection, now: int) -> list[Login]:
    """Return the logins that have not expired, oldest first."""
    return [Login(*row) for row in db.execute(select(logins).where(logins.c.expires > now).order_by("created"))]


def of_person(db: Connection, name: str, now: int) -> list[Login]:
    """Return a person's logins. One made with the shared password is nobody's, whatever name was typed."""
    return [x for x in read(db, now) if x.kind != "shared_password" and fold_name(x.name) == fold_name(name)]


def remove(db: Connection, ended: Collection[Login]) -> None:
    """Delete these logins."""
    db.execute(delete(logins).where(among(db, logins.c.hash, [login.hash for login in ended])))
