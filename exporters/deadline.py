"""Sets a deadline for a whole call.

HTTP libraries time each read separately, so a peer that sends a byte now and then could hold them for ever.
"""

import threading
from collections import Counter
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")
MAX_ABANDONED_CALLS = 4
"""For each peer. A thread cannot be ended, so more are not started until one of these returns."""

_abandoned: Counter[Hashable] = Counter()
_lock = threading.Lock()


def call_within(seconds: float, peer: Hashable, function: Callable[[], T]) -> T:
    """Return `function()`, or raise TimeoutError after `seconds`. The call then goes on in the background."""
    if _abandoned[peer] >= MAX_ABANDONED_CALLS:
        raise TimeoutError
    outcome: Future[T] = Future()

    def call() -> None:
        try:
            outcome.set_result(function())
        except BaseException as error:
            outcome.set_exception(error)

    def count_abandoned(change: int) -> None:
        with _lock:
            _abandoned[peer] += change

    threading.Thread(target=call, daemon=True).start()
    try:
        return outcome.result(seconds)
    except TimeoutError:
        count_abandoned(1)
        outcome.add_done_callback(lambda _: count_abandoned(-1))
        raise
