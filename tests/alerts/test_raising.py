from monitor import pipeline
from monitor.alerts.raising import raise_alert, resolve_alert
from monitor.core.projects import ALL_PROJECTS
from monitor.runtime import runner
from monitor.store import queues, segments
from monitor.store.baseline_restarts import restart_baselines


def send_notices(watch):
    """Runs no other job, since the alerts' owners would resolve them."""
    watch.now += 120 * 10**6
    (stage,) = (stage for stage in pipeline.STAGES if stage.name == queues.NOTIFY)
    while runner.step(watch.monitor, stage):
        pass


def test_another_modules_alerts_are_listed_and_sent_once(open_watch, database_url, webhook, traffic):
    watch = open_watch(database_url=database_url, alerts={"channels": [{"webhook": webhook.url}]})
    traffic(watch, 5)
    for _ in range(2):
        with watch.monitor.store.write() as db:
            (stream,) = segments.streams(db, ALL_PROJECTS)
            raise_alert(watch.monitor, db, "monitor", "disk", "the disk is full")
            mode = {"stream": stream.pk, "details": {"failure_mode": "m1"}}
            raise_alert(watch.monitor, db, "new_failure_mode", "m1", "a new way to fail", **mode)
        send_notices(watch)
    listed = {alert["kind"]: alert for alert in watch.items("alerts")}
    assert (listed["monitor"]["project"], listed["new_failure_mode"]["failure_mode"]) == (None, "m1")
    for alert in listed.values():
        assert alert["summary"].lower() in watch.http.get(f"/alerts/{alert['id']}").text.lower()
    with watch.monitor.store.write() as db:
        resolve_alert(watch.monitor, db, "monitor", "disk")
    send_notices(watch)
    assert [request.json["text"].splitlines()[0] for request in webhook.requests] == [
        "Firing: the disk is full",
        "Firing: a new way to fail",
        "Resolved: the disk is full",
    ]


def test_a_restarted_baseline_takes_a_step_without_an_alert(watch, traffic):
    traffic(watch, 500)
    with watch.monitor.store.write() as db:
        restart_baselines(db, "an upgrade", watch.now, judges=["answered"])
    traffic(watch, 400, 0.8)
    assert watch.items("alerts") == []
    assert [change["name"] for change in watch.items("changes")] == ["an upgrade"]
