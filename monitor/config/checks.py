"""Finds the code check that a configuration names: a built-in one, or a user's own function."""

import inspect
import sys
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from judges import Check, checks
from judges.version import version_of
from monitor.config.section import suggest


def find_check(source: str, folder: Path) -> Check:
    """Raises ValueError with the fix."""
    place, _, name = source.rpartition(":")
    if not place:
        if name not in checks.__all__:
            own = "Name your own as 'file.py:function'."
            raise ValueError(f"unknown check '{name}'. {suggest(name, checks.__all__)} {own}")
        built_in: Check = getattr(checks, name)
        return built_in
    try:
        found = getattr(_load(place, folder), name, None)
    except Exception as error:
        raise ValueError(f"check: cannot load {place}: {type(error).__name__}: {error}") from None
    function = found.function if isinstance(found, Check) else found
    if not inspect.isfunction(function):
        raise ValueError(f"check: {place} has no function '{name}'")
    if inspect.iscoroutinefunction(function) or not inspect.signature(function).parameters:
        raise ValueError(f"check: {name} must be a plain function, not async, that takes the turn")
    return found if isinstance(found, Check) else Check(function)


def _load(place: str, folder: Path) -> ModuleType:
    path = folder / (place if place.endswith(".py") else place.replace(".", "/") + ".py")
    if not place.endswith(".py") and not path.exists():
        return import_module(place)
    # Named by its content, so that a file with several checks runs once and cannot shadow a package.
    name = f"turnwatch_checks_{version_of(path.resolve(), path.read_bytes())}"
    if name not in sys.modules:
        spec = spec_from_file_location(name, path)
        assert spec and spec.loader
        sys.modules[name] = module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
