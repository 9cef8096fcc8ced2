import time

import pytest

from monitor.ingest.receiving.pressure import LONGEST_PAUSE_SECONDS, JobPause, ReceiverLoad


class Timeline:
    def __init__(self, busy_until):
        self.now, self.busy_until = 0, busy_until
        self.pause = JobPause(lambda: self.busy_until, self.sleep, lambda: self.now)

    def sleep(self, seconds):
        self.now += seconds

    def paused(self):
        before = self.now
        self.pause.wait()
        return pytest.approx(self.now - before, abs=0.11)


def test_receivers_are_busy_only_when_they_could_use_every_core():
    load = ReceiverLoad(cores=2)
    with load.storing():
        assert load.busy_until.value == 0
        started = time.monotonic()
        with load.storing():
            assert load.busy_until.value > started


def test_jobs_wait_for_the_end_of_a_burst():
    timeline = Timeline(busy_until=3)
    assert timeline.paused() == 3
    assert timeline.paused() == 0


def test_under_lasting_load_jobs_pause_no_more_until_they_have_caught_up():
    timeline = Timeline(busy_until=4)
    assert timeline.paused() == 4
    timeline.busy_until = 1000
    assert timeline.paused() == LONGEST_PAUSE_SECONDS - 4
    assert timeline.paused() == 0
    timeline.pause.caught_up()
    assert timeline.paused() == LONGEST_PAUSE_SECONDS
