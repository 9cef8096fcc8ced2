"""Brings a database to this version's schema."""

import logging
import sys
from contextlib import nullcontext
from pathlib import Path

from filelock import FileLock
from sqlalchemy import Connection, exc, inspect

from monitor.core.errors import InputError
from monitor.store.engine import Store
from monitor.store.sql import is_postgres

log = logging.getLogger(__name__)

HEAD = "0013"
VERSION_TABLE = "turnwatch_version"
ALEMBICS_VERSION_TABLE = "alembic_version"
"""Used in SQLite files and by release 0.1.0. In a shared PostgreSQL database it may be another application's."""
TELLTALE_TABLES = {"work", "counters", "series", "verdicts"}
DUPLICATE_TABLE = "42P07"
UPGRADING = "turnwatch: upgrading the store to this version; if you stop it, the store stays as it was"


def upgrade(store: Store) -> None:
    """Create the schema, or migrate it to `HEAD`. Processes that start together take turns."""
    if store.is_postgres:
        _check_search_path(store)
        _migrate_if_needed(store)
        return
    # Two processes that switch a new SQLite file to WAL at once do not wait for each other: one fails.
    with FileLock(f"{store.file}.lock"):
        # Checked before connecting: SQLite would take it for a new database, and delete the log beside it.
        if store.file.exists() and not store.file.stat().st_size:
            raise InputError(
                f"{store.file} is empty (0 bytes), so its data was lost; "
                "move the file away, then restore a backup or start afresh"
            )
        _migrate_if_needed(store)


def revision(store: Store) -> str | None:
    """Return the last migration that was applied, or None if the database holds no Turnwatch store."""
    with store.read() as db:
        return _revision_in(db)


def _revision_in(db: Connection) -> str | None:
    table = _existing_version_table(db)
    return db.exec_driver_sql(f"SELECT version_num FROM {table}").scalar() if table else None


def _current_schema(db: Connection) -> str | None:
    return db.exec_driver_sql("SELECT current_schema()").scalar() if is_postgres(db) else None


def _existing_version_table(db: Connection) -> str | None:
    tables = set(inspect(db).get_table_names(_current_schema(db)))
    if VERSION_TABLE in tables:
        return VERSION_TABLE
    return ALEMBICS_VERSION_TABLE if {ALEMBICS_VERSION_TABLE, *TELLTALE_TABLES} <= tables else None


def _check_search_path(store: Store) -> None:
    """Keep to the default schema if release 0.1.0, which ignored the URL's search path, put the store there."""
    wanted = store.search_path
    if not wanted or revision(store):
        return
    store.search_path = None
    with store.read() as db:
        if _existing_version_table(db) == ALEMBICS_VERSION_TABLE:
            log.warning(
                "database_url: search_path is not used, since release 0.1.0 made this store in the schema '%s'; "
                "to move it, back it up and restore it into another database",
                _current_schema(db),
            )
            return
    store.search_path = wanted


def _migrate_if_needed(store: Store) -> None:
    """Apply every missing migration in one transaction, so that a process that is killed leaves the store as it was."""
    if (found := revision(store)) == HEAD:
        return
    from alembic import command, config, script

    from monitor.store.migrations import progress

    settings = config.Config()
    settings.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    steps = [step.revision for step in script.ScriptDirectory.from_config(settings).walk_revisions()][::-1]
    if found:
        _refuse_unknown(found, steps)
        print(UPGRADING, file=sys.stderr, flush=True)
    with progress.shown() if found else nullcontext(), store.write_alone(to_upgrade=True) as db:
        schema = _current_schema(db)
        if store.is_postgres and not schema:
            raise InputError("database_url: no schema on the search path exists; make one with CREATE SCHEMA")
        table = _existing_version_table(db) or (VERSION_TABLE if store.is_postgres else ALEMBICS_VERSION_TABLE)
        settings.attributes.update(connection=db, version_table=table, version_table_schema=schema)
        # Another process may have upgraded it while this one waited.
        if found := _revision_in(db):
            _refuse_unknown(found, steps)
        targets = steps[steps.index(found) + 1 :] if found else [HEAD]
        try:
            for target in progress.track(targets, len(targets), "upgrading the store"):
                command.upgrade(settings, target)
        except exc.ProgrammingError as error:
            if getattr(error.orig, "sqlstate", None) != DUPLICATE_TABLE:
                raise
            raise InputError(
                f"database_url: {error.orig}, and is not Turnwatch's; "
                "create a schema for Turnwatch and add ?search_path=NAME to the URL"
            ) from None


def _refuse_unknown(found: str, steps: list[str]) -> None:
    if found not in steps:
        raise InputError("a later version of Turnwatch wrote this database; upgrade Turnwatch")
