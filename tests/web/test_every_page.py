"""Every page opens, with data and without, and passes axe's checks of accessibility."""

from collections import defaultdict
from urllib.parse import urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from fastapi.routing import iter_route_contexts

from monitor.web.routes import login, pages
from tests.support.browser import chromium, page_of
from tests.support.pages import PAGES, ids_in

NOT_PAGES = ("/static/", login.SSO_PATH)
ONE_OF_EACH = [page for page in PAGES if "?" not in page or page.partition("?")[0] not in PAGES]


def test_every_page_is_listed():
    addresses = [urlsplit(page).path for page in PAGES]
    routes = iter_route_contexts([*pages.router.routes, *login.router.routes])
    shown = [route for route in routes if "GET" in route.methods and not route.path.startswith(NOT_PAGES)]
    assert len(shown) > 20
    assert [route.path for route in shown if not any(map(route.path_regex.match, addresses))] == []


@pytest.mark.parametrize("page", PAGES)
def test_a_page_opens(filled, page):
    response = filled.http.get(page.format(**ids_in(filled)), follow_redirects=False)
    assert (response.status_code, response.headers["content-type"]) == (200, "text/html; charset=utf-8")
    assert response.text.count("<h1") == 1
    assert ">None<" not in response.text


def test_with_no_data_every_page_opens_or_says_what_is_missing(watch):
    for page in PAGES:
        response = watch.http.get(page.format_map(defaultdict(lambda: "unknown")))
        is_about_one_thing = urlsplit(page).path.count("/") > 1
        assert response.status_code in ((200, 400, 404) if is_about_one_thing else (200,)), page
        assert "<h1" in response.text, page


def test_axe_finds_nothing_on_any_page(filled):
    ids, axe, found = ids_in(filled), Axe(), []
    with chromium() as browser:
        page = page_of(browser, filled)
        page.add_init_script("Object.defineProperty(document, 'hidden', {value: true})")  # Stops the live updates.
        for number, address in enumerate(ONE_OF_EACH):
            # The pages share their styles, so taking turns covers both layouts and both themes in half the time.
            page.set_viewport_size({"width": 390 if number % 2 else 1280, "height": 800})
            page.emulate_media(color_scheme="dark" if number % 4 > 1 else "light")
            page.goto(address.format(**ids))
            for violation in axe.run(page, options={"resultTypes": ["violations"], "preload": False}).response[
                "violations"
            ]:
                found += [f"{address}: {violation['help']}: {node['html'][:150]}" for node in violation["nodes"][:3]]
    assert not found, "\n".join(found)
