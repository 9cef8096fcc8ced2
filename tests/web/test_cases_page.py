import re

import pytest


@pytest.mark.parametrize("path", ["/failures", "/cases"])
def test_pages_say_when_the_accepted_cases_guard_nothing(open_watch, path):
    watch = open_watch(harvest={"holdout": 0})
    watch.ingest([{"id": "a", "input": "Where is my parcel?", "output": ""}])
    assert "guard nothing" not in watch.http.get(path).text
    watch.post("cases", {"turn_id": "a"})
    assert "guard nothing yet" in watch.http.get(path).text and "1 is a known failure" in watch.http.get(path).text
    watch.post("cases", {"turn_id": "a", "edits": {"split": "holdout"}})
    assert "1 is in the holdout" in watch.http.get(path).text
    watch.post("cases", {"turn_id": "a", "edits": {"split": "dev", "known_failure": False}})
    assert "guard nothing" not in watch.http.get(path).text


def test_the_tabs_count_only_what_the_filter_shows(watch):
    watch.ingest([{"id": text, "input": f"Where is my {text}?", "output": ""} for text in ("parcel", "money", "card")])
    watch.post("cases", {"turn_id": "parcel", "edits": {"category": "lost"}})
    watch.post("cases", {"turn_id": "money"})
    for query, counts in (({}, ["1", "2", "0"]), ({"category": "lost"}, ["0", "1", "0"])):
        page = watch.http.get("/cases", params=query).text
        assert re.findall(r'(?:Candidates|Accepted|Rejected) <span class="muted">(\d+)', page) == counts


def test_the_editor_saves_an_agents_checks_and_names_a_field_that_it_cannot_read(watch):
    watch.ingest([{"id": "a", "input": "Cancel it", "output": ""}])
    form = {"turn_id": "a", "project": "default", "edited": "true", "input": "Cancel it"}
    form |= {"forbidden_tools": 'refund\r\n{"name": "cancel", "arguments": {"all": true}}\r\n'}
    refused = watch.http.post("/actions/cases/accepted", json=form | {"expected_state": "{cancelled"})
    assert "Expected state" in refused.json()["detail"]
    assert watch.http.post("/actions/cases/accepted", json=form | {"expected_state": '{"open": false}'}).is_success
    case = watch.items("cases", state="accepted")[0]["case"]
    assert case["forbidden_tools"] == ["refund", {"name": "cancel", "arguments": {"all": True}}]
    assert case["expected_state"] == {"open": False}
