import pytest

from monitor.alerts.periodic import BUSY, run_periodic_checks
from monitor.core.clock import FOREVER, SECOND
from monitor.store import queues, work


@pytest.mark.parametrize(("seconds_behind", "are_queued"), [(3, True), (60, False)])
def test_signals_go_to_the_detectors_under_heavy_traffic_but_wait_for_a_backlog(watch, seconds_behind, are_queued):
    watch.ingest({"input": "Hi", "output": "Hello."})
    with watch.monitor.store.write() as db:
        work.add(db, queues.REWATCH, [(1,)], watch.now)
        work.add(db, queues.SETTLE, [(pk,) for pk in range(2, BUSY + 2)], watch.now - seconds_behind * SECOND)
    run_periodic_checks(watch.monitor)
    with watch.monitor.store.read() as db:
        assert (work.count_due(db, queues.REWATCH, FOREVER) == 0) == are_queued
