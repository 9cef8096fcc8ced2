"""What a page says, read without a browser."""

import html
import re


def text_of(watch, path):
    """Returns the page's words on one line, without markup."""
    page = watch.http.get(path)
    assert page.status_code == 200, path
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page.text)).split())
