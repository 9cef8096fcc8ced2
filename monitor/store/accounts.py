"""People's accounts."""

import unicodedata
from dataclasses import dataclass, field

from sqlalchemy import BigInteger, Boolean, Column, Connection, Table, Text, select

from monitor.core.roles import Grant
from monitor.store.grants import GrantList
from monitor.store.sql import Key, metadata, upsert
from monitor.store.text_policy import NO_CUSTOMER_TEXT

accounts = Table(
    "accounts",
    metadata,
    Column("folded_name", Key, primary_key=True),
    Column("name", Text, nullable=False),
    Column("password_hash", Text),
    Column("grants", GrantList, nullable=False),
    Column("created", BigInteger, nullable=False),
    Column("removed", Boolean, nullable=False),
    info=NO_CUSTOMER_TEXT,
)
_FIELDS = [column for column in accounts.c if column.name != "folded_name"]


@dataclass(frozen=True, slots=True)
class Account:
    """One person's account. Without a password, it only gives roles to someone whom the proxy logs in."""

    name: str
    password_hash: str | None = field(repr=False)
    grants: tuple[Grant, ...]
    created: int
    removed: bool = False
    """The name is kept, since a proxy's user without an account may be an admin, and removal must not promote."""


def fold_name(name: str) -> str:
    """Return the form in which names are compared: neither capitals nor how a letter is encoded matter."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


def find(db: Connection, name: str, *, even_removed: bool = False) -> Account | None:
    """Return the account with this name, if there is one."""
    if "\0" in name:  # PostgreSQL refuses to compare such text.
        return None
    row = db.execute(select(*_FIELDS).where(accounts.c.folded_name == fold_name(name))).first()
    return Account(*row) if row and (even_removed or not row.removed) else None


def read(db: Connection) -> list[Account]:
    """Return all accounts, by name."""
    return [Account(*row) for row in db.execute(select(*_FIELDS).where(~accounts.c.removed).order_by("folded_name"))]


def save(db: Connection, account: Account) -> None:
    """Add an account, or overwrite the one with its name."""
    row = {column.name: getattr(account, column.name) for column in _FIELDS}
    upsert(db, accounts, [row | {"folded_name": fold_name(account.name)}])
