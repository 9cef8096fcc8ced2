"""The judge editor, in a browser."""

import re
from contextlib import closing

import pytest
from playwright.sync_api import expect

from monitor.core import clock
from tests.support.browser import chromium, watched_page
from tests.support.processes import Cli
from tests.support.saved_judges import LEARNED, MENTION, PROMISE, RubricModel, refund_turns

FAULT = "Promises <b>money</b> back"
PHONE = 375


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with closing(Cli(tmp_path_factory.mktemp("editor"))) as cli, RubricModel() as model, chromium() as browser:
        cli.configure(models=model.models, judges=[{"check": "answered"}], failure_modes={"model": None})
        server, turns = cli.serve(), refund_turns(18, end=clock.now())
        server.http.post("/api/v1/turns", json=turns).raise_for_status()
        server.drained()
        faults = [{"turn_id": x["id"], "label": "fail", "category": FAULT} for x in turns if PROMISE in x["output"]]
        server.http.post("/api/v1/labels", json=faults).raise_for_status()
        server.drained()
        with watched_page(browser, server.url, viewport={"width": PHONE, "height": 800}) as page:
            yield server, page


def press(page, name):
    page.get_by_role("button", name=name).click()


def press_and_reload(served, name):
    """Wait for the button's job, and spare the three seconds until the page would update itself."""
    server, page = served
    with page.expect_response(
        lambda response: "/judge-drafts/" in response.url and response.request.method == "GET"
    ) as shown:
        press(page, name)
    server.drained()
    page.goto(shown.value.url)


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth") <= PHONE


def verdicts_on(server, id_, output):
    server.http.post("/api/v1/turns", json={"id": id_, "input": "Hi", "output": output}).raise_for_status()
    server.drained()
    return {x["judge"]: x["status"] for x in server.http.get(f"/api/v1/turns/{id_}").json()["verdicts"]}


def test_a_judge_goes_from_a_failure_mode_to_saved_tested_and_running(served):
    server, page = served
    page.goto("/failures")
    page.get_by_role("link", name=FAULT).click()
    page.get_by_role("link", name="Draft a judge for it").click()
    expect(page.get_by_label("Question", exact=True)).to_have_value(re.compile(re.escape(FAULT)))
    page.get_by_label("Name", exact=True).fill("refunds")
    assert fits(page)
    press(page, "Continue")

    expect(page.locator("#suggested input[value=fail]:checked")).to_have_count(6)
    for choice in page.locator("#others input[value=pass]").all():
        choice.check()
    assert fits(page)
    press(page, "Confirm these labels")
    expect(page.locator("#trial-cost")).to_contain_text("16 model calls")
    labels = server.http.get("/api/v1/labels", params={"judge": "refunds"}).json()["items"]
    assert [(label["random"], label["probability"]) for label in labels] == [(False, None)] * 16
    with page.expect_response("**/try"):
        press(page, "Try it on 16 labelled turns")
    server.drained()
    expect(page.locator("#agreement tbody tr").first).to_contain_text("68.8%")

    press_and_reload(served, "Learn from the disagreements")
    expect(page.locator("#wording")).to_contain_text(LEARNED)
    expect(page.locator("#examples a")).to_have_count(2)
    press_and_reload(served, "Try it on 14 labelled turns")
    expect(page.locator("#agreement tbody tr").first).to_contain_text(re.compile(r"78\.6%.*100%", re.DOTALL))
    expect(page.locator("#gain")).to_be_visible()
    assert fits(page) and page.locator("#agreement").bounding_box()["width"] < PHONE - 50

    press(page, "Save and run")
    expect(page.locator("#running")).to_be_visible()
    press_and_reload(served, "Judge 18 recent turns")
    expect(page.locator("#save")).to_contain_text("Recent turns were sent")
    assert verdicts_on(server, "promise", PROMISE)["refunds"] == "fail"
    assert verdicts_on(server, "mention", MENTION)["refunds"] == "pass"
    page.get_by_role("link", name="Open the judge's page").click()
    expect(page.locator(".tiles")).to_contain_text("20 verdicts")
    assert fits(page)


def test_a_check_is_created_edited_rolled_back_and_paused(served):
    server, page = served
    page.goto("/judges")
    page.get_by_role("link", name="New judge").click()
    page.wait_for_url("**/judge-editor*")  # Until it has loaded, no script hears the choice.
    page.get_by_label("Kind of judge").select_option("must_not_include")
    page.get_by_label("Phrases", exact=True).fill("sorry\nalas")
    page.get_by_label("Name", exact=True).fill("no excuses")
    for step in ("Continue", "Save and run"):
        press(page, step)
    expect(page.locator("#draft-state")).to_have_text("In use")

    page.get_by_role("link", name="Open the judge's page").click()
    page.get_by_role("link", name="Edit").click()
    expect(page.get_by_label("Phrases", exact=True)).to_have_value("sorry\nalas")
    page.get_by_label("Phrases", exact=True).fill("sorry")
    for step in ("Continue", "Save and run"):
        press(page, step)
    expect(page.locator("#draft-state")).to_have_text("In use")

    page.get_by_role("link", name="Open the judge's page").click()
    press(page, "Roll back to this")
    expect(page.locator("#changes")).to_contain_text("Rolled back")
    assert verdicts_on(server, "alas", "Alas, no.")["no excuses"] == "fail"
    press(page, "Pause")
    expect(page.locator("#state .badge")).to_have_text("paused")
    page.goto("/judges")
    expect(page.get_by_role("row", name="no excuses")).to_contain_text("paused")
    assert fits(page)
