"""Two logged-in people at the Review page, in Chromium, on a network that delays every answer."""

from contextlib import ExitStack, closing, contextmanager

import pytest
from playwright.sync_api import expect

from tests.support.access import ACCESS, PASSWORD, ROOT_TOKEN, bearer
from tests.support.browser import chromium, watched_page
from tests.support.processes import Cli

LATENCY_MS = 100
PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True}
PROJECTS = {
    "shared": [{}] * 2,
    "keys": [{}] * 5,
    "small": [{"session_id": "s"}] * 2,
    "long": [{"output": "A line.\n\n" * 200}],
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Each test has a project of its own. Every labelled turn also goes to a second person."""
    with closing(Cli(tmp_path_factory.mktemp("review"))) as cli:
        cli.configure(
            access=ACCESS | {"ingest_tokens": [{"token": project, "project": project} for project in PROJECTS]},
            review={"overlap": 1},
        )
        server = cli.serve()
        server.http.headers.update(bearer(ROOT_TOKEN))
        for project, own in PROJECTS.items():
            turns = [{"id": f"{project}{n}", "input": "When?", "output": "Soon."} | x for n, x in enumerate(own)]
            server.http.post("/api/v1/turns", json=turns, headers=bearer(project)).raise_for_status()
        for name in ("ann", "bob"):
            person = {"name": name, "password": PASSWORD, "roles": [{"role": "reviewer"}]}
            server.http.post("/api/v1/users", json=person).raise_for_status()
        server.drained()
        yield server


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def review_as(browser, server):
    with ExitStack() as stack:

        def opened(name, project, **options):
            page = stack.enter_context(watched_page(browser, server.url, **options))
            page.request.post("/login", form={"name": name, "password": PASSWORD}, max_redirects=0)
            page.goto(f"/review?project={project}")
            network = page.context.new_cdp_session(page)
            network.send("Network.enable")
            conditions = {"offline": False, "latency": LATENCY_MS, "downloadThroughput": -1, "uploadThroughput": -1}
            network.send("Network.emulateNetworkConditions", conditions)
            return page

        yield opened


@contextmanager
def next_page_held(page):
    """Keep the next page from loading until the block ends. It gives a function that waits for the page's request."""
    held = []

    def wait():
        while not held:
            page.wait_for_timeout(10)

    page.route("**/review?*", lambda route: held.append(route), times=1)
    yield wait
    held[0].continue_()


def turn_on(page):
    """Return the id of the turn to label, once its buttons work."""
    expect(page.locator("form[aria-busy]")).to_have_count(0)
    expect(page.get_by_role("button", name="Pass")).to_be_enabled()
    return page.locator("form[data-turn] [name=turn_id]").input_value()


def answer(page, key, note=""):
    turn = turn_on(page)
    page.locator("#note").fill(note)
    page.keyboard.press("Escape")
    page.keyboard.press(key)
    expect(page.locator(f"#previous [name=turn_id][value={turn}]")).to_be_attached()
    expect(page.locator("#toast")).to_contain_text("Labelled")
    return turn


def stored(server, project):
    return {(x["turn_id"], x["by"], x["label"], x["note"]) for x in server.items("labels", project=project)}


def test_two_people_keep_their_labels_and_settle_a_disagreement(review_as, server):
    ann, bob = review_as("ann", "shared"), review_as("bob", "shared")
    first, second = answer(ann, "f", "No date"), answer(bob, "p")
    assert (first != second, turn_on(bob)) == (True, first)
    expect(bob.get_by_role("main")).not_to_contain_text("No date")
    answer(bob, "p", "Fine")
    expect(bob.locator("#previous")).to_contain_text("No date")
    bob.keyboard.press("u")
    expect(bob.locator("#note")).to_have_value("Fine")
    kept = {(first, "ann", "fail", "No date"), (second, "bob", "pass", None)}
    assert stored(server, "shared") == kept

    answer(bob, "p", "Fine")
    bob.get_by_role("link", name="Settle 1 disagreement").click()
    bob.wait_for_url("**/review/disagreements*")
    bob.get_by_role("button", name="Settle as fail").click()
    expect(bob.get_by_role("article")).to_contain_text("settled as fail")
    assert stored(server, "shared") == {*kept, (first, "bob", "pass", "Fine"), (first, "bob", "fail", None)}


def test_no_key_labels_a_turn_that_was_not_read(review_as, server):
    page = review_as("ann", "keys")
    first = turn_on(page)
    for key in ("n", "a", "Enter", "p", "Shift+Enter", "f", "Escape", "c", "s", "Enter", "p", "Escape"):
        page.keyboard.press(key)
    with next_page_held(page) as wait:
        page.keyboard.press("f")
        page.keyboard.press("f")
        wait()
        page.keyboard.press("p")
    expect(page.locator("#previous")).to_be_visible()
    skipped = turn_on(page)

    # From inside the page, so that the key comes just after the turn however busy the machine is.
    page.evaluate("""document.addEventListener("shown", () => setTimeout(() => {
        document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "p", code: "KeyP", bubbles: true }));
    }, 50), { once: true })""")
    with next_page_held(page) as wait:
        page.keyboard.press("s")
        wait()
        page.keyboard.press("p")
    expect(page.locator("#toast")).to_have_text("Skipped.")
    assert turn_on(page) not in (first, skipped)
    found = [(x["turn_id"], x["label"], x["note"], x["category"]) for x in server.items("labels", project="keys")]
    assert found == [(first, "fail", "a\np\nf", "sp")]


def test_a_note_goes_to_one_label_and_no_turn_is_offered_again(review_as, server):
    page = review_as("ann", "small")
    page.locator("#note").fill("It began here")
    page.locator("[name=category]").fill("Vague")
    page.get_by_role("button", name="Mark as the first bad turn").dblclick()
    expect(page.get_by_role("button", name="Take the label back")).to_be_visible()
    picked = turn_on(page)
    page.get_by_role("button", name="Pass").click()
    expect(page.get_by_role("main")).to_contain_text("Nothing is left")
    found = {
        (x["turn_id"] == picked, x["label"], x["note"], x["category"]) for x in server.items("labels", project="small")
    }
    assert found == {(False, "fail", "It began here", "Vague"), (True, "pass", None, None)}


def test_pass_and_fail_stay_in_reach_on_a_phone(review_as, server):
    page = review_as("bob", "long", **PHONE)
    for place in (0, 2000, 100_000):
        page.evaluate(f"scrollTo(0, {place})")
        for name in ("Pass", "Fail"):
            expect(page.get_by_role("button", name=name)).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.get_by_role("button", name="Fail").tap()
    expect(page.locator("#previous")).to_be_visible()
    assert stored(server, "long") == {("long0", "bob", "fail", None)}
