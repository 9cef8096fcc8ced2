import math
import threading
from ctypes import c_double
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


def test_only_local_stages_pause_for_busy_receivers(watch, monkeypatch):
    ran = {"local": threading.Event(), "calls out": threading.Event()}
    monkeypatch.setattr(scheduler, "step", lambda _, job: ran[job.name].set())
    busy_until = c_double(math.inf)
    jobs = [Stage("local", print), Stage("calls out", print, calls_out=True)]
    running = scheduler.Scheduler(watch.monitor, jobs, busy_until)
    running.start()
    try:
        assert ran["calls out"].wait(30)
        assert not ran["local"].is_set()
        busy_until.value = 0
        assert ran["local"].wait(30)
    finally:
        running.stop()
