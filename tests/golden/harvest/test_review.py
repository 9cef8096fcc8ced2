import json

from exporters import read_cases
from monitor.core.clock import DAY, SECOND


def unanswered(id_, question, **fields):
    return {"id": id_, "input": question, "output": "", **fields}


def decide(watch, turn_id, **decision):
    return watch.http.post("/api/v1/cases", json={"turn_id": turn_id, **decision})


def test_a_candidate_is_edited_accepted_and_downloaded(watch_on_each, harvest):
    watch = watch_on_each
    watch.ingest([unanswered(f"a{i}", f"Where is order W{i}234?", tags=["shipping"]) for i in range(3)])
    watch.ingest([unanswered("b", "Can I pay in parts?")])
    sizes = [(row["category"], row["turns"], sum(row["trend"])) for row in watch.items("categories")]
    assert sizes == [("shipping: failed answered", 3, 3), ("failed answered", 1, 1)]
    first, second = watch.items("cases", limit=1)
    decide(watch, first["turn_id"], state="candidate", edits={"must_include": "write to ann@example.com"})
    assert watch.items("cases")[0]["case"]["must_include"][0].startswith("write to <EMAIL")
    decide(watch, first["turn_id"])
    assert watch.items("cases") == [second]
    (case,) = map(json.loads, watch.http.get("/api/v1/cases.jsonl").text.splitlines())
    assert (case["id"], case["metadata"]["count"], len(case["must_include"])) == (first["case"]["id"], 3, 1)
    assert [added.id for added in harvest(watch, reviewed_only=True).cases] == [case["id"]]
    watch.ingest([unanswered("later", "where is order W999?")])
    assert watch.items("cases", state="accepted")[0]["failed_again"] == 1


def test_a_rejected_candidate_stays_out_with_its_copies_until_the_decision_is_undone(watch, harvest):
    watch.ingest([unanswered("a", "Tell me a joke about cats")])
    decide(watch, "a", state="rejected")
    watch.ingest([unanswered("b", "Hi! tell me a jokke about cats")])
    assert harvest(watch).cases == ()
    decide(watch, "a", state="candidate")
    assert len(harvest(watch).cases) == 1


def test_a_good_turn_can_be_added_and_guards_at_once(watch):
    watch.ingest([{"id": "a", "input": "Do you ship to Canada?", "output": "We do."}])
    case = decide(watch, "a").json()["case"]
    assert "answered" in case["criteria"] and "known_failure" not in case


def test_a_wrong_decision_is_refused_with_its_cause(watch):
    watch.ingest([unanswered("a", "Where is it?")])
    assert "no such turn" in decide(watch, "z").json()["detail"]
    assert "'id' cannot be edited" in decide(watch, "a", edits={"id": "x"}).json()["detail"]
    assert "split" in decide(watch, "a", edits={"split": "train"}).json()["detail"]


def test_the_schedule_writes_accepted_cases_weekly_even_after_their_text_expired(open_watch, golden):
    watch = open_watch(harvest={"schedule": {"out": golden}}, retention={"text_days": 3})
    watch.ingest([unanswered("a", "Where is my parcel?"), unanswered("b", "Can I pay in parts?")])
    decide(watch, "a")
    watch.tick(6 * DAY / SECOND)
    assert watch.turn("a")["expired"] and read_cases(golden) == []
    watch.tick(2 * DAY / SECOND)
    assert [case.input for case in read_cases(golden)] == ["Where is my parcel?"]


def test_a_scheduled_harvest_that_cannot_write_shows_on_the_status(open_watch, golden):
    golden.write_text("{broken")
    watch = open_watch(harvest={"schedule": {"out": golden}})
    watch.run()
    assert "line 1" in str(watch.problems()["failed_harvests"])
