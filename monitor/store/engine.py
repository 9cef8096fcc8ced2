"""Connections and transactions, on SQLite or PostgreSQL."""

import math
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, exc

from monitor.config import Config
from monitor.core.errors import InputError, UnavailableError
from monitor.store import at_commit, locks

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
# PostgreSQL's error codes (SQLSTATE), whole or by their two-character class.
READ_ONLY, DAMAGED, PAST_A_LIMIT, DEADLOCK = "25006", ("XX001", "XX002"), "54", "40P01"
# The driver calls these programming errors, but they come from the database's state: no privilege, no table, no schema.
MISCONFIGURED = ("42501", "42P01", "3F000")
OUTAGES = (exc.OperationalError, exc.InterfaceError, exc.InternalError, exc.DatabaseError)


class DamagedStoreError(UnavailableError):
    """The database's files are corrupt. Waiting will not help."""


class WriteConflictError(UnavailableError):
    """Another transaction got in the way of this one, which was rolled back. It can be tried again at once."""


@dataclass(frozen=True, slots=True)
class _TransactionKind:
    """How one kind of transaction begins on each database, and how long it waits on PostgreSQL, in seconds."""

    on_sqlite: str
    on_postgres: str
    longest_silence: float = 300
    longest_lock_wait: float | None = None
    longest_idle: int = 0
    """The server ends a transaction that idles this long, so that a frozen process cannot keep its locks."""


