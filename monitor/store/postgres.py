"""Connections to PostgreSQL that work through a pooler and never wait for ever.

PgBouncer refuses settings in the startup packet, and in transaction mode gives each transaction another session. So
every setting is made with `SET LOCAL`, and prepared statements are used only on a direct connection.
"""

import re
import time
from collections.abc import Generator
from typing import Any

import psycopg
from psycopg import sql
from psycopg.errors import ConnectionTimeout
from sqlalchemy import URL, Engine, event, exc, make_url

from monitor.core.errors import InputError

# A frozen server costs a request one ping and one attempt to connect, or one silence and one probe. Either sum must
# leave room within the ten seconds after which OTLP clients give up.
PING_SECONDS = 2
CONNECT_SECONDS = 4
PROBE_AFTER_SECONDS = 2
SEARCH_PATH_OPTION = re.compile(r"(?:-c\s*|--)search[_-]path=((?:\\.|\S)*)")


class WatchedConnection(psycopg.Connection[Any]):
    """A connection that raises ConnectionTimeout when the server stops answering.

    A slow query is as silent as a frozen server, and the server's own timeouts freeze with it. So during a silence,
    a second connection asks whether the server still answers.
    """

    longest_silence: float = PING_SECONDS
    """How long a statement may go unanswered, even by a server that is alive. Each transaction sets its own."""
    parameters: dict[str, Any]

    def wait(self, gen: Any, *arguments: Any, **options: Any) -> Any:
        """Run one exchange with the server. All of psycopg's waiting goes through this method."""
        try:
            return super().wait(self._watched(gen), *arguments, **options)
        except ConnectionTimeout:
            self.pgconn.finish()
            raise

    def _watched(self, exchange: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        heard = probed = time.monotonic()
        try:
            waiting_for = next(exchange)
            while True:
                # psycopg resumes the exchange ten times a second, with a false value if the socket is not ready.
                ready = yield waiting_for
                now = time.monotonic()
                if ready:
                    heard = probed = now
                elif now - heard > self.longest_silence:
                    raise ConnectionTimeout(f"no answer for {self.longest_silence:g} seconds")
                elif now - probed > PROBE_AFTER_SECONDS:
                    self._probe()
                    probed = time.monotonic()
                waiting_for = exchange.send(ready)
        except StopIteration as finished:
            return finished.value

    def _probe(self) -> None:
        try:
            connect(self.parameters).close()
        except ConnectionTimeout:
            raise
        except psycopg.OperationalError:
            pass  # A refusal, such as "too many connections", is an answer.


def connect(parameters: dict[str, Any]) -> WatchedConnection:
    """Open a connection with libpq's parameters, and check that the server behind any pooler answers."""
    parameters = {"connect_timeout": CONNECT_SECONDS, **parameters}
    connection = WatchedConnection.connect(**parameters)
    connection.parameters, connection.longest_silence = parameters, PING_SECONDS
    try:
        connection.autocommit = True
        backend = connection.execute("SELECT pg_backend_pid()").fetchone()
        connection.autocommit = False
    except psycopg.Error:
        connection.close()
        raise
    # A pooler makes up the process id that it announces at login.
    if backend != (connection.info.backend_pid,):
        connection.prepare_threshold = None
    return connection


def watch_connections(engine: Engine) -> None:
    """Make an engine use `WatchedConnection`, with a short deadline for the ping that precedes each transaction."""

    @event.listens_for(engine, "do_connect")
    def open_watched(_dialect: Any, _record: Any, _arguments: Any, parameters: dict[str, Any]) -> WatchedConnection:
        return connect(parameters)

    @event.listens_for(engine, "checkin")
    def reset_deadline(connection: WatchedConnection | None, _record: Any) -> None:
        if connection is not None:
            connection.longest_silence = PING_SECONDS


def parse_url(database_url: str) -> tuple[URL, str | None]:
    """Return the URL to connect to, and the search path that was taken out of it, if it had one.

    The path may be given as `?search_path=name` or as libpq's `?options=-csearch_path%3Dname`.
    """
    try:
        url = make_url(database_url)
    except (exc.ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgres", "postgresql"):
        raise InputError("database_url: expected postgresql://user:password@host/name; leave it out for SQLite")
    options = " ".join(url.normalized_query.get("options", ()))
    paths = [re.sub(r"\\(.)", r"\1", path) for path in SEARCH_PATH_OPTION.findall(options)]
    paths += url.normalized_query.get("search_path", ())
    url = url.set(drivername="postgresql+psycopg").difference_update_query(["options", "search_path"])
    if others := SEARCH_PATH_OPTION.sub("", options).strip():
        url = url.update_query_dict({"options": others})
    return url, paths[-1] if paths else None


def set_search_path(search_path: str) -> str:
    """Return the statement that sets the search path for one transaction."""
    return sql.SQL("SELECT set_config('search_path', {}, true)").format(search_path).as_string()
