from monitor.core.clock import MINUTE
from monitor.runtime import generation
from monitor.store import counters

OLD = {"judges": [{"name": "answered", "check": "answered"}]}
NEW = {"judges": [*OLD["judges"], {"name": "whole", "check": "not_cut_off"}]}


def is_current(watch):
    with watch.monitor.store.read() as db:
        return generation.is_current(watch.monitor, db)


def started(open_watch, settings):
    watch = open_watch(**settings)
    generation.report_alive(watch.monitor, "worker")
    return watch


def test_a_new_configuration_takes_over_and_a_restarted_old_replica_does_not(open_watch):
    old, new = started(open_watch, OLD), started(open_watch, NEW)
    restarted = started(open_watch, OLD)
    assert [is_current(watch) for watch in (old, new, restarted)] == [False, True, False]


def test_a_rollback_takes_over_when_the_newer_processes_have_stopped(open_watch):
    started(open_watch, OLD)
    new, back = started(open_watch, NEW), started(open_watch, OLD)
    generation.report_stopped(new.monitor)
    generation.report_alive(back.monitor, "worker")
    assert is_current(back) and not is_current(new)


def test_a_cancelled_rollout_is_given_up_after_a_while(open_watch):
    old, _ = started(open_watch, OLD), started(open_watch, NEW)
    seen = []
    for minutes in (1, 14, 1):
        old.now += minutes * MINUTE
        generation.report_alive(old.monitor, "worker")
        seen.append(is_current(old))
    assert seen == [False, False, True]


def test_settings_of_one_process_and_commands_that_only_read_start_no_generation(open_watch, run_command):
    first = started(open_watch, OLD)
    started(open_watch, OLD | {"public_url": "http://127.0.0.1:1", "ingest": {"grpc_port": 1}})
    assert run_command("report", **NEW).code == 0
    assert is_current(first)


def test_a_bump_rebuilds_what_depends_on_stored_settings_and_outdates_the_batch_in_hand(open_watch):
    watch, built = started(open_watch, OLD), []
    for _ in range(2):
        generation.once_per_generation(watch.monitor, built.append)
    with generation.working_in(1):
        with watch.monitor.store.write() as db:
            generation.bump_generation(watch.monitor, db)
        assert not is_current(watch)
    generation.once_per_generation(watch.monitor, built.append)
    assert len(built) == 2 and is_current(watch)


def test_a_problem_keeps_its_last_few_causes_with_their_senders(watch_on_each):
    with watch_on_each.monitor.store.write() as db:
        for time, cause in enumerate("abcdefgg"):
            counters.add_problem(db, "refused", cause, time, sender="shop")
        causes = counters.read_causes(db)["refused"]
    assert [(c.detail, c.sender, c.total) for c in causes] == [("g", "shop", 2), *((c, "shop", 1) for c in "fedc")]
