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


def test_a_floor_stands_alone_once_the_drop_is_accepted(open_watch, webhook, traffic):
    watch = open_watch(alerts={"channels": [{"webhook": webhook.url}], "floors": {"answered": 0.9}})
    traffic(watch, 500)
    traffic(watch, 200, 1)
    drop = next(alert for alert in watch.items("alerts") if alert["kind"] == "drop")
    watch.post(f"alerts/{drop['id']}/accept", {})
    watch.run()
    assert "under its floor" in watch.http.get("/").text
    assert ("floor", "firing") in [(request.json["kind"], request.json["event"]) for request in webhook.requests]


def test_a_channel_may_opt_in_to_actions(open_watch, webhook, break_billing):
    watch = open_watch(alerts={"channels": [{"webhook": webhook.url, "events": ["acknowledged", "silenced"]}]})
    alert = break_billing(watch)
    for action, body in (("acknowledge", {}), ("acknowledge", {}), ("silence", {"hours": 1})):
        watch.post(f"alerts/{alert['id']}/{action}", body)
        watch.run()
    assert events(webhook) == ["firing", "acknowledged", "silenced"]
    assert [silence["covers"] for silence in watch.items("alerts/silences")] == ["drops in the pass rate of answered"]


def test_a_channel_is_routed_by_segment(open_watch, webhook, break_billing):
    channels = [{"webhook": f"{webhook.url}/{tag}", "segments": {"tag": [tag]}} for tag in ("billing", "other")]
    break_billing(open_watch(alerts={"channels": channels}))
    assert [request.path.rpartition("/")[2] for request in webhook.requests] == ["billing"]
