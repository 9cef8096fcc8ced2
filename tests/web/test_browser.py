import json
import re
from contextlib import closing

import pytest
from playwright.sync_api import expect

from monitor.core import clock
from tests.support.browser import chromium, watched_page
from tests.support.processes import Cli
from tests.support.traffic import shop_turns

HOSTILE = "<script>alert(1)</script><img src=x onerror=alert(2)> ![a](http://127.0.0.2/a.png) [b](javascript:alert(3))"
PAGES = ["/", "/alerts", "/turns", "/compare", "/review", "/judges", "/failures", "/cases", "/status", "/api"]


def hostile_turn(number):
    call = {"name": HOSTILE, "arguments": {HOSTILE: HOSTILE}, "result": HOSTILE, "error": HOSTILE}
    texts = dict.fromkeys(("input", "output", "release", "model", "session_id", "user_id"), HOSTILE)
    rest = {"tags": [HOSTILE], "documents": [{"id": HOSTILE, "content": HOSTILE}], "metadata": {HOSTILE: HOSTILE}}
    return {"id": f"bad{number}", "tool_calls": [call], "source_url": "javascript:alert(4)", **texts, **rest}


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """A server whose billing answers broke with release v2."""
    with closing(Cli(tmp_path_factory.mktemp("shop"))) as cli:
        server = cli.serve()
        turns = shop_turns(700, lambda n, tag: 0.8 if n >= 550 and tag == "billing" else 0.03, end=clock.now())
        turns = [turn | {"release": "v2" if n >= 550 else "v1"} for n, turn in enumerate(turns)]
        server.http.post("/api/v1/turns", json=[*turns, hostile_turn(1)]).raise_for_status()
        server.drained()
        yield server


@pytest.fixture
def page(browser, shop):
    with watched_page(browser, shop.url) as opened:
        yield opened


def test_from_an_alert_to_a_downloaded_case(page, shop):
    page.goto("/")
    page.get_by_role("link", name="Investigate").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("in tag billing")
    page.get_by_role("button", name="Acknowledge").click()
    expect(page.get_by_role("main")).to_contain_text("acknowledged")
    page.locator("#examples .lines a").first.click()
    turn_id = re.search(r"/turns/([^?]+)", page.url)[1]
    page.get_by_role("button", name="Fail", exact=True).click()
    expect(page.locator("#labels")).to_contain_text("overall")
    page.get_by_role("button", name="Add to golden set").click()
    expect(page.locator("#golden button")).to_have_attribute("aria-pressed", "true")
    page.get_by_role("link", name="Cases").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    (case,) = map(json.loads, download.value.path().read_text().splitlines())
    assert (case["metadata"]["turn_id"], case["criteria"], case["known_failure"]) == (turn_id, ["answered"], True)
    assert (turn_id, "fail") in [(label["turn_id"], label["label"]) for label in shop.items("labels")]


def test_a_pass_rate_agrees_with_the_report_and_leads_to_its_turns(page, shop):
    (row,) = (row for row in shop.items("report") if row["judge"] == "answered")
    page.goto("/")
    page.get_by_role("link", name=f"{row['pass_rate']:.1%}").first.click()
    expect(page).to_have_url(re.compile(r"/turns\?.*judge=answered"))
    expect(page.get_by_role("main")).to_contain_text("A question on billing")


def test_the_review_queue_works_by_keyboard_and_hides_the_verdict_until_then(page, shop):
    before = len(shop.items("labels"))
    page.goto("/review?judge=answered")
    expect(page.locator("#previous")).to_have_count(0)
    page.keyboard.press("p")
    expect(page.locator("#previous")).to_contain_text("Gave an answer")
    assert [label["probability"] > 0 for label in shop.items("labels") if label["judge"] == "answered"] == [True]
    page.keyboard.press("u")
    expect(page.locator("#previous")).to_have_count(0)
    assert len(shop.items("labels")) == before


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (375, "dark")])
def test_users_text_stays_text_and_every_page_fits(browser, shop, width, scheme):
    (alert,) = shop.items("alerts")
    with watched_page(browser, shop.url, viewport={"width": width, "height": 800}, color_scheme=scheme) as page:
        for path in [*PAGES, f"/alerts/{alert['id']}", "/judges/no_step_failed", "/?by=tag", "/turns/bad1"]:
            assert page.goto(path).ok, path
            assert page.evaluate("document.documentElement.scrollWidth") <= width, path
            assert page.locator("main img, main script, a[href^='javascript']").count() == 0, path
        expect(page.get_by_role("article")).to_contain_text("<script>alert(1)</script>")
        page.get_by_role("link", name="Whole session").click()
        expect(page.get_by_role("main")).to_contain_text("<script>alert(1)</script>")


def test_an_empty_install_notices_its_first_turn_and_updates_in_place(browser, cli):
    server = cli.serve()
    with watched_page(browser, server.url, viewport={"width": 1280, "height": 500}) as page:
        assert all(page.goto(path).ok for path in reversed(PAGES))
        expect(page.get_by_role("main")).to_contain_text(f"OTEL_EXPORTER_OTLP_ENDPOINT={server.url}")
        server.http.post("/api/v1/turns", json={"input": "Hi", "output": "Hello"})
        expect(page.get_by_role("main")).to_contain_text("Pass rate by judge")
        page.evaluate("scrollTo(0, 200)")
        server.http.post("/api/v1/turns", json={"input": "Hi again", "output": ""})
        expect(page.get_by_role("main")).to_contain_text("50.0%")
        assert page.evaluate("scrollY") > 0
