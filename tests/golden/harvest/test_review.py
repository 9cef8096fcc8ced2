import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from exporters import read_cases
from monitor.core.clock import DAY, SECOND, iso
from monitor.golden.harvest.summary import summary


def unanswered(id_, question, **fields):
    return {"id": id_, "input": question, "output": "", **fields}


def decide(watch, turn_id, **decision):
    return watch.http.post("/api/v1/cases", json={"turn_id": turn_id, **decision})


def test_a_candidate_is_edited_accepted_and_downloaded(watch_on_each, harvest):
    watch = watch_on_each
    watch.ingest([unanswered(f"a{i}", f"Where is order W{i}234?", tags=["shipping"]) for i in range(3)])
    watch.ingest([unanswered("b", "Can I pay in parts?")])
    first, second = watch.items("cases", limit=1)
    decide(
        watch,
        first["turn_id"],
        state="candidate",
        edits={"input": "Where is W1? I am ann@example.com", "must_include": "write to ann@example.com"},
    )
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


def test_a_case_whose_input_was_edited_leaves_the_candidates_and_its_copies_cannot_remove_it(watch_on_each, harvest):
    watch = watch_on_each
    watch.ingest([unanswered(id_, "Where is my parcel?") for id_ in "ab"])
    decide(watch, "a", edits={"input": "Track the shipment, please"})
    assert watch.items("cases") == [] and len(harvest(watch).cases) == 1
    assert decide(watch, "b", state="rejected").status_code == 409
    assert decide(watch, "b").json()["turn_id"] == "a"
    assert [row["case"]["input"] for row in watch.items("cases", state="accepted")] == ["Track the shipment, please"]


def test_one_projects_decision_leaves_the_same_case_of_another_alone(watch):
    watch.ingest([unanswered(name, "Where is my parcel?", project=name) for name in "ab"])
    decide(watch, "a")
    decide(watch, "b", state="rejected")
    assert [row["project"] for row in watch.items("cases", state="accepted")] == ["a"]


def test_of_people_who_save_the_same_version_at_once_only_one_succeeds(watch_on_each):
    watch = watch_on_each
    watch.ingest([unanswered("a", "Where is my parcel?")])
    (row,) = watch.items("cases")

    def save(days):
        return decide(watch, "a", version=row["version"], edits={"must_include": f"{days} days"})

    with ThreadPoolExecutor() as pool:
        answers = sorted(pool.map(save, range(4)), key=lambda answer: answer.status_code)
    assert [answer.status_code for answer in answers] == [200, 409, 409, 409]
    assert watch.items("cases", state="accepted") == [answers[0].json()]
    assert decide(watch, "a", state="candidate", version=answers[0].json()["version"]).is_success


@pytest.mark.parametrize("field", ["must_include", "must_not_include", "expected"])
def test_a_phrase_that_scrubbing_would_spoil_is_refused_with_what_to_do(open_watch, field):
    watch, edits = open_watch(), {field: "help@shop.example"}
    prompt = [{"role": "system", "content": "Send people to help@shop.example"}]
    watch.ingest([unanswered("a", "How do I reach you?", history=prompt)])
    detail = decide(watch, "a", edits=edits).json()["detail"]
    assert "privacy.allow" in detail and "write <EMAIL_" in detail and watch.items("cases", state="accepted") == []
    assert "not in this conversation" in decide(watch, "a", edits={field: "<PHONE_0000>"}).json()["detail"]
    allowing = open_watch(privacy={"allow": ["help@shop.example"]})
    assert "help@shop.example" in decide(allowing, "a", edits=edits).json()["case"][field]


def test_a_blank_input_is_refused(watch):
    watch.ingest([unanswered("a", "Where is it?")])
    assert all("blank" in decide(watch, "a", edits={"input": text}).json()["detail"] for text in ("", " \n"))


def test_edits_stay_listed_after_their_failure_has_left_the_period(watch):
    watch.ingest([unanswered("a", "Where is it?")])
    decide(watch, "a", state="candidate", edits={"must_include": "tracking"})
    watch.now += 2 * DAY
    assert [row["case"]["must_include"] for row in watch.items("cases", since="1h")] == [["tracking"]]


def test_the_list_reads_only_the_latest_turns_and_says_so(watch_on_each, monkeypatch, harvest):
    watch = watch_on_each
    monkeypatch.setattr("monitor.golden.harvest.scan.PAGE_TURNS", 1)
    for id_, question in enumerate(["Can I pay in parts?", "Are you hiring?", "Where is my parcel?"]):
        watch.ingest([unanswered(id_, question)])
    listed = watch.http.get("/api/v1/cases").json()
    assert (sorted(row["turn_id"] for row in listed["items"]), listed["partial"]) == (["1", "2"], True)
    assert len(harvest(watch).cases) == 3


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


def test_an_accepted_edit_that_the_file_lacks_is_reported_and_the_file_is_left_alone(watch, harvest, golden):
    def report():
        return summary(harvest(watch, reviewed_only=True), golden.name)

    watch.ingest([unanswered("a", "Where is my parcel?")])
    (case,) = harvest(watch).cases
    watch.ingest([unanswered("b", "Can I pay in parts?")])
    decide(watch, "a", edits={"must_include": "hold"})
    before, said = golden.read_bytes(), report()
    assert all(text in said for text in (case.id, "differs", "must_include", '["hold"]', "golden.jsonl.seen"))
    assert "more can be added" not in said and golden.read_bytes() == before
    golden.write_text(json.dumps(case.record() | {"must_include": ["hold"], "known_failure": False}))
    assert "differs" not in report()
    golden.write_text("")
    assert "deleted from the file" in report()
    golden.with_name("golden.jsonl.seen").write_text("")
    decide(watch, "b")
    choice = harvest(watch, reviewed_only=True, limit=1)
    assert (choice.cases[0].must_include, choice.waiting) == (("hold",), 1)


def test_a_case_counts_only_the_turns_with_its_own_fault(watch, harvest):
    def asked(id_, error=None, **fields):
        calls = [{"name": "get_invoice", "error": error}]
        return {"id": id_, "input": "I was charged twice", "output": "Sorry.", "tool_calls": calls, **fields}

    disliked = {"feedback": [{"name": "thumbs", "value": 0}]}
    watch.ingest([asked("early", time=iso(watch.now - DAY), **disliked), asked("slow", "timed out")])
    watch.ingest([asked(id_, "400 Bad Request") for id_ in "ab"])
    listed = next(row["case"] for row in watch.items("cases") if "400" in row["case"]["metadata"]["failure"])
    accepted = decide(watch, "a").json()["case"]
    watch.ingest([asked("late", **disliked)])
    (harvested,) = harvest(watch, reviewed_only=True).cases
    for metadata in (listed["metadata"], accepted["metadata"], harvested.metadata):
        assert (metadata["count"], metadata["first_seen"]) == (2, watch.turn("a")["time"])
    assert watch.items("cases", state="accepted")[0]["failed_again"] == 0
