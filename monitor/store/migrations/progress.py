"""Shows how far an upgrade is: as bars on a terminal, and elsewhere as a line now and then."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from rich.console import Console
from rich.progress import Progress, TimeElapsedColumn

T = TypeVar("T")

LINE_EVERY_SECONDS = 10

_bars: ContextVar[Progress | None] = ContextVar("upgrade_bars", default=None)


@contextmanager
def shown() -> Iterator[None]:
    """Show the progress of what the code inside gives to `track`."""
    columns = (*Progress.get_default_columns()[:3], TimeElapsedColumn())
    bars = Progress(*columns, console=Console(stderr=True), disable=not sys.stderr.isatty(), redirect_stdout=False)
    token = _bars.set(bars)
    try:
        if bars.disable:
            yield
        else:
            with bars:
                yield
    finally:
        _bars.reset(token)


def track(steps: Iterable[T], total: int, title: str) -> Iterator[T]:
    """Yield the steps of some work, of which there are about `total`, and count each when the next is asked for."""
    if (bars := _bars.get()) is None or not total:
        yield from steps
        return
    task, said_at = bars.add_task(title, total=total), time.monotonic()
    for done, step in enumerate(steps, 1):
        yield step
        bars.advance(task)
        if bars.disable and time.monotonic() - said_at >= LINE_EVERY_SECONDS:
            said_at = time.monotonic()
            print(f"turnwatch: {title}: {min(1, done / total):.0%}", file=sys.stderr, flush=True)
    bars.update(task, completed=total)
