import re

import pytest

from monitor.core.projects import ALL_PROJECTS
from monitor.store import failure_modes
from monitor.store import harvest as reviews
from tests.support.variations import PROBLEMS


def failed_call(id_, question, tool, error):
    return {"id": id_, "input": question, "output": "Sorry.", "tool_calls": [{"name": tool, "error": error}]}


@pytest.fixture
def two_modes(open_watch, database_url, model_server):
    """A monitor with a large failure mode and a small one, and those modes."""
    judges = [{"check": "no_step_failed"}]
    watch = open_watch(database_url=database_url, models=model_server.models, judges=judges)
    large = [failed_call(f"a{n}", text, "refund", f"order W{n}1 is locked") for n, text in enumerate(PROBLEMS[:6])]
    watch.ingest([*large, failed_call("b", "Add a suitcase", "baggage", "the service is down")])
    return watch, *watch.items("failure-modes")


def test_picks_are_spread_over_the_modes_and_a_case_must_avoid_its_own(two_modes, harvest):
    watch, large, small = two_modes
    cases = harvest(watch, limit=2, dry_run=True).cases
    assert {(case.metadata["failure_mode"], case.category, *case.must_avoid) for case in cases} == {
        (mode["id"], mode["title"], mode["title"]) for mode in (large, small)
    }
    assert [case.input for case in harvest(watch, failure_mode=small["id"]).cases] == ["Add a suitcase"]


def test_a_modes_cases_are_listed_counted_and_known_to_its_alert(two_modes):
    watch, large, small = two_modes
    accepted = [watch.post("cases", {"turn_id": id_})["case"]["id"] for id_ in ("a0", "b")]
    watch.post("cases", {"turn_id": "a1", "state": "rejected"})
    page = watch.http.get("/cases", params={"failure_mode": large["id"]}).text
    assert re.findall(r'(?:Candidates|Accepted|Rejected) <span class="muted">(\d+)', page) == ["4", "1", "1"]
    assert [row["turn_id"] for row in watch.items("cases", state="accepted", failure_mode=small["id"])] == ["b"]
    assert "no failure mode" in watch.http.get("/api/v1/cases?failure_mode=gone").json()["detail"]
    with watch.monitor.store.read() as db:
        assert reviews.accepted_case_ids(db, failure_modes.find(db, large["id"], ALL_PROJECTS).pk) == accepted[:1]
