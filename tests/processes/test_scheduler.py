import threading
from datetime import datetime, timedelta

from apscheduler.schedulers import base

from monitor.processes import scheduler
from monitor.runtime.jobs import Stage


def test_ticks_go_on_when_the_wall_clock_steps_back(watch, monkeypatch):
    ticked, offset = threading.Event(), [timedelta()]

    class SteppedClock(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + offset[0]

    for module in (base, scheduler):
        monkeypatch.setattr(module, "datetime", SteppedClock)
    monkeypatch.setattr(scheduler, "step", lambda *_: ticked.set())
    running = scheduler.Scheduler(watch.monitor, [Stage("test", print)])
    running.start()
    try:
        assert ticked.wait(30)
        offset[0] = timedelta(seconds=-90)
        for _ in range(3):
            ticked.clear()
            assert ticked.wait(30)
    finally:
        running.stop()
