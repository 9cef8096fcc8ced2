import math
import threading
from ctypes import c_double
from datetime import datetime, timedelta

from apscheduler.schedulers import base

from monitor.processes import scheduler, work_poll
from monitor.runtime.jobs import Stage
from monitor.store import work


def test_ticks_go_on_when_the_wall_clock_steps_back(watch, monkeypatch):
    ticked, offset = threading.Event(), [timedelta()]

    class SteppedClock(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + offset[0]

    for module in (base, scheduler):
        monkeypatch.setattr(module, "datetime", SteppedClock)
    monkeypatch.setattr(scheduler, "step", lambda *_: ticked.set())
    with watch.monitor.store.write() as db:
        work.add(db, "test", [(1,)], 0)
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


def test_an_idle_job_is_passed_over_until_it_has_work_that_is_due(watch_on_each, monkeypatch):
    monkeypatch.setattr(work_poll, "STEP_ANYWAY_AFTER_SECONDS", 3600)
    monitor, names = watch_on_each.monitor, ["due", "later", "leased", "empty"]
    poll = work_poll.WorkPoll(monitor, names)
    assert all(map(poll.is_worth_a_step, names))
    with monitor.store.write() as db:
        for name, due in (("due", 0), ("later", monitor.now() + 1), ("leased", 0)):
            work.add(db, name, [(1,)], due)
        work.claim(db, "leased", now=0, due_by=0, until=monitor.now() + 1, limit=1, isolate=False)
    for name in names:
        poll.note_step(name, worked=False)
    assert list(filter(poll.is_worth_a_step, names)) == ["due"]
