from monitor.core.clock import HOUR, SECOND


def events(webhook):
    return [request.json["event"] for request in webhook.requests]


def test_reminders_come_until_someone_acknowledges(open_watch, webhook, break_billing):
    watch = open_watch(alerts={"channels": [{"webhook": webhook.url}], "remind_hours": 1})
    alert = break_billing(watch)
    watch.tick(HOUR / SECOND + 60)
    assert watch.post(f"alerts/{alert['id']}/acknowledge", {"note": "ask ann@example.com"})["note"].startswith("ask <")
    watch.tick(2 * HOUR / SECOND)
    assert events(webhook) == ["firing", "reminder"]


def test_a_silence_covers_the_judges_next_alert(open_watch, webhook, break_billing, traffic):
    watch = open_watch(alerts={"channels": [{"webhook": webhook.url}]})
    watch.post(f"alerts/{break_billing(watch)['id']}/silence", {"hours": 2})
    traffic(watch, 600)
    traffic(watch, 150, 0.8)
    assert [alert["state"] for alert in watch.items("alerts")] == ["resolved", "firing"]
    assert events(webhook) == ["firing", "resolved"]
    watch.tick(2 * HOUR / SECOND)
    assert events(webhook)[2:] == ["firing"]


def test_an_accepted_level_is_the_new_baseline(watch, break_billing, traffic):
    alert = break_billing(watch)
    traffic(watch, 300, 0.8)
    watch.post(f"alerts/{alert['id']}/accept", {})
    traffic(watch, 600, 0.8)
    assert [(alert["id"], "accepted")] == [(each["id"], each["resolution"]) for each in watch.items("alerts")]


def test_an_erased_turn_is_no_example_any_more(watch, break_billing):
    example = break_billing(watch)["examples"][0]
    watch.ingest([watch.turn(example) | {"user_id": "u7"}])
    watch.post("forget", {"user": "u7"})
    watch.run()
    (alert,) = watch.items("alerts")
    assert alert["examples"]
    assert example not in alert["examples"]


def test_an_unknown_alert_is_404(watch):
    assert watch.http.post("/api/v1/alerts/nothing/acknowledge").status_code == 404
