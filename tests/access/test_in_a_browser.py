"""Logging in, through a real OpenID Connect provider too, and managing access, in Chromium."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.support.access import ACCESS, PASSWORD, ROOT_TOKEN, bearer
from tests.support.browser import chromium
from tests.support.oidc import oidc_provider
from tests.support.processes import Cli

PEOPLE = {"kim": ["support"], "ada": ["leads"], "sam": ["sales"]}
ROLES = [{"group": "support", "role": "reviewer", "projects": ["shop"]}, {"group": "leads", "role": "admin"}]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with oidc_provider(PEOPLE) as issuer, closing(Cli(tmp_path_factory.mktemp("sso"))) as cli, chromium() as browser:
        oidc = {"issuer": issuer, "client_id": "turnwatch", "client_secret": "s", "roles": ROLES}
        cli.configure(access=ACCESS | {"oidc": oidc, "ingest_tokens": [{"token": "send", "project": "shop"}]})
        server = cli.serve()
        turn = {"input": "Where is my parcel?", "output": "On its way."}
        server.http.post("/api/v1/turns", json=turn, headers=bearer("send")).raise_for_status()
        server.http.headers.update(bearer(ROOT_TOKEN))
        server.drained()
        yield server, browser, issuer


@pytest.fixture
def page(site):
    server, browser, issuer = site
    with browser.new_context(base_url=server.url) as context:
        # The provider's page links to a style sheet on the internet.
        context.route(lambda url: not url.startswith((server.url, issuer)), lambda route: route.abort())
        yield context.new_page()


def sign_in(page, name):
    page.get_by_role("link", name="Log in with single sign-on").click()
    page.get_by_role("button", name=name).first.click()
    page.wait_for_url(lambda url: "/oauth2/" not in url)


def test_an_expired_login_leads_through_single_sign_on_and_back_with_the_note_kept(site, page):
    server = site[0]
    page.goto("/review")
    sign_in(page, "kim")
    expect(page.get_by_role("main")).to_contain_text("Where is my parcel?")
    expect(page.get_by_role("link", name="Access")).to_have_count(0)
    page.locator("[name=note]").fill("No date is given")
    server.http.delete("/api/v1/users/kim/logins").raise_for_status()
    page.get_by_role("button", name="Fail").click()
    sign_in(page, "kim")
    expect(page.locator("[name=note]")).to_have_value("No date is given")
    assert server.items("labels") == []
    page.get_by_role("button", name="Fail").click()
    expect(page.locator("#toast")).not_to_be_empty()
    assert [label["note"] for label in server.items("labels")] == ["No date is given"]


def test_a_person_in_no_mapped_group_is_told_so(page):
    page.goto("/")
    sign_in(page, "sam")
    expect(page.get_by_role("alert")).to_contain_text("none of your groups has a role")


def test_an_admin_adds_a_person_and_a_token(site, page):
    page.goto("/people")
    sign_in(page, "ada")
    for field, value in {"name": "lee", "password": PASSWORD, "projects": "shop, lab"}.items():
        page.locator(f"#add [name={field}]").fill(value)
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.locator("#account-lee")).to_contain_text("viewer in lab, shop")
    page.get_by_role("link", name="Tokens").click()
    page.wait_for_url("**/tokens")
    page.locator("#create [name=name]").fill("grafana")
    page.get_by_role("button", name="Create").click()
    expect(page.locator("#secret")).to_be_visible()
    assert site[0].http.get("/metrics", headers=bearer(page.locator("#secret pre").inner_text())).is_success
    page.set_viewport_size({"width": 375, "height": 800})
    for path in ("/people", "/tokens", "/account", "/audit"):
        assert page.goto(path).ok
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, path
    expect(page.get_by_role("main")).to_contain_text("token.create")
    page.get_by_role("button", name="Log out").click()
    page.get_by_label("Your name").fill("lee")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="Your account: lee")).to_be_visible()
