"""What a page does while someone reads it: updates, and the explanations of terms."""

from playwright.sync_api import expect

from tests.support.browser import chromium, page_of
from tests.support.traffic import distinct_turns


def test_a_page_says_when_it_is_paused_and_explains_terms_by_keyboard(watch):
    watch.ingest(distinct_turns(2, name="a", release="v1") + distinct_turns(3, name="b", release="v2"))
    with chromium() as browser:
        page = page_of(browser, watch)
        page.clock.install()
        page.goto("/compare")
        state, table = page.locator(".live"), page.locator("#comparison")
        expect(state).to_have_text("Live", use_inner_text=True)

        page.get_by_role("heading", level=1).select_text()
        expect(state).to_have_text("Paused while text is selected", use_inner_text=True)
        watch.ingest(distinct_turns(4, name="c", release="v2"))
        page.clock.fast_forward(30_000)
        expect(table).not_to_contain_text("of 7 ")

        page.evaluate("getSelection().removeAllRanges()")
        expect(state).to_have_text("Live", use_inner_text=True)
        page.clock.fast_forward(30_000)
        expect(table).to_contain_text("of 7 ")

        page.get_by_role("button", name="percentage points").press("Enter")
        expect(page.locator("#explanation:visible")).to_contain_text("From 90% to 85% is a fall of 5 points")
        page.keyboard.press("Escape")
        expect(page.locator("#explanation")).to_be_hidden()
