"""Tokens that were created by command or on the dashboard. Only their hashes are stored."""

from dataclasses import asdict, dataclass
from typing import Literal

from sqlalchemy import BigInteger, Column, Connection, Table, Text, delete, select

from monitor.core.roles import Role
from monitor.store.sql import Json, Key, metadata
from monitor.store.text_policy import NO_CUSTOMER_TEXT

TokenRole = Role | Literal["sender"]

tokens = Table(
    "tokens",
    metadata,
    Column("hash", Key, primary_key=True),
    Column("name", Key, nullable=False, unique=True),
    Column("role", Text, nullable=False),
    Column("projects", Json),
    Column("created", BigInteger, nullable=False),
    Column("created_by", Text, nullable=False),
    info=NO_CUSTOMER_TEXT,
)


@dataclass(frozen=True, slots=True)
class StoredToken:
    """One token. `projects` is None for all projects, and a sender has exactly one."""

    hash: str
    name: str
    role: TokenRole
    projects: list[str] | None
    created: int
    created_by: str


def add(db: Connection, token: StoredToken) -> None:
    """Store a token, whose name must be new."""
    db.execute(tokens.insert(), asdict(token))


def find(db: Connection, hash_: str) -> StoredToken | None:
    """Return the token with this hash, if there is one."""
    row = db.execute(select(tokens).where(tokens.c.hash == hash_)).first()
    return StoredToken(*row) if row else None


def read(db: Connection) -> list[StoredToken]:
    """Return all tokens, by name."""
    return [StoredToken(*row) for row in db.execute(select(tokens).order_by(tokens.c.name))]


def remove(db: Connection, hash_: str) -> None:
    """Delete the token with this hash."""
    db.execute(delete(tokens).where(tokens.c.hash == hash_))
