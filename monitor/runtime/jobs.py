"""The two kinds of job."""

from collections.abc import Callable
from dataclasses import dataclass

from monitor.runtime.context import Monitor
from monitor.store.queues import GATHER_FOR
from monitor.store.work import Lease


@dataclass(frozen=True, slots=True)
class Stage:
    """A job that works through the queue of its name. `run` must finish or retry every lease."""

    name: str
    run: Callable[[Monitor, list[Lease]], None]
    batch: int = 200
    calls_out: bool = False
    """It waits on another service, so it gets its own thread and paces its own retries."""
    gathers_for: int = GATHER_FOR
    """Rows due this soon only wait for changes to gather: they are backlog already, and `run-once` takes them.

    Rows due later wait for a time of their own, such as a session going quiet.
    """
    threads: int = 1
    """How many of its batches one process runs at once, if it calls out."""
    redo_if_outdated: bool = False
    """What a process with an outdated configuration did in this stage is done again by a current one."""


@dataclass(frozen=True, slots=True)
class PeriodicJob:
    """A job that runs on a timer, in one process at a time. `every` gives the period, or None if it is switched off."""

    name: str
    run: Callable[[Monitor], bool | None]
    """Returns True when it has more to do at once."""
    every: Callable[[Monitor], int | None]


Job = Stage | PeriodicJob
