"""Grouped alerts, silences and the banner, in Chromium against `serve`."""

import random
from contextlib import closing

import pytest
import yaml
from playwright.sync_api import expect

from monitor.core import clock
from monitor.core.clock import SECOND, iso
from tests.support.browser import chromium, watched_page
from tests.support.processes import Cli
from tests.support.servers import Recorder
from tests.support.watch import Watch

JUDGES = [{"name": word, "check": "must_not_include", "phrases": [word]} for word in ("refund", "discount")]
PHASES = [
    (20, "", "v1"),
    (280, "", "v1"),
    (60, "refund discount", "v2"),
    (200, "discount", "v3"),
    (60, "refund discount", "v3"),
]
ALERTS = {"disabled": ["new_failure_mode", "failure_mode_back", "monitor"]}
COMPARED = ("judge", "since", "fired_at", "resolved_at", "baseline", "observed", "suspects", "examples")


def phases(end):
    pick, time = random.Random(1), end - sum(count for count, _, _ in PHASES) * 10 * SECOND
    for count, words, release in PHASES:
        turns = []
        for _ in range(count):
            time += 10 * SECOND
            output = "Yes, with a " + words * (pick.random() < 0.6)
            turns.append({"id": f"t{time}", "time": iso(time), "input": "Hi", "output": output, "release": release})
        yield [turn | {"tags": ["help"]} for turn in turns]


@pytest.fixture
def served(tmp_path):
    with Recorder() as webhook, closing(Cli(tmp_path)) as cli, chromium() as browser:
        settings = {"judges": JUDGES, "alerts": ALERTS | {"channels": [{"webhook": webhook.url, "name": "team"}]}}
        (tmp_path / "turnwatch.yaml").write_text(yaml.safe_dump(settings))
        server = cli.serve()
        with watched_page(browser, server.url) as page:
            yield server, page, webhook


def test_the_pages_never_show_calm_and_streaming_equals_importing(served, tmp_path):
    server, page, webhook = served
    end = clock.now()
    parts = list(phases(end))

    def send(turns):
        for start in range(0, len(turns), 50):
            server.http.post("/api/v1/turns", json=turns[start : start + 50]).raise_for_status()
        server.drained()
        page.goto("/")

    banner = page.locator("#alerts")
    send(parts[0])
    expect(banner).to_contain_text("Still learning")
    expect(banner.locator(".good")).to_have_count(0)
    send(parts[1])
    expect(banner.locator(".good")).to_contain_text("No alert is firing")

    send(parts[2])
    expect(banner).to_contain_text("“refund” fell")
    expect(banner).not_to_contain_text("“discount” fell")
    page.get_by_role("link", name="Investigate").click()
    page.locator("#silence summary").click()
    page.get_by_role("button", name="For a day").click()
    expect(page.get_by_role("main")).to_contain_text("silenced until")

    # The first judge recovers. The second was part of its alert, and goes on failing.
    webhook.answer = lambda _: (503, {}, {})
    server.http.post("/api/v1/turns", json=parts[3]).raise_for_status()
    page.goto("/")
    expect(banner).to_contain_text("“discount” fell")
    expect(banner).to_contain_text("Notices cannot be delivered to team")
    del webhook.answer

    send(parts[4])
    page.goto("/alerts")
    expect(page.locator("#listed a").first).to_contain_text("silenced until")
    silence = page.locator("#silences .lines > div").filter(has_text="drops in the pass rate of refund")
    silence.get_by_role("button", name="End the silence").click()
    expect(silence).to_have_count(0)

    page.set_viewport_size({"width": 390, "height": 800})
    page.goto("/compare?by=release&b=v2")
    assert page.locator("#comparison .scroll").evaluate("box => box.scrollWidth <= box.clientWidth")
    with page.expect_navigation():
        page.locator("select[name=b]").select_option("v3")
    page.go_back()
    expect(page.locator("select[name=b]")).to_have_value("v2")

    with closing(Watch(tmp_path / "imported", judges=JUDGES, alerts=ALERTS)) as imported:
        imported.now = end
        imported.ingest([turn for part in parts for turn in part])
        streamed, at_once = ([[a[key] for key in COMPARED] for a in w.items("alerts")] for w in (server, imported))
    assert len(streamed) == 3
    assert sorted(streamed, key=str) == sorted(at_once, key=str)
