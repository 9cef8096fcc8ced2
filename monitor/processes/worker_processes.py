"""The processes that run a server's jobs, so that receiving never waits for the interpreter behind them."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from socket import socket
from typing import Any

from monitor.runtime.context import Monitor

log = logging.getLogger(__name__)

STOP_WITHIN_SECONDS = 20
# Forked processes share what is loaded already. Elsewhere forking is unsafe, and each would load its own copy.
CAN_FORK = sys.platform == "linux"

Role = Callable[[Monitor], None]
"""Runs until `monitor.stopping`. It must survive pickling."""


def has_second_core() -> bool:
    return sys.platform == "linux" and len(os.sched_getaffinity(0)) > 1


class WorkerProcesses:
    """Make it before any thread starts."""

    def __init__(self, monitor: Monitor, roles: Sequence[Role], not_theirs: Sequence[socket]) -> None:
        self._monitor, self._roles, self._not_theirs = monitor, roles, not_theirs
        # They stop when this pipe closes, which it does even if the server is killed.
        self._theirs, self._lifeline = multiprocessing.Pipe(duplex=False)
        monitor.store.close()  # No connection may cross a fork. The store opens new ones.
        self._processes = [self._start(role, "fork" if CAN_FORK else "spawn") for role in roles]

    def _start(self, role: Role, method: str) -> BaseProcess:
        context: Any = multiprocessing.get_context(method)
        after_fork = self.let_go if method == "fork" else None
        process: BaseProcess = context.Process(target=_run, args=(role, self._monitor, self._theirs, after_fork))
        process.start()
        return process

    def keep_alive(self) -> None:
        for place, process in enumerate(self._processes):
            if not process.is_alive():
                log.error("one of the server's processes ended with code %s; starting another", process.exitcode)
                self._processes[place] = self._start(self._roles[place], "spawn")

    def let_go(self) -> None:
        """In a forked process: close what must end when the server does."""
        self._lifeline.close()
        for listener in self._not_theirs:
            listener.close()

    def close(self) -> None:
        self._lifeline.close()
        for process in self._processes:
            process.join(STOP_WITHIN_SECONDS)
            process.kill()  # Whatever it still holds is leased, and will be done again.
            process.join()


def _run(role: Role, monitor: Monitor, lifeline: Connection, after_fork: Callable[[], None] | None) -> None:
    def wait_for_close() -> None:
        with suppress(EOFError):
            lifeline.recv()
        monitor.stopping.set()

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if after_fork:
        after_fork()
    threading.Thread(target=wait_for_close, daemon=True).start()
    with closing(monitor):
        role(monitor)
