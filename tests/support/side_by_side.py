"""Checks on a store that several processes have written."""

import psycopg
import pytest

from monitor.core.clock import HOUR, hour_of
from monitor.core.projects import ALL_PROJECTS
from monitor.metrics import rollups
from monitor.store import segments


def count_deadlocks(database_url):
    with psycopg.connect(database_url) as db:
        return db.execute("SELECT deadlocks FROM pg_stat_database WHERE datname = current_database()").fetchone()[0]


def assert_rollups_equal_a_rebuild(store):
    def cells(totals):
        return {(pk, name): value for pk in totals.segments for name, value in totals.of(pk).items()}

    with store.read() as db:
        streams = segments.streams(db, ALL_PROJECTS)
        assert streams
        for stream in streams:
            for hour in range(hour_of(stream.first_time), stream.last_time + 1, HOUR):
                stored, rebuilt = (f(db, stream.pk, hour, hour + HOUR) for f in (rollups.between, rollups.count))
                assert cells(stored) == pytest.approx(cells(rebuilt))
