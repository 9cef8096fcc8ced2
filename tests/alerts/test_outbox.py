import socket
import threading
from contextlib import suppress

import pytest
from apprise.plugins import pagerduty

from exporters import http
from exporters.channels import apprise
from exporters.http import HttpError
from monitor.alerts.raising import raise_alert


def fire(watch, key="a", summary="Something broke", **more):
    with watch.monitor.store.write() as db:
        raise_alert(watch.monitor, db, "new_failure_mode", key, summary, **more)


@pytest.fixture
def dripping():
    """The address of a server that never finishes its reply's headers."""

    def drip():
        with suppress(OSError), listener.accept()[0] as connection:
            connection.sendall(b"HTTP/1.1 200 OK\r\nX-Slow: ")
            while not done.wait(0.05):
                connection.sendall(b"x")

    done = threading.Event()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=drip, daemon=True).start()
        yield f"127.0.0.1:{listener.getsockname()[1]}"
        done.set()


@pytest.fixture
def pagerduty_url(webhook, monkeypatch):
    for region in pagerduty.PAGERDUTY_API_LOOKUP:
        monkeypatch.setitem(pagerduty.PAGERDUTY_API_LOOKUP, region, webhook.url)
    return "pagerduty://integration@key"


@pytest.mark.parametrize(("kind", "scheme"), [("webhook", "http"), ("apprise", "json")])
def test_a_channel_that_drips_its_reply_times_out_and_blocks_no_other(
    open_watch, webhook, dripping, monkeypatch, kind, scheme
):
    monkeypatch.setattr(http, "TIMEOUT_SECONDS", 1.5)
    channels = [{"name": "a", kind: f"{scheme}://{dripping}"}, {"name": "b", "webhook": webhook.url}]
    watch = open_watch(alerts={"channels": channels})
    fire(watch)
    watch.tick(0)
    slow, quick = watch.items("alerts/channels")
    assert ("did not answer within" in slow["last_error"], slow["waiting"], quick["waiting"]) == (True, 1, 0)


@pytest.mark.parametrize(("status", "words", "is_temporary"), [(429, "rate", True), (401, "credentials", False)])
def test_apprise_reports_what_the_service_answered(webhook, status, words, is_temporary):
    webhook.answer = lambda _: (status, {}, {})
    with pytest.raises(HttpError, match=f"HTTP {status}.*{words}") as raised:
        apprise.send(webhook.url.replace("http", "json"), {"event": "test"})
    assert raised.value.is_temporary == is_temporary


def test_a_notice_that_apprise_gets_400_for_soon_makes_way(open_watch, webhook):
    webhook.answer = lambda request: (400 if b"first" in request.body else 200, {}, {})
    watch = open_watch(alerts={"channels": [{"apprise": webhook.url.replace("http", "json")}]})
    fire(watch, "a", "The first")
    fire(watch, "b", "The second")
    for _ in range(3):
        watch.tick(10)
    assert "The second" in webhook.requests[-1].json["title"]
    assert watch.problems()["dropped_notices"]["count"] == 1


def test_the_doctor_resolves_its_pagerduty_incident(run_command, webhook, pagerduty_url):
    assert run_command("doctor", alerts={"channels": [{"apprise": pagerduty_url}]}).code == 0
    opened, closed = (request.json for request in webhook.requests)
    assert (opened["event_action"], closed["event_action"]) == ("trigger", "resolve")
    assert opened["dedup_key"] == closed["dedup_key"]


def test_a_long_notice_keeps_its_link(open_watch, webhook, pagerduty_url):
    watch = open_watch(public_url="https://tw.example", alerts={"channels": [{"apprise": pagerduty_url}]})
    fire(watch, summary="Long " * 60, details={"reasons": [{"count": 1, "reason": "why " * 75}] * 5})
    watch.tick(0)
    summary = webhook.requests[0].json["payload"]["summary"]
    assert len(summary) <= 1024 and summary.endswith(watch.items("alerts")[0]["url"])


def test_only_a_current_process_drops_the_notices_of_an_unknown_channel(open_watch, webhook):
    old, new = open_watch(), open_watch(alerts={"channels": [{"webhook": webhook.url}]})
    old.run()
    new.run()
    fire(new)
    old.tick(1)
    new.tick(60)
    assert len(webhook.requests) == 1

    fire(new, "b")
    rolled_back = open_watch()
    rolled_back.tick(120)
    assert "no longer configured" in rolled_back.problems()["dropped_notices"]["detail"]
