"""What every stage, route and command works with."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from monitor.config import Config
from monitor.core import clock
from monitor.privacy.key import load_key
from monitor.store import Store
from monitor.store.health import StoreHealth

if TYPE_CHECKING:
    from monitor.privacy.scrubber import Scrubber

T = TypeVar("T")


@dataclass
class Monitor:
    """One process's configuration, store, hashing key and clock."""

    config: Config
    store: Store
    key: bytes = field(repr=False)
    now: Callable[[], int] = clock.now
    stopping: threading.Event = field(default_factory=threading.Event)
    """Set when the process is shutting down. A long job checks it between steps."""
    _built: dict[object, Any] = field(default_factory=dict, repr=False)
    _locks: dict[object, threading.Lock] = field(default_factory=dict, repr=False)

    @classmethod
    def open(cls, config: Config, now: Callable[[], int] = clock.now) -> "Monitor":
        """Open the store, creating or upgrading it as needed."""
        store = Store.of(config)
        return cls(config, store, load_key(config, store), now)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle only the configuration, so that another process opens its own connections."""
        return Monitor.open, (self.config,)

    def close(self) -> None:
        """Close the store's connections."""
        self.store.close()

    def once(self, build: Callable[["Monitor"], T], *, version: int = 0) -> T:
        """Return `build(self)`, made on first use and then shared by all threads. A higher `version` makes it again."""
        with self._locks.setdefault(build, threading.Lock()):
            if build not in self._built or self._built[build][0] < version:
                self._built[build] = version, build(self)
            built: T = self._built[build][1]
        return built

    @property
    def scrubber(self) -> "Scrubber":
        """The scrubber, which is loaded on first use."""
        return self.once(_build_scrubber)

    @property
    def store_health(self) -> StoreHealth:
        """The test of whether the store takes writes."""
        return self.once(_build_store_health)


def _build_store_health(monitor: Monitor) -> StoreHealth:
    return StoreHealth(monitor.store)


def _build_scrubber(monitor: Monitor) -> "Scrubber":
    from monitor.privacy.scrubber import Scrubber  # Presidio takes seconds to import.

    return Scrubber(monitor.config.privacy, monitor.key)
