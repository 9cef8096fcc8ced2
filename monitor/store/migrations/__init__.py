"""Brings a database to this version's schema."""

from contextlib import nullcontext
from pathlib import Path

from filelock import FileLock
from sqlalchemy import inspect

from monitor.core.errors import InputError
from monitor.store.engine import Store

HEAD = "0014"


def upgrade(store: Store) -> None:
    # Two processes that switch a new SQLite file to WAL at once do not wait for each other: one fails.
    with nullcontext() if store.is_postgres else FileLock(f"{store.engine.url.database}.lock"):
        if _revision(store) != HEAD:
            _migrate(store)


def _revision(store: Store) -> str | None:
    with store.read() as db:
        if not inspect(db).has_table("alembic_version"):
            return None
        return db.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def _migrate(store: Store) -> None:
    from alembic import command, config, util

    settings = config.Config()
    settings.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    with store.write_alone() as db:
        settings.attributes["connection"] = db
        try:
            command.upgrade(settings, HEAD)
        except util.CommandError:
            raise InputError("a later version of Turnwatch wrote this database; upgrade Turnwatch") from None
