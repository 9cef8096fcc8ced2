"""Connections and transactions, on SQLite or PostgreSQL."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, make_url

from monitor.config import Config
from monitor.core.errors import InputError, UnavailableError

__all__ = ["Connection", "Store"]

DATABASE_FILE = "turnwatch.db"
LOCK_WAIT_SECONDS = 20
INTAKE_LOCK, JOBS_LOCK = 0x7475726E01, 0x7475726E02
SQLITE_PRAGMAS = (
    "journal_mode = WAL",
    "synchronous = FULL",  # An acknowledged span must outlive a power cut.
    "foreign_keys = ON",
    "temp_store = MEMORY",
    "cache_size = -16000",
    "journal_size_limit = 16000000",
)


class Store:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.is_postgres = engine.dialect.name == "postgresql"
        # SQLite's own wait for its writer lock polls with long sleeps; threads queue here instead.
        self._sqlite_writer = threading.Lock()

    @classmethod
    def open(cls, data_dir: Path, database_url: str | None = None) -> "Store":
        from monitor.store.migrations import upgrade

        store = cls(_postgres(database_url) if database_url else _sqlite(data_dir))
        upgrade(store)
        return store

    @classmethod
    def of(cls, config: Config) -> "Store":
        return cls.open(config.data_dir, config.database_url.get_secret_value() if config.database_url else None)

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent snapshot."""
        with self._transaction("BEGIN", "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY") as db:
            yield db

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A job's transaction. Jobs compute side by side and write in turn, so keep it short."""
        with self._writing(f"SELECT pg_advisory_xact_lock({JOBS_LOCK})") as db:
            yield db

    @contextmanager
    def write_intake(self) -> Iterator[Connection]:
        """A receiver's transaction. On PostgreSQL many run at once, so it must lock rows in key order."""
        with self._writing(f"SELECT pg_advisory_xact_lock_shared({INTAKE_LOCK})") as db:
            yield db

    @contextmanager
    def write_alone(self) -> Iterator[Connection]:
        """A transaction beside which nothing else writes."""
        with self._writing(f"SELECT pg_advisory_xact_lock({JOBS_LOCK}), pg_advisory_xact_lock({INTAKE_LOCK})") as db:
            yield db

    @contextmanager
    def _writing(self, postgres_lock: str) -> Iterator[Connection]:
        if not self.is_postgres and not self._sqlite_writer.acquire(timeout=LOCK_WAIT_SECONDS):
            raise UnavailableError("the database is busy")
        try:
            with self._transaction("BEGIN IMMEDIATE", postgres_lock) as db:
                yield db
        finally:
            if not self.is_postgres:
                self._sqlite_writer.release()

    @contextmanager
    def _transaction(self, on_sqlite: str, on_postgres: str) -> Iterator[Connection]:
        try:
            with self.engine.begin() as db:
                db.exec_driver_sql(on_postgres if self.is_postgres else on_sqlite)
                yield db
        except exc.TimeoutError as error:
            raise UnavailableError("the database is busy") from error
        except exc.DBAPIError as error:
            if type(error) not in (exc.OperationalError, exc.InterfaceError, exc.DatabaseError):
                raise
            cause = str(error.orig).partition("\n")[0]
            raise UnavailableError(f"the database is unavailable: {cause}") from error


def _engine(url: URL, **options: Any) -> Engine:
    return create_engine(
        url,
        hide_parameters=True,
        pool_size=8,
        max_overflow=24,
        pool_timeout=LOCK_WAIT_SECONDS,
        **options,
    )


def _sqlite(data_dir: Path) -> Engine:
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"data_dir: cannot use {data_dir}: {error.strerror}") from None
    url = URL.create("sqlite", database=str(data_dir / DATABASE_FILE))
    engine = _engine(url, connect_args={"timeout": LOCK_WAIT_SECONDS, "isolation_level": None})

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _record: Any) -> None:
        # A drained queue and expired text give their space back. On a file in use, this would wait for the writer.
        if connection.execute("PRAGMA page_count").fetchone() == (0,):
            connection.execute("PRAGMA auto_vacuum = FULL")
        for pragma in SQLITE_PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _postgres(database_url: str) -> Engine:
    try:
        url = make_url(database_url)
    except (exc.ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgres", "postgresql"):
        raise InputError("database_url: expected postgresql://user:password@host/name; leave it out for SQLite")
    options = {"connect_timeout": 5, "options": f"-c lock_timeout={LOCK_WAIT_SECONDS}s -c jit=off"}
    return _engine(url.set(drivername="postgresql+psycopg"), pool_pre_ping=True, connect_args=options)
