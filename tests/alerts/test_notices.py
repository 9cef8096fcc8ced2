import base64
import hmac
import shutil
import subprocess
from email import message_from_bytes, policy

import httpx
import pytest
from aiosmtpd.controller import Controller

from monitor.core import clock
from monitor.core.clock import DAY, SECOND
from tests.support.needs import absent
from tests.support.processes import eventually, free_port


def test_a_notice_says_what_where_since_when_and_why_and_is_signed(open_watch, webhook, break_billing):
    channel = {"webhook": webhook.url, "secret": "whsec_" + base64.b64encode(b"key").decode()}
    alert = break_billing(open_watch(public_url="https://tw.example", alerts={"channels": [channel]}), release="v2")
    (request,) = webhook.requests
    notice, headers = request.json, request.headers
    assert (notice["id"], notice["segment"], notice["baseline"] > 0.9 > notice["observed"]) == (
        alert["id"],
        {"tag": "billing"},
        True,
    )
    assert notice["suspects"][:2] == [{"tag": "billing"}, {"release": "v2"}]
    assert notice["reasons"][0]["count"] > 3
    assert notice["example_urls"][0].startswith("https://tw.example/turns/")
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + request.body
    assert headers["webhook-signature"] == "v1," + base64.b64encode(hmac.digest(b"key", signed, "sha256")).decode()


def test_a_notice_survives_a_dead_channel_and_a_restart(open_watch, database_url, webhook, break_billing):
    settings = {"database_url": database_url, "alerts": {"channels": [{"webhook": webhook.url}]}}
    webhook.answer = lambda _: (503, {}, {})
    break_billing(first := open_watch(**settings))
    assert "failed_deliveries" in first.problems()
    assert first.items("alerts/channels")[0]["waiting"] == 1
    first.close()

    del webhook.answer
    refused, second = len(webhook.requests), open_watch(**settings)
    second.now = first.now
    for _ in range(3):
        second.tick(70)
    assert len(webhook.requests) == refused + 1
    assert len({request.headers["webhook-id"] for request in webhook.requests}) == 1
    assert second.items("alerts/channels")[0]["waiting"] == 0


@pytest.mark.parametrize("only", [{"environments": "staging"}, {"judges": "no_tool_loop"}, {"kinds": "latency"}])
def test_a_channel_takes_only_what_it_asks_for(open_watch, webhook, break_billing, only):
    break_billing(open_watch(alerts={"channels": [{"webhook": webhook.url, **only}]}))
    assert webhook.requests == []


def test_a_digest_comes_on_monday(open_watch, webhook, traffic):
    watch = open_watch(alerts={"channels": [{"webhook": webhook.url, "digest": True}]})
    traffic(watch, 100)
    watch.tick(7 * DAY / SECOND)
    watch.tick(120)
    (digest,) = (request.json for request in webhook.requests)
    assert (digest["event"], {row["judge"]: row["n"] for row in digest["rates"]}["answered"]) == ("digest", 100)


def test_a_mail_catcher_gets_the_notice(open_watch, break_billing):
    mails = []

    class Catcher:
        async def handle_DATA(self, _server, _session, envelope):
            mails.append(message_from_bytes(envelope.content, policy=policy.default))
            return "250 OK"

    catcher = Controller(Catcher(), hostname="127.0.0.1", port=free_port())
    catcher.start()
    try:
        url = f"mailto://127.0.0.1:{catcher.port}?from=tw@example.com&to=team@example.com&mode=insecure"
        break_billing(open_watch(alerts={"channels": [{"apprise": url}]}))
    finally:
        catcher.stop()
    (mail,) = mails
    assert "answered fell" in mail["subject"]
    assert "billing" in mail["subject"]


@pytest.fixture
def alertmanager(tmp_path):
    if not (program := shutil.which("prometheus-alertmanager")):
        absent("needs Alertmanager: apt-get install prometheus-alertmanager")
    (tmp_path / "am.yml").write_text("route: {receiver: none}\nreceivers: [{name: none}]")
    address = f"127.0.0.1:{free_port()}"
    options = [f"--web.listen-address={address}", "--cluster.listen-address=", f"--storage.path={tmp_path}/am"]
    with (
        subprocess.Popen([program, f"--config.file={tmp_path}/am.yml", *options], stderr=subprocess.DEVNULL) as process,
        httpx.Client(base_url=f"http://{address}", transport=httpx.HTTPTransport(retries=8)) as client,
    ):
        try:
            eventually(lambda: client.get("/-/ready").is_success)
            yield client
        finally:
            process.terminate()


def test_a_real_alertmanager_gets_the_alert_and_its_end(open_watch, alertmanager, break_billing, traffic):
    watch = open_watch(alerts={"channels": [{"alertmanager": str(alertmanager.base_url)}]})
    watch.now = clock.now() - 3000 * SECOND  # Alertmanager goes by the real time.
    alert = break_billing(watch)
    (held,) = alertmanager.get("/api/v2/alerts").json()
    assert (held["labels"]["alert_id"], held["labels"]["judge"]) == (alert["id"], "answered")
    traffic(watch, 500)
    assert alertmanager.get("/api/v2/alerts").json() == []
