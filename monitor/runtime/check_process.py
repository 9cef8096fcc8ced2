"""The child process in which users' own checks run. `user_checks.py` starts it and sends it pickled requests.

It imports as little as it can, since it is started again after each check that had to be killed.
"""

import os
import pickle
import signal
import sys
from importlib import import_module
from types import ModuleType
from typing import Any

from judges import Check

# If the parent dies while a check hangs, nobody else would end this process.
SELF_DESTRUCT_AFTER_SECONDS = 5


def main() -> None:
    """Answer requests from standard input until it closes."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # A check that prints or reads must not disturb the exchange.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    while requests.peek(1):
        seconds, module, attribute, rest = pickle.load(requests)
        _set_alarm(seconds + SELF_DESTRUCT_AFTER_SECONDS)
        reply = _answer(module, attribute, rest)
        _set_alarm(0)
        sys.stdout.flush()
        pickle.dump(reply, replies)
        replies.flush()
    os._exit(0)  # A thread that a check started must not keep the process alive.


def _answer(module: tuple[str, str | None, bytes | None], attribute: str, rest: bytes | None) -> Any:
    """Run a check on the pickled settings and turn in `rest`. Without them, load it and return None, or why not."""
    try:
        found = getattr(_load(*module), attribute)
    except Exception as error:
        return type(error).__name__
    if rest is None:
        return None
    # Unpickled only now, since an option may be of a type that the user's module defines.
    settings, turn = pickle.loads(rest)
    return Check(found.function if isinstance(found, Check) else found, **settings)(turn)


def _load(name: str, path: str | None, source: bytes | None) -> ModuleType:
    if name not in sys.modules and path and source is not None:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = path
        exec(compile(source, path, "exec", dont_inherit=True), module.__dict__)
    return import_module(name)


def _set_alarm(seconds: float) -> None:
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_REAL, seconds)


if __name__ == "__main__":
    main()
