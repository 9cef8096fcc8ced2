import random

from monitor.core.clock import DAY
from tests.support.traffic import shop_turns
from tests.support.watch import NOW


def billing_breaks(index, tag):
    return 0.6 if tag == "billing" and 1200 <= index < 1800 else 0.04


def test_a_fault_gives_one_alert_one_notice_and_one_resolved(open_watch, database_url, webhook):
    watch = open_watch(database_url=database_url, alerts={"channels": [{"webhook": webhook.url}]})
    turns = list(shop_turns(2400, billing_breaks, gap=5_000_000))
    for start in range(0, 2400, 300):
        watch.ingest(turns[start : start + 300])
    (alert,) = watch.items("alerts")
    assert (alert["judge"], alert["segment"], alert["state"]) == ("answered", {"tag": "billing"}, "resolved")
    assert [request.json["state"] for request in webhook.requests] == ["firing", "resolved"]
    headline, *lines = webhook.requests[1].json["text"].splitlines()
    assert headline == f"Resolved: recovered (the alert was: {alert['summary']})"
    assert any("not from after the recovery" in line for line in lines)
    page = watch.http.get(f"/alerts/{alert['id']}").text
    assert "share of the judged turns in tag billing" in page and "whether or not they are in tag billing" in page


def test_shuffled_history_gives_the_same_alert_and_pages_nobody(open_watch, webhook):
    watch = open_watch(alerts={"channels": [{"webhook": webhook.url}]})
    turns = list(shop_turns(1600, billing_breaks, end=NOW - 5 * DAY))
    watch.ingest([turn | {"project": "ordered"} for turn in turns])
    random.Random(1).shuffle(turns)
    for start in range(0, 1600, 400):
        watch.ingest([turn | {"project": "shuffled"} for turn in turns[start : start + 400]])
    (ordered,), (shuffled,) = (watch.items("alerts", project=name) for name in ("ordered", "shuffled"))
    for mode in (*ordered["failure_modes"], *shuffled["failure_modes"]):
        del mode["id"]  # Each project has its own modes.
    assert ordered | {"id": "", "project": ""} == shuffled | {"id": "", "project": ""}
    assert webhook.requests == []
