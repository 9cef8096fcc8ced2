"""Runs users' own checks in a child process, under a time limit.

Python cannot end a thread, and a check may hang inside C code or exit the process. A child can be killed.
"""

import atexit
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any

from judges import Check, Turn, Verdict
from monitor.config.check_lookup import CheckOrigin, origin_of

LOAD_SECONDS = 120
"""A check's module may load a model when it is imported. That is not part of its time limit."""
# A check that hangs on every turn would cost its whole limit each time, and hold up all other work. So each stop is a
# strike, strikes fade with every turn that goes well, and at this many the check is paused.
MAX_STRIKES, STRIKES_KEPT_ON_SUCCESS = 10, 0.95
PAUSE_IN_TIME_LIMITS, SHORTEST_PAUSE_SECONDS = 10, 60


class _CheckStoppedError(Exception):
    """The child process gave no verdict. The message says why, as the end of a sentence about the check."""


class _CheckProcess:
    """The one child that runs all of this process's checks, one call at a time. It is started on demand."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.stopped: Counter[str] = Counter()
        self._child: subprocess.Popen[bytes] | None = None
        self._loaded: set[CheckOrigin] = set()
        atexit.register(self._kill_if_parent, os.getpid())

    def run(self, origin: CheckOrigin, settings: dict[str, Any], turn: Turn, seconds: float) -> Verdict:
        if self._child and self._child.poll() is not None:
            self._discard()
        if origin not in self._loaded:
            if failure := self._ask(LOAD_SECONDS, (origin.module, origin.path, origin.source), origin.name, None):
                self._discard()
                raise _CheckStoppedError(f"could not be loaded ({failure})")
            self._loaded.add(origin)
        verdict: Verdict = self._ask(seconds, (origin.module, None, None), origin.name, pickle.dumps((settings, turn)))
        return verdict

    def _ask(self, seconds: float, *request: Any) -> Any:
        child = self._child = self._child or _start_child()
        assert child.stdin and child.stdout
        deadline = time.monotonic() + seconds
        timer = threading.Timer(seconds, _kill, [child])
        timer.daemon = True
        timer.start()
        try:
            pickle.dump((seconds, *request), child.stdin)
            child.stdin.flush()
            return pickle.load(child.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            self._discard()
            if time.monotonic() >= deadline:
                raise _CheckStoppedError(f"timed out after {seconds:g} s (check_timeout_seconds)") from None
            raise _CheckStoppedError(f"ended its process with code {child.returncode}") from None
        except BaseException:
            self._discard()  # Its reply would be taken for the next request's.
            raise
        finally:
            timer.cancel()

    def _discard(self) -> None:
        child, self._child = self._child, None
        self._loaded.clear()
        if child:
            with suppress(OSError), child:
                _kill(child)
            child.wait()

    def _kill_if_parent(self, parent: int) -> None:
        if os.getpid() == parent:
            self._discard()


def _start_child() -> subprocess.Popen[bytes]:
    # A session of its own keeps Ctrl-C from it, and lets whatever it starts be killed with it.
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "monitor.runtime.check_process"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        start_new_session=True,
    )


def _kill(child: subprocess.Popen[bytes]) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            child.kill()
        elif child.returncode is None:
            os.killpg(child.pid, signal.SIGKILL)


@cache
def _check_process(_pid: int) -> _CheckProcess:
    """Return the child of the process with this id. A forked process must not share its parent's."""
    return _CheckProcess()


@dataclass(slots=True)
class _Strikes:
    count: float = 0
    paused_until: float = 0


@dataclass(frozen=True)
class TimeLimitedCheck(Check):
    """A user's check that runs in the child process. If it hangs or exits, the verdict is `error`."""

    seconds: float = 5
    _strikes: _Strikes = field(default_factory=_Strikes, compare=False, repr=False)

    def __call__(self, turn: Turn, **options: Any) -> Verdict:
        process, strikes, origin = _check_process(os.getpid()), self._strikes, origin_of(self.function)
        assert origin
        settings = _settings_of(self.using(**options) if options else self)
        with process.lock:
            if time.monotonic() < strikes.paused_until:
                reason = f"{self.name} was not run, since it keeps timing out or exiting"
            else:
                try:
                    verdict = process.run(origin, settings, turn, self.seconds)
                    strikes.count *= STRIKES_KEPT_ON_SUCCESS
                    return verdict
                except _CheckStoppedError as error:
                    reason = f"{self.name} {error}"
                strikes.count = min(strikes.count + 1, MAX_STRIKES)
                if strikes.count == MAX_STRIKES:
                    pause = max(SHORTEST_PAUSE_SECONDS, PAUSE_IN_TIME_LIMITS * self.seconds)
                    strikes.paused_until = time.monotonic() + pause
            process.stopped[reason] += 1
        return Verdict.errored(reason)


def with_time_limit(check: Check, seconds: float) -> Check:
    """Return a check that runs under a time limit, if it is a user's own. A built-in one is returned as it is."""
    if not origin_of(check.function):
        return check
    return TimeLimitedCheck(check.function, **_settings_of(check), seconds=seconds)


def _settings_of(check: Check) -> dict[str, Any]:
    return {setting.name: getattr(check, setting.name) for setting in fields(Check) if setting.name != "function"}


def take_stopped() -> Counter[str]:
    """Return how often checks were stopped or not run since the last call, by reason."""
    process = _check_process(os.getpid())
    stopped, process.stopped = process.stopped, Counter()
    return stopped
