"""The Failures page and a mode's page, in a browser."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from monitor.core import clock
from tests.support.browser import chromium, watched_page
from tests.support.grouping_model import erring_turns
from tests.support.processes import Cli

HOSTILE = "<script>alert(one)</script><img src=x onerror=alert(two)>"


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    with closing(Cli(tmp_path_factory.mktemp("modes"))) as cli, chromium() as browser:
        server = cli.serve()
        turns = erring_turns(["down"] * 5 + ["slow"] * 3 + [HOSTILE, None], end=clock.now())
        server.http.post("/api/v1/turns", json=turns).raise_for_status()
        server.drained()
        with watched_page(browser, server.url, viewport={"width": 375, "height": 800}) as opened:
            yield opened


def test_a_title_stays_text_and_both_pages_fit_a_phone(page):
    page.goto("/failures")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.get_by_role("link", name="<script>").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("<script>")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_a_person_renames_splits_merges_and_ignores(page):
    page.goto("/failures")
    page.get_by_role("link", name="pay: down").click()
    page.locator("#rename summary").click()
    page.get_by_label("Title", exact=True).fill("The gateway is down")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("The gateway is down")

    page.get_by_label("Choose turn 1", exact=True).check()
    page.get_by_label("Choose turn 2", exact=True).check()
    page.get_by_text("Move the ticked turns").click()
    page.get_by_label("Title, for a new failure mode").fill("Two of them")
    page.get_by_role("button", name="Move", exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Two of them")
    expect(page.locator("#examples .example")).to_have_count(2)

    page.locator("#merge summary").click()
    page.locator("#merge select").select_option(label="pay: slow")
    page.get_by_role("button", name="Merge").click()
    expect(page.locator("#examples .example")).to_have_count(5)
    page.get_by_role("button", name="Ignore").click()
    expect(page.get_by_role("button", name="Stop ignoring")).to_be_visible()
    page.locator("#examples a.turn").first.click()
    expect(page.locator("#failure-modes")).to_contain_text("pay: slow")


def test_the_first_release_s_links_to_cases_lead_to_them(watch):
    watch.ingest(erring_turns(["down"]))
    for query in ("state=accepted", "category=pay%3A+down"):
        reply = watch.http.get(f"/failures?{query}")
        assert (reply.status_code, reply.url.path) == (200, "/cases") and reply.url.params
    assert watch.http.get("/failures/nothing").status_code == 404
