from sqlalchemy import select

from monitor.alerts.detection.budget import budget_share
from monitor.core.clock import DAY, MINUTE, iso
from monitor.core.projects import ALL_PROJECTS
from monitor.store import segments
from monitor.store.checkpoints import checkpoints as table


def one_turn(watch, environment, age=0):
    return {"id": environment, "environment": environment, "time": iso(watch.now - age), "input": "Hi", "output": "Yes"}


def test_other_environments_take_no_budget_and_cause_no_replay(watch_on_each, traffic):
    watch = watch_on_each

    def checkpoints():
        with watch.monitor.store.read() as db:
            return db.execute(select(table).where(table.c.stream == production.pk)).all()

    traffic(watch, 200)
    watch.now += DAY
    traffic(watch, 50)
    with watch.monitor.store.read() as db:
        (production,) = segments.streams(db, ALL_PROJECTS)
    before = checkpoints()
    watch.ingest([one_turn(watch, f"preview{i}", i * DAY) for i in range(8)])
    assert before == checkpoints() != []
    with watch.monitor.store.read() as db:
        preview = next(s for s in segments.streams(db, ALL_PROJECTS) if s.environment == "preview1")
        today = watch.now - watch.now % DAY
        assert (budget_share(db, production.pk, today), budget_share(db, preview.pk, today)) == (1, 1 / 128)


def test_a_sent_alert_outlives_a_stricter_budget(open_watch, webhook, traffic):
    channels = [{"webhook": webhook.url}]
    watch = open_watch(alerts={"channels": channels})
    traffic(watch, 500)
    traffic(watch, 150, 0.8)
    (alert,) = watch.items("alerts")
    watch.close()
    stricter = open_watch(alerts={"channels": channels, "false_alarms_per_month": 1e-40})
    stricter.now = watch.now + 2 * MINUTE
    stricter.run()
    assert [(each["id"], each["state"]) for each in stricter.items("alerts")] == [(alert["id"], "firing")]
    assert len(webhook.requests) == 1
