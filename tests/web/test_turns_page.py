import html
import re

from monitor.core.clock import DAY, SECOND, iso
from tests.support.watch import NOW


def turns(numbers, **fields):
    return [
        {"id": f"t{n}", "time": iso(NOW - DAY + n * SECOND), "input": "Hi", "output": "OK"} | fields for n in numbers
    ]


def rows(page):
    return re.findall(r'<a class="turn" href="/turns/(\w+)', page.text)


def link(page, pattern):
    """The address of the first link whose tag or text matches."""
    (tag, *_) = (tag for tag in re.findall(r"(?s)<a .*?</a>", page.text) if re.search(pattern, tag))
    return html.unescape(re.search(r'href="([^"]*)"', tag)[1])


def test_a_contact_finds_its_session_and_is_in_no_address_or_page(watch):
    watch.ingest(
        turns([1], input="I am ann@example.com, +44 20 7946 0958", session_id="s") + turns([2], session_id="s")
    )
    watch.ingest(turns([3], input="Order 1234-567890", user_id="eve@example.com"))
    for field, typed, expected in (
        ("search", "ann@example.com", ["t2", "t1"]),
        ("search", "+44 20 7946 0958", ["t2", "t1"]),
        ("search", "I am ann@example.com", ["t1"]),
        ("search", "020 7946 0111", []),
        ("user", "eve@example.com", ["t3"]),
    ):
        for page in (watch.http.post("/turns", data={field: typed}), watch.http.get("/turns", params={field: typed})):
            assert rows(page) == expected
            assert not re.search("example.com|7946", f"{page.url} {page.text}")
    assert "customer.lookup" in {entry["action"] for entry in watch.items("audit")}
    assert rows(watch.http.post("/turns", data={"search": "1234-567890"})) == ["t3"]


def test_an_empty_result_links_to_the_matches_in_other_periods_and_places(watch):
    old = turns([2], input="lamp", time=iso(NOW - 30 * DAY))
    watch.ingest(turns([1]) + old + turns([3], input="lamp", project="shop", environment="staging"))
    page = watch.http.get("/turns?search=lamp")
    assert rows(page) == []
    assert rows(watch.http.get(link(page, "another period"))) == ["t2"]
    assert rows(watch.http.get(link(page, "shop / staging"))) == ["t3"]
    assert "Nothing matches in any other" in watch.http.get("/turns?search=sofa").text


def test_the_list_stays_still_while_turns_arrive_and_j_goes_on_to_the_next_page(watch_on_each):
    get = watch_on_each.http.get
    watch_on_each.ingest(turns(range(0, 120, 2)))
    first = get("/turns")
    watch_on_each.ingest(turns([*range(200, 219), 51]))
    opened = get(link(first, "/turns/t20[?]"))
    assert rows(opened) == rows(first) == [f"t{n}" for n in range(118, 18, -2)]
    assert rows(get(link(opened, "20 new turns")))[0] == "t218"
    following = get(link(opened, 'data-key="j"'))
    assert following.url.path == "/turns/t18"
    assert rows(following) == rows(get(link(opened, 'rel="next"'))) == [f"t{n}" for n in range(18, -1, -2)]


def test_a_turn_leads_to_its_place_in_a_long_session_and_to_all_of_its_users_turns(watch):
    watch.ingest(turns(range(150), session_id="s") + turns([200], user_id="u1", time=iso(NOW - 30 * DAY)))
    watch.ingest(turns([201], user_id="u1"))
    session = watch.http.get(link(watch.http.get("/turns/t140"), "Whole session"))
    assert re.findall(r'id="(\w+)" aria-current', session.text) == ["t140"]
    assert rows(watch.http.get(link(watch.http.get("/turns/t201?since=7d"), "all turns of this user"))) == [
        "t201",
        "t200",
    ]


def test_a_search_result_shows_where_it_matches_and_stays_text(watch):
    answer = "Thank you for waiting. " * 30 + "We <b>refunded</b> order #W10452, not 104529, to ann@example.com."
    watch.ingest(turns([1], input="Немає рахунку", output=answer))
    page = watch.http.get("/turns", params={"search": "рахунок refund 10452 email"}).text
    assert re.findall("<mark>(.*?)</mark>", page) == ["рахунку", "refunded", "W10452"]
    assert "…waiting. We &lt;b&gt;<mark>refunded</mark>&lt;/b&gt;" in page and 'class="placeholder"' in page


def test_an_empty_search_says_what_is_searched_and_where_tools_and_errors_are(watch):
    watch.ingest(turns([1], tool_calls=[{"name": "get_invoice", "error": "400 Bad Request"}]))
    page = watch.http.get("/turns?search=Bad+Request")
    assert "does not read errors" in page.text and link(page, "Failures page").startswith("/failures")
    page = watch.http.get("/turns?search=Get_Invoice")
    assert rows(watch.http.get(link(page, "called get_invoice"))) == ["t1"]
    assert "does not read errors" not in watch.http.get("/turns?tag=none").text
