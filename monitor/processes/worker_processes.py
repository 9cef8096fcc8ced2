"""The processes that run a server's jobs, so that receiving never waits for the interpreter behind them."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from socket import socket
from typing import Any

from monitor.runtime.context import Monitor
from monitor.runtime.generation import Membership, inherit_membership, membership_of

log = logging.getLogger(__name__)

STOP_WITHIN_SECONDS = 20
# Forked processes share what is loaded already. Elsewhere forking is unsafe, and each would load its own copy.
CAN_FORK = sys.platform == "linux"

Role = Callable[[Monitor], None]
"""The function that a child process runs until `monitor.stopping` is set. It must be picklable."""


def has_second_core() -> bool:
    """Return whether this process may use two cores, on a system where it can fork."""
    return sys.platform == "linux" and len(os.sched_getaffinity(0)) > 1


class WorkerProcesses:
    """A server's child processes, one for each role. Make it before any thread starts, since it forks."""

    def __init__(self, monitor: Monitor, roles: Sequence[Role], listeners: Sequence[socket]) -> None:
        self._monitor, self._roles, self._listeners = monitor, roles, listeners
        # They stop when this pipe closes, which it does even if the server is killed.
        self._childs_end, self._lifeline = multiprocessing.Pipe(duplex=False)
        monitor.store.close()  # No connection may cross a fork. The store opens new ones.
        self._processes = [self._start(role, "fork" if CAN_FORK else "spawn") for role in roles]

    def _start(self, role: Role, method: str) -> BaseProcess:
        context: Any = multiprocessing.get_context(method)
        after_fork = self.close_inherited if method == "fork" else None
        arguments = (role, self._monitor, membership_of(self._monitor), self._childs_end, after_fork)
        process: BaseProcess = context.Process(target=_run, args=arguments)
        process.start()
        return process

    def keep_alive(self) -> None:
        """Start a new process in place of each that has died."""
        for place, process in enumerate(self._processes):
            if not process.is_alive():
                log.error("one of the server's processes ended with code %s; starting another", process.exitcode)
                self._processes[place] = self._start(self._roles[place], "spawn")

    def close_inherited(self) -> None:
        """Close, in a forked process, the pipe and sockets that must end when the server does."""
        self._lifeline.close()
        for listener in self._listeners:
            listener.close()

    def ask_to_stop(self) -> None:
        """Tell the processes to stop once their batches are done."""
        self._lifeline.close()

    def close(self) -> None:
        """Stop the processes, and kill those that have not stopped in time."""
        self.ask_to_stop()
        deadline = time.monotonic() + STOP_WITHIN_SECONDS
        for process in self._processes:
            process.join(max(0, deadline - time.monotonic()))
            process.kill()  # Whatever it still holds is leased, and will be done again.
            process.join()


def _run(
    role: Role, monitor: Monitor, server: Membership, lifeline: Connection, after_fork: Callable[[], None] | None
) -> None:
    def wait_for_close() -> None:
        with suppress(EOFError):
            lifeline.recv()
        monitor.stopping.set()

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    inherit_membership(monitor, server)
    if after_fork:
        after_fork()
    threading.Thread(target=wait_for_close, daemon=True).start()
    with closing(monitor):
        role(monitor)
