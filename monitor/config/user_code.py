"""Loads a user's own Python, named in the configuration as a file or a module."""

import sys
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from judges.version import version_of


def load_module(place: str, folder: Path) -> ModuleType:
    path = folder / (place if place.endswith(".py") else place.replace(".", "/") + ".py")
    if not place.endswith(".py") and not path.exists():
        return import_module(place)
    # Named by its content, so that a file with several checks runs once and cannot shadow a package.
    name = f"turnwatch_own_{version_of(path.resolve(), path.read_bytes())}"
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
