"""Finds out whether the store takes writes and is whole, by trying it."""

import math
import secrets
import shutil
import threading
import time
from contextlib import suppress

from monitor.core.errors import UnavailableError
from monitor.store import sqlite_files, state
from monitor.store.engine import Store

ANSWER_WITHIN_SECONDS = 8
MIN_FREE_BYTES = 8 * 2**20
# A nearly full disk still takes one row while it refuses every batch, so after a failure the test write is large.
LARGE_WRITE_BYTES = 2**20
LARGE_WRITES_FOR_SECONDS = 60
SCAN_EVERY_SECONDS = 24 * 3600
PROBE = "write_probe"


class StoreHealth:
    """Tests a store for `/readyz`, the status and the `monitor` alert. Callers that overlap share one test."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._test: threading.Thread | None = None
        self._fault: str | None = None
        self._tested_at = self._scanned_at = -math.inf

    def fault(self, *, max_age: float = 0) -> str | None:
        """Return why the store cannot be relied on, or None if it has just taken a write. It waits 8 seconds at most.

        A result from the last `max_age` seconds is reused, unless a transaction has failed since.
        """
        with self._lock:
            is_fresh = self._tested_at > max(time.monotonic() - max_age, self._store.failed_at) and not self._fault
            if self._test is None or not (is_fresh or self._test.is_alive()):
                self._test = threading.Thread(target=self._run_test, name="store-health", daemon=True)
                self._test.start()
            test = self._test
        test.join(ANSWER_WITHIN_SECONDS)
        return f"the database took no write within {ANSWER_WITHIN_SECONDS} seconds" if test.is_alive() else self._fault

    def _run_test(self) -> None:
        try:
            if not self._store.is_postgres:
                self._check_files()
            try_write(self._store, large=time.monotonic() - self._store.failed_at < LARGE_WRITES_FOR_SECONDS)
            self._fault = None
        except (UnavailableError, OSError) as error:
            self._fault = str(error)
        self._tested_at = time.monotonic()

    def _check_files(self) -> None:
        store = self._store
        if time.monotonic() - self._scanned_at > SCAN_EVERY_SECONDS:
            self._scanned_at = time.monotonic()
            scan = threading.Thread(target=self._scan, name="store-scan", daemon=True)
            scan.start()
            scan.join(1)  # A large store takes minutes, and a later test reports what the scan found.
        if store.damage_file.exists():
            raise UnavailableError(store.damage_file.read_text(encoding="utf-8") or "the database is damaged")
        if not store.file.stat().st_size:
            raise UnavailableError(f"the database's file was emptied: {store.file}")
        if (free := shutil.disk_usage(store.file.parent).free) < MIN_FREE_BYTES:
            raise UnavailableError(f"the database's disk is full: {free >> 10:,} KiB are free")

    def _scan(self) -> None:
        with suppress(UnavailableError):
            sqlite_files.check_integrity(self._store, quick=True)


def try_write(store: Store, *, large: bool) -> None:
    """Commit a write that changes nothing of value. Raises UnavailableError if the store refuses it."""
    for size in (LARGE_WRITE_BYTES, 8) if large else (8,):
        with store.write_intake() as db:
            # Random, so that PostgreSQL cannot compress it, and SQLite cannot skip it as unchanged.
            state.put(db, PROBE, secrets.token_urlsafe(size))
