"""The tables of all the store's modules together."""

import pkgutil
from functools import cache
from importlib import import_module

from sqlalchemy import MetaData

import monitor.store
from monitor.store.sql import metadata


@cache
def whole_schema() -> MetaData:
    for module in pkgutil.iter_modules(monitor.store.__path__):
        import_module(f"monitor.store.{module.name}")
    return metadata
