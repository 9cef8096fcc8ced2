"""Every area, in turn."""

import pkgutil
from collections.abc import Iterator
from importlib import import_module

from monitor.diagnostics import doctor
from monitor.diagnostics.doctor.finding import Finding
from monitor.runtime.context import Monitor


def examine(monitor: Monitor) -> Iterator[Finding]:
    for module in pkgutil.iter_modules(doctor.__path__):
        if module.name not in ("examination", "finding"):
            yield from import_module(f"{doctor.__name__}.{module.name}").examine(monitor)
