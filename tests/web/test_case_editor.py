from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.support.browser import chromium
from tests.support.processes import Cli

QUESTIONS = ("Where is my parcel?", "Can I pay in parts?", "Are you hiring?", "Do you ship to Canada?")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with closing(Cli(tmp_path_factory.mktemp("cases"))) as cli:
        running = cli.serve()
        turns = [{"id": str(number), "input": text, "output": ""} for number, text in enumerate(QUESTIONS)]
        running.http.post("/api/v1/turns", json=turns).raise_for_status()
        running.drained()
        yield running


@pytest.fixture(scope="module")
def page(server):
    with chromium() as browser:
        yield browser.new_page(base_url=server.url)


def editing(page, number):
    card = page.locator(f".case:has([name=turn_id][value='{number}'])")
    card.get_by_text("Edit the case").click()
    return card


def saved(server, state):
    return {row["turn_id"]: row["case"] for row in server.items("cases", state=state)}


def test_accept_keeps_what_was_typed_in_its_own_card_and_in_others(page, server):
    page.goto("/cases")
    first, second = editing(page, 0), editing(page, 1)
    first.get_by_label("Must include").fill("tracking")
    second.get_by_label("Must include").fill("instalments")
    first.get_by_role("button", name="Accept", exact=True).click()
    expect(first).to_have_count(0)
    assert saved(server, "accepted")["0"]["must_include"] == ["tracking"]
    expect(second.get_by_label("Must include")).to_have_value("instalments")


def test_enter_only_saves_and_a_blank_input_is_refused(page, server):
    page.goto("/cases")
    card = editing(page, 2)
    card.get_by_label("Input").fill("  ")
    card.get_by_label("Category").fill("jobs")
    card.get_by_label("Category").press("Enter")
    expect(card.get_by_role("alert")).to_contain_text("The input is blank")
    card.get_by_label("Input").fill("Any jobs?")
    card.get_by_label("Category").press("Enter")
    expect(page.get_by_role("status")).to_have_text("Saved.")
    assert saved(server, "candidate")["2"]["category"] == "jobs"
    card.get_by_role("button", name="Reject").click()
    expect(card).to_have_count(0)
    assert saved(server, "rejected")["2"]["input"] == "Any jobs?"


def test_a_stale_save_is_refused_and_keeps_both_peoples_work_even_after_the_page_updated(page, server):
    page.goto("/cases")
    card = editing(page, 3)
    card.get_by_label("Expected answer").fill("We do")
    server.http.post("/api/v1/cases", json={"turn_id": "3", "edits": {"expected": "Only by air"}}).raise_for_status()
    page.get_by_role("link", name="Candidates").click()
    expect(page.get_by_role("link", name="Accepted")).to_contain_text(str(len(saved(server, "accepted"))))
    card.get_by_role("button", name="Save", exact=True).click()
    expect(card.get_by_role("alert")).to_contain_text("accepted this case after you opened it")
    expect(card.get_by_label("Expected answer")).to_have_value("We do")
    assert saved(server, "accepted")["3"]["expected"] == "Only by air"
    assert "state=accepted" in card.get_by_role("alert").get_by_role("link").get_attribute("href")
    card.get_by_role("button", name="Discard my changes").click()
    expect(card).to_have_count(0)
