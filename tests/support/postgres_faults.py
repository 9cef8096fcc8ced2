"""Ways to make the tests' own PostgreSQL misbehave."""

import os
import signal
from contextlib import contextmanager, suppress

import psycopg

from tests.support.processes import family_of


def execute(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        result = connection.execute(statement)
        return result.fetchall() if result.description else None


def set_read_only(url, value):
    server, _, name = url.rpartition("/")
    execute(f"{server}/postgres", f"ALTER DATABASE {name} SET default_transaction_read_only = {value}")
    execute(f"{server}/postgres", f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}'")


@contextmanager
def frozen(server):
    def send(number):
        for pid in pids:
            with suppress(ProcessLookupError):
                os.kill(pid, number)

    pids = [int((server.folder / "postmaster.pid").read_text().split()[0])]
    send(signal.SIGSTOP)
    try:
        pids = family_of(pids[0])
        send(signal.SIGSTOP)
        yield
    finally:
        send(signal.SIGCONT)
