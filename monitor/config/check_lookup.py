"""Finds the code check that a configuration names: a built-in one, or a user's own function."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from judges import Check, checks
from monitor.config.section import suggest
from monitor.config.user_code import load_module


@dataclass(frozen=True, slots=True)
class CheckOrigin:
    """What another process needs to load a user's check. `source` is the file as it was, should it be edited later."""

    module: str
    name: str
    path: str | None = None
    source: bytes | None = None


_origins: dict[Callable[..., Any], CheckOrigin] = {}


def origin_of(function: Callable[..., Any]) -> CheckOrigin | None:
    """Return where `find_check` found a user's function, or None for a built-in check."""
    return _origins.get(function)


def find_check(source: str, folder: Path) -> Check:
    """Return the check that `name` or `file.py:function` stands for. Raises ValueError with the fix."""
    place, _, name = source.rpartition(":")
    if not place:
        if name not in checks.__all__:
            own = "Name your own as 'file.py:function'."
            raise ValueError(f"unknown check '{name}'. {suggest(name, checks.__all__)} {own}")
        built_in: Check = getattr(checks, name)
        return built_in
    try:
        module = load_module(place, folder)
        found = getattr(module, name, None)
    except Exception as error:
        raise ValueError(f"check: cannot load {place}: {type(error).__name__}: {error}") from None
    function = found.function if isinstance(found, Check) else found
    if not inspect.isfunction(function):
        raise ValueError(f"check: {place} has no function '{name}'")
    if inspect.iscoroutinefunction(function) or not inspect.signature(function).parameters:
        raise ValueError(f"check: {name} must be a plain function, not async, that takes the turn")
    check = found if isinstance(found, Check) else Check(function)
    if not check.is_built_in and function not in _origins:
        path = None if module.__name__ == place else module.__file__
        _origins[function] = CheckOrigin(module.__name__, name, path, Path(path).read_bytes() if path else None)
    return check
