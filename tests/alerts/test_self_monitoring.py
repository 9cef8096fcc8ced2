import pytest

from monitor import pipeline
from monitor.alerts.raising import raise_alert
from monitor.alerts.self_monitoring.store_outage import StoreOutageAlert
from monitor.core.clock import SECOND
from monitor.runtime import runner
from monitor.store import queues, work
from tests.support import servers
from tests.support.postgres_faults import set_read_only
from tests.support.traffic import distinct_turns


@pytest.fixture
def heartbeat():
    with servers.Recorder() as server:
        yield server


@pytest.fixture
def watched(open_watch, webhook, heartbeat):
    return open_watch(alerts={"channels": [{"webhook": webhook.url}], "heartbeat_url": heartbeat.url})


def pass_minutes(watch, minutes, *, without=None):
    """Runs each stage and the self-check once a minute, and then delivers. The other periodic jobs play no part."""
    stages = [stage for stage in pipeline.STAGES if stage.name != without]
    check, notify = (next(j for j in pipeline.PIPELINE if j.name == name) for name in ("self_check", queues.NOTIFY))
    for _ in range(minutes):
        watch.now += 60 * SECOND
        for job in (*stages, check, notify):
            runner.step(watch.monitor, job)


def notices(webhook):
    return [(request.json["event"], request.json["kind"]) for request in webhook.requests]


def test_a_quiet_night_pings_every_minute_and_a_failed_ping_shows(watched, webhook, heartbeat):
    for _ in range(3):
        watched.tick(60)
    assert (len(heartbeat.requests), webhook.requests, watched.problems()) == (3, [], {})
    heartbeat.answer = lambda _: (404, {}, {})
    pass_minutes(watched, 1)
    assert "HTTP 404" in watched.problems()["failed_heartbeats"]["detail"]


def test_a_stuck_stage_raises_an_alert_and_stops_the_pings_until_it_moves(watched, webhook, heartbeat):
    watched.post("turns", distinct_turns(2))
    pass_minutes(watched, 7, without=queues.SETTLE)
    pings = len(heartbeat.requests)
    pass_minutes(watched, 2, without=queues.SETTLE)
    assert (notices(webhook), len(heartbeat.requests)) == ([("firing", "monitor")], pings)
    assert "'settle' is stuck" in watched.problems()["stuck_jobs"]["detail"]
    assert 'turnwatch_job_stuck{stage="settle"} 1.0' in watched.http.get("/metrics").text
    pass_minutes(watched, 2)
    assert (notices(webhook)[1:], len(heartbeat.requests)) == ([("resolved", "monitor")], pings + 2)


def test_a_stage_that_moves_too_slowly_raises_an_alert_and_still_pings(watched, webhook, heartbeat):
    settle = next(stage for stage in pipeline.STAGES if stage.name == queues.SETTLE)
    one_at_a_time = type(settle)(settle.name, settle.run, batch=1)
    watched.post("turns", distinct_turns(30))
    for _ in range(18):
        runner.step(watched.monitor, one_at_a_time)
        pass_minutes(watched, 1, without=queues.SETTLE)
    assert ("falling behind" in webhook.requests[0].json["summary"], len(heartbeat.requests)) == (True, 18)


def test_work_that_is_dated_long_ago_is_not_stuck_on_arrival(watched, webhook):
    with watched.monitor.store.write() as db:
        work.add(db, queues.SETTLE, [(1,)], 1)
    pass_minutes(watched, 2, without=queues.SETTLE)
    assert (webhook.requests, watched.problems()) == ([], {})


def test_a_channel_that_keeps_failing_is_reported_through_the_others(open_watch, webhook, heartbeat):
    heartbeat.answer = lambda _: (503, {}, {})
    channels = [{"name": "broken", "webhook": heartbeat.url}, {"webhook": webhook.url, "kinds": ["monitor"]}]
    watch = open_watch(alerts={"channels": channels})
    with watch.monitor.store.write() as db:
        raise_alert(watch.monitor, db, "new_failure_mode", "a", "Something broke")
    pass_minutes(watch, 11)
    assert "'broken'" in webhook.requests[0].json["summary"]
    del heartbeat.answer
    pass_minutes(watch, 3)
    assert notices(webhook) == [("firing", "monitor"), ("resolved", "monitor")]


def test_a_postgres_that_refuses_writes_is_reported_without_it(open_watch, postgres_url, webhook):
    watch = open_watch(database_url=postgres_url, alerts={"channels": [{"webhook": webhook.url}]})
    processes = [StoreOutageAlert(watch.monitor), StoreOutageAlert(watch.monitor)]

    def check_after(seconds):
        watch.now += seconds * SECOND
        for outage in processes:
            outage.check()
        return notices(webhook)

    check_after(0)
    set_read_only(postgres_url, "on")
    assert check_after(5) == []
    assert check_after(30) == check_after(60) == [("firing", "monitor")] * 2
    set_read_only(postgres_url, "off")
    check_after(5)
    watch.tick(1)
    assert notices(webhook)[2:] == [("resolved", "monitor")]
    (alert,), (first, second, last) = watch.items("alerts"), webhook.requests
    assert {request.json["id"] for request in webhook.requests} == {alert["id"]}
    assert first.headers["webhook-id"] == second.headers["webhook-id"]
    assert "read-only" in first.json["summary"] and first.json.keys() == last.json.keys()
