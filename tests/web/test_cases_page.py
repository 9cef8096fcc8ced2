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
