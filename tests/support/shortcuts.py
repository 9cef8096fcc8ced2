"""Spares each of the many tests that open a new store the work that is the same for all."""

import shutil
from contextlib import closing

from sqlalchemy import Engine, event

from monitor.store.engine import DATABASE_FILE, Store


class CompiledStatements(dict):
    """SQLAlchemy's cache of compiled SQL, by kind of database. Its own is for one engine, and so for one test."""

    def get(self, key, default=None):
        return super().get((key[0].name, *key[1:]), default)

    def __setitem__(self, key, value):
        super().__setitem__((key[0].name, *key[1:]), value)


def share_compiled_statements():
    cache = CompiledStatements()
    event.listen(Engine, "engine_connect", lambda connection: connection.execution_options(compiled_cache=cache))


def migrated_file(folder):
    """Return a SQLite store with every table and no rows."""
    with closing(Store.open(folder)) as store:
        return store.file


def copy_if_new(empty_store, data_dir):
    if not data_dir.exists():
        data_dir.mkdir(mode=0o700)
        shutil.copy(empty_store, data_dir / DATABASE_FILE)
