import pytest

TURN = {"id": "t1", "input": "Hi", "output": "Hello", "project": "shop", "session_id": "s1", "user_id": "u1"}
THUMBS = {"turn_id": "t1", "name": "thumbs", "value": 0}


def give(watch, feedback=THUMBS, name="feedback"):
    watch.post(name, feedback)
    watch.run()


@pytest.mark.parametrize(
    "feedback", [THUMBS, {"session_id": "s1", "name": "thumbs", "value": 0}], ids=["turn", "session"]
)
@pytest.mark.parametrize("comes_first", [True, False])
def test_feedback_with_no_project_finds_its_turn(watch_on_each, feedback, comes_first):
    for name, record in [("turns", TURN), ("feedback", feedback)][:: -1 if comes_first else 1]:
        give(watch_on_each, record, name)
    watch_on_each.tick(3600)
    assert "thumbs_down" in watch_on_each.turn("t1")["signals"]
    assert watch_on_each.problems() == {}


def test_a_resend_replaces_what_was_moved(watch):
    watch.ingest([TURN])
    give(watch)
    assert watch.http.post("/api/public/scores", json={"traceId": "t1", "name": "thumbs", "value": 1}).is_success
    watch.run()
    assert [given["value"] for given in watch.turn("t1")["feedback"]] == [1]


@pytest.mark.parametrize(
    ("turns", "feedback", "cause"),
    [
        ([], THUMBS, "no turn or session has its id"),
        ([TURN, TURN | {"project": "bank"}], THUMBS, "several have"),
        ([TURN], THUMBS | {"project": "default"}, "another project"),
    ],
)
def test_feedback_that_stays_unmatched_is_counted_once(watch, turns, feedback, cause):
    watch.ingest(turns)
    give(watch, feedback)
    assert (watch.problems(), watch.status()["backlog"]) == ({}, 0)
    for _ in range(2):
        watch.tick(601)
    problem = watch.problems()["unmatched_feedback"]
    assert (problem["count"], cause in problem["detail"]) == (1, True)
    assert not any(turn["feedback"] for turn in watch.items("turns"))


def test_a_credential_for_one_project_cannot_reach_another(open_watch):
    watch = open_watch(
        access={
            "ingest_tokens": [
                {"token": "shop-project-0123456789", "project": "shop"},
                {"token": "one-project-0123456789", "project": "default"},
            ],
            "read_tokens": ["reader-0123456789"],
        }
    )
    for token, name, record in (("shop", "turns", TURN), ("one", "feedback", THUMBS)):
        watch.http.headers["authorization"] = f"Bearer {token}-project-0123456789"
        watch.post(name, record)
    watch.http.headers["authorization"] = "Bearer reader-0123456789"
    watch.run()
    assert watch.turn("t1")["feedback"] == []


def test_a_moved_comment_is_found_by_erasure(watch):
    watch.ingest([TURN])
    give(watch, THUMBS | {"comment": "Write to kim@example.org"})
    assert watch.post("forget", {"value": "kim@example.org"})["turns"] == 1
    give(watch, THUMBS | {"comment": "Again"})
    watch.tick(601)
    assert "unmatched_feedback" not in watch.problems()
