"""Shares requests between the server and a forked copy of it, since Python runs one thread at a time."""

import logging
import multiprocessing
import os
import queue
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from monitor.core.errors import UnavailableError
from monitor.ingest.receiving.pressure import receiver_load
from monitor.ingest.senders import current_sender, sent_by
from monitor.runtime.context import Monitor

log = logging.getLogger(__name__)

T = TypeVar("T")
LONGEST_WAIT_SECONDS = 1
"""After this, a request runs beside the others: two huge ones must not hold up every small one."""

_forked: list[Monitor] = []


class _Cores:
    def __init__(self, _monitor: Monitor) -> None:
        self.free: queue.LifoQueue[Executor | None] | None = None
        """None stands for this process."""


def on_a_free_core(monitor: Monitor, store: Callable[..., T], *arguments: Any) -> T:
    """Call `store(monitor, *arguments)` in whichever receiving process is free. It must be safe to repeat."""
    with receiver_load(monitor).storing():
        return _on_a_free_core(monitor, store, *arguments)


def _on_a_free_core(monitor: Monitor, store: Callable[..., T], *arguments: Any) -> T:
    if (free := monitor.once(_Cores).free) is None:
        return store(monitor, *arguments)
    try:
        core = free.get(timeout=LONGEST_WAIT_SECONDS)
    except queue.Empty:
        return store(monitor, *arguments)
    try:
        if core:
            try:
                with suppress(BrokenExecutor):
                    result: T = core.submit(_call, current_sender(), store, *arguments).result()
                    return result
            except UnavailableError:
                monitor.store.failed_at = time.monotonic()  # This process answers `/readyz`.
                raise
            log.error("the second receiving process has ended; one core takes all requests until a restart")
            core = None
        return store(monitor, *arguments)
    finally:
        free.put(core)


@contextmanager
def second_core(monitor: Monitor, after_fork: Callable[[], None]) -> Iterator[None]:
    """Fork a second receiving process. Enter it while no other thread runs and the store has no open connection."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork"), _begin, (monitor, after_fork)) as other:
        other.submit(os.getpid).result()
        free = monitor.once(_Cores).free = queue.LifoQueue()
        free.put(None)
        free.put(other)  # First choice, which keeps this process free for the dashboard.
        yield


def _begin(monitor: Monitor, after_fork: Callable[[], None]) -> None:
    def end_with_the_server() -> None:
        server = multiprocessing.parent_process()
        assert server
        server.join()
        os._exit(0)

    # A signal to the whole group must not cut short the requests that the server is still draining.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    after_fork()
    _forked.append(monitor)
    threading.Thread(target=end_with_the_server, daemon=True).start()


def _call(sender: str | None, store: Callable[..., T], *arguments: Any) -> T:
    with sent_by(sender):
        return store(_forked[0], *arguments)