READ = _TransactionKind("BEGIN", "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
JOB = _TransactionKind("BEGIN IMMEDIATE", f"SELECT pg_advisory_xact_lock({JOBS_LOCK})", longest_idle=120)
SIDE_BY_SIDE = _TransactionKind(
    "BEGIN IMMEDIATE", f"SELECT pg_advisory_xact_lock_shared({JOBS_LOCK})", longest_idle=120
)
UNLOCKED = _TransactionKind("BEGIN IMMEDIATE", "", longest_idle=120)
# A sender must get its 503 before it gives up.
INTAKE = _TransactionKind("BEGIN IMMEDIATE", f"SELECT pg_advisory_xact_lock_shared({INTAKE_LOCK})", 8, 6, 120)
# A restore takes as long as the store is large.
ALONE = _TransactionKind(
    "BEGIN IMMEDIATE", f"SELECT pg_advisory_xact_lock({JOBS_LOCK}), pg_advisory_xact_lock({INTAKE_LOCK})", math.inf
)
# Processes that start during an upgrade wait for its end.
UPGRADE = replace(ALONE, longest_lock_wait=7 * 24 * 3600)


class Store:
    """The database. Its transactions raise UnavailableError when it is down, busy, read-only, full or damaged."""

    def __init__(self, engine: Engine, search_path: str | None = None) -> None:
        self.engine = engine
        self.is_postgres = engine.dialect.name == "postgresql"
        self.search_path = search_path
        self.failed_at = -math.inf
        """When a transaction last found the database unavailable, by `time.monotonic`."""
        # SQLite's own wait for its writer lock polls with long sleeps; threads queue here instead.
        self._sqlite_writer = threading.Lock()
        self._is_unresponsive = False
        self._retrying = threading.Lock()

    @classmethod
    def open(cls, data_dir: Path, database_url: str | None = None) -> "Store":
        """Open a store, creating or migrating it as needed. Without a URL it is SQLite, in `data_dir`."""
        from monitor.store.migrations import upgrade

        store = cls.connect(data_dir, database_url)
        try:
            upgrade(store)
        except BaseException:
            store.close()
            raise
        return store

    @classmethod
    def connect(cls, data_dir: Path, database_url: str | None = None) -> "Store":
        """Return a store as it is, without migrating it."""
        if not database_url:
            return cls(_sqlite_engine(data_dir))
        from monitor.store import postgres  # The driver takes a while to import.

        url, search_path = postgres.parse_url(database_url)
        engine = _engine(url, pool_pre_ping=True)
        postgres.watch_connections(engine)
        return cls(engine, search_path)

    @classmethod
    def of(cls, config: Config) -> "Store":
        """Open the store that a configuration names."""
        return cls.open(config.data_dir, config.database_url.get_secret_value() if config.database_url else None)

    @property
    def file(self) -> Path:
        """SQLite's database file."""
        return Path(str(self.engine.url.database))

    @property
    def damage_file(self) -> Path:
        """The file in which a process notes that SQLite's database is corrupt, for the others to see."""
        return Path(f"{self.file}.damaged")

    @property
    def has_just_failed(self) -> bool:
        """Whether the database was unavailable moments ago. A process that is stopping then skips its last writes."""
        return time.monotonic() - self.failed_at < 10

    def close(self) -> None:
        """Close the idle connections. The store opens new ones if it is used again."""
        self.engine.dispose()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Begin a read-only transaction, which sees one consistent snapshot."""
        with self._transaction(READ) as db:
            yield db

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """Begin a transaction beside which no job writes. It holds up every worker, so keep it short and rare."""
        with self._writing(JOB) as db:
            yield db

    @contextmanager
    def write_side_by_side(self, *wanted: locks.Lock) -> Iterator[Connection]:
        """Begin a job's transaction that, on PostgreSQL, runs beside others of its kind but never beside `write`.

        It may write only what its leases and its locks cover. `store.locks` gives the order in which to take those.
        """
        with self._writing(SIDE_BY_SIDE) as db, at_commit.collecting(db):
            locks.take(db, *wanted)
            yield db

    @contextmanager
    def write_unlocked(self) -> Iterator[Connection]:
        """Begin a transaction that takes no lock on PostgreSQL: for claiming or renewing leases, or for one row."""
        with self._writing(UNLOCKED) as db:
            yield db

    @contextmanager
    def write_intake(self) -> Iterator[Connection]:
        """Begin a receiver's transaction. On PostgreSQL many run at once, so it must lock rows in key order.

        Every database error becomes UnavailableError, so that the sender keeps its data and tries again.
        """
        try:
            with self._writing(INTAKE) as db, at_commit.collecting(db):
                yield db
        except exc.DBAPIError as error:
            # The error's message may quote the data.
            raise UnavailableError(f"the database refused a write with {type(error.orig).__name__}") from None

    @contextmanager
    def write_alone(self, *, to_upgrade: bool = False) -> Iterator[Connection]:
        """Begin a transaction beside which no job or receiver writes."""
        with self._writing(UPGRADE if to_upgrade else ALONE) as db:
            yield db

    def explain(self, error: BaseException) -> UnavailableError:
        """Convert a driver's error to the one that users read, and remember that the store has failed."""
        self.failed_at = time.monotonic()
        cause, sqlstate = str(error).partition("\n")[0], getattr(error, "sqlstate", None)
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return self.note_damage(cause)
        if sqlstate in DAMAGED:
            return self.note_damage(cause)
        if sqlstate == READ_ONLY:
            # After a failover, only a new connection reaches the new primary.
            self.engine.pool.dispose()
            cause = "it is read-only"
        return UnavailableError(f"the database is unavailable: {cause}")

    def note_damage(self, cause: str) -> DamagedStoreError:
        """Tell the other processes on a SQLite store that it is corrupt, and return the error to raise."""
        error = DamagedStoreError(f"the database is damaged ({cause}); restore a backup into an empty store")
        if not self.is_postgres:
            with suppress(OSError):
                self.damage_file.write_text(str(error), encoding="utf-8")
        return error

    @contextmanager
    def _writing(self, kind: _TransactionKind) -> Iterator[Connection]:
        if not self.is_postgres and not self._sqlite_writer.acquire(timeout=LOCK_WAIT_SECONDS):
            raise UnavailableError("the database is busy")
        try:
            with self._transaction(kind) as db:
                yield db
        finally:
            if not self.is_postgres:
                self._sqlite_writer.release()

    @contextmanager
    def _transaction(self, kind: _TransactionKind) -> Iterator[Connection]:
        try:
            with self._connect() as db, db.begin():
                if self.is_postgres:
                    self._begin_on_postgres(db, kind)
                else:
                    db.exec_driver_sql(kind.on_sqlite)
                yield db
        except exc.TimeoutError as error:
            raise UnavailableError("the database is busy") from error
        except exc.DBAPIError as error:
            sqlstate = getattr(error.orig, "sqlstate", None) or ""
            if sqlstate == DEADLOCK:
                raise WriteConflictError("the database is busy: two writes waited for each other") from error
            is_outage = type(error) in OUTAGES and not sqlstate.startswith(PAST_A_LIMIT)
            if not is_outage and sqlstate not in MISCONFIGURED:
                raise
            self._is_unresponsive = type(error.orig).__name__ == "ConnectionTimeout"
            raise self.explain(error.orig or error) from error

    def _connect(self) -> Connection:
        if not self._is_unresponsive:
            return self.engine.connect()
        # One thread finds out whether the server is back. If all did, they would leave none for other requests.
        if not self._retrying.acquire(timeout=0.25):
            raise self.explain(TimeoutError("it does not answer"))
        try:
            db = self.engine.connect()
            self._is_unresponsive = False
            return db
        finally:
            self._retrying.release()

    def _begin_on_postgres(self, db: Connection, kind: _TransactionKind) -> None:
        from monitor.store.postgres import set_search_path

        connection: Any = db.connection.dbapi_connection
        connection.longest_silence = kind.longest_silence
        statements = [
            f"SET LOCAL lock_timeout = '{kind.longest_lock_wait or LOCK_WAIT_SECONDS}s'",
            f"SET LOCAL idle_in_transaction_session_timeout = '{kind.longest_idle}s'",
            "SET LOCAL jit = off",
            kind.on_postgres,
            *([set_search_path(self.search_path)] if self.search_path else []),
        ]
        db.exec_driver_sql("; ".join(filter(None, statements)), execution_options={"no_parameters": True})


def _engine(url: URL, **options: Any) -> Engine:
    return create_engine(
        url,
        hide_parameters=True,
        pool_size=8,
        max_overflow=24,
        pool_timeout=LOCK_WAIT_SECONDS,
        **options,
    )


def _sqlite_engine(data_dir: Path) -> Engine:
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
