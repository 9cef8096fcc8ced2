"""Real Chromium, which fails a test on any console error, dialog or request to another host."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support.needs import absent

expect.set_options(timeout=60_000)


@contextmanager
def chromium():
    if not (program := shutil.which("chromium")):
        absent("needs a browser: apt-get install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@contextmanager
def watched_page(browser, url, **options):
    faults = []
    with browser.new_context(base_url=url, **options) as context:
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(f"a script ran: {dialog.message}"), dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith(f"{url}/") or faults.append(request.url))
        yield page
    assert faults == [], faults


def page_of(browser, watch):
    """Returns a page that reads from a monitor in this process, which spares starting a server."""

    def answer(route):
        response = watch.http.get(route.request.url)
        route.fulfill(status=response.status_code, headers=dict(response.headers), body=response.content)

    page = browser.new_page(base_url=str(watch.http.base_url))
    page.route("**/*", answer)
    return page
