"""Runs all of the doctor's checks."""

import pkgutil
from collections.abc import Iterator
from importlib import import_module

from monitor.core.errors import UnavailableError
from monitor.diagnostics import doctor
from monitor.diagnostics.doctor.finding import Finding
from monitor.runtime.context import Monitor


def examine(monitor: Monitor) -> Iterator[Finding]:
    """Yield the findings of every module in this package. One that cannot use the store does not stop the others."""
    for module in pkgutil.iter_modules(doctor.__path__):
        if module.name not in ("examination", "finding"):
            try:
                yield from import_module(f"{doctor.__name__}.{module.name}").examine(monitor)
            except UnavailableError as error:
                yield Finding("problem", module.name, f"could not be checked: {error}")
