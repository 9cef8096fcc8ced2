import pytest

from monitor.core.clock import MINUTE, SECOND
from monitor.core.errors import UnavailableError
from monitor.evaluation.new_turns import NewTurnEvaluator
from monitor.runtime import generation, runner
from monitor.runtime.jobs import PeriodicJob, Stage
from monitor.store import work
from tests.support.traffic import distinct_turns

OLD = {"judges": [{"name": "answered", "check": "answered"}]}
NEW = {"judges": [*OLD["judges"], {"name": "no_step_failed", "check": "no_step_failed"}]}


class ProcessDied(BaseException):
    pass


def work_through(watch, run, rows, seconds):
    """Queues rows, runs a stage on them for a while, and returns the size of each batch."""
    sizes = []

    def run_batch(monitor, leases):
        sizes.append(len(leases))
        run({lease.key[0] for lease in leases})
        with monitor.store.write() as db:
            work.finish(db, leases)

    with watch.monitor.store.write() as db:
        work.add(db, "test", [(n,) for n in range(rows)], watch.now)
    for _ in range(seconds // 20):
        try:
            while runner.step(watch.monitor, Stage("test", run_batch, batch=400)):
                pass
        except (ProcessDied, UnavailableError):
            pass
        watch.now += 20 * SECOND
    return sizes


def left(watch):
    with watch.monitor.store.read() as db:
        return work.count_due(db, "test", watch.now), work.keys_set_aside(db, "test", 9)


@pytest.mark.parametrize("error", [ValueError, ProcessDied])
def test_a_failing_batch_is_split_until_the_bad_row_is_alone_and_set_aside(watch_on_each, error):
    def run(rows):
        if 123 in rows:
            raise error

    assert len(work_through(watch_on_each, run, 400, seconds=600)) < 30
    assert left(watch_on_each) == (0, [(123,)])


def test_rows_whose_batch_was_lost_twice_are_not_then_taken_one_by_one(watch):
    deaths = iter(range(2))

    def run(_rows):
        if next(deaths, None) is not None:
            raise ProcessDied

    assert work_through(watch, run, 400, seconds=100) == [400, 400, 100, 100, 100, 100]


def test_an_outage_of_the_store_sets_nothing_aside(watch):
    def run(_rows):
        raise UnavailableError

    assert set(work_through(watch, run, 3, seconds=1000)) == {3}
    assert left(watch) == (3, [])


def test_work_that_was_set_aside_is_shown_and_can_be_retried(watch, monkeypatch, run_command):
    check = NewTurnEvaluator.check
    monkeypatch.setattr(NewTurnEvaluator, "check", lambda self, turn: 1 / (turn.id != "t3") and check(self, turn))
    watch.post("turns", distinct_turns(8))
    for _ in range(6):
        watch.tick(61)
    status = watch.status()
    assert (status["turns"], status["backlog"], watch.problems()["work_set_aside"]["count"]) == (7, 0, 1)
    assert [job["set_aside_traces"] for job in status["jobs"] if job["set_aside"]] == [["t3"]]
    assert "Try again" in watch.http.get("/status").text
    assert [(alert["kind"], alert["state"]) for alert in watch.items("alerts")] == [("monitor", "firing")]
    assert run_command("retry", "setle").code == 2

    monkeypatch.undo()
    assert watch.post("status/retry", {"stage": "settle"})["retried"] == 1
    watch.tick(61)
    assert (watch.status()["turns"], watch.items("alerts")[0]["state"]) == (8, "resolved")


def test_jobs_go_on_when_the_clock_steps_back(watch):
    runs = []
    job = PeriodicJob("test", runs.append, lambda _: 10 * SECOND)
    runner.step(watch.monitor, job)
    watch.post("turns", {"id": "a", "input": "Hi?", "output": "Hello"})
    watch.tick(-90)
    watch.tick(30)
    runner.step(watch.monitor, job)
    assert (len(runs), watch.status()["turns"]) == (2, 1)


def test_an_outdated_process_leaves_the_jobs_to_a_current_one_and_the_status_says_so(open_watch):
    old, new = open_watch(**OLD), open_watch(**NEW)
    for watch in (old, new):
        generation.report_alive(watch.monitor, "serve")
    old.ingest(distinct_turns(3))
    assert old.status()["turns"] == 0
    assert "(judges)" in new.problems()["outdated_processes"]["detail"]
    new.run()
    assert "no_step_failed" in new.verdicts("t0")


def test_turns_that_an_outdated_process_built_alone_get_the_new_check(open_watch, database_url):
    old, new = open_watch(database_url=database_url, **OLD), open_watch(database_url=database_url, **NEW)
    old.run()
    new.run()
    old.ingest(distinct_turns(3))
    assert set(old.verdicts("t0")) == {"answered"}
    new.now += MINUTE
    new.run()
    assert (set(new.verdicts("t0")), new.status()["turns"]) == ({"answered", "no_step_failed"}, 3)
