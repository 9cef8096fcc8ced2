from tests.failures.conftest import counts, ungrouped
from tests.support.grouping_model import faulty_turns

ASKED = [
    "Hi! How do I cancel my subscription? Order 10001",
    "how do i cancel my subscription",
    "Please cancel the subscription for zebrafish",
    "Hello, I want to cancel my subscription",
    "Cancel subscription",
]


def disliked_sessions(watch, requests, name="s"):
    """Each opens with a greeting and its request, and gets a thumb down on its last turn, which only says yes."""
    for number, request in enumerate(requests):
        session = f"{name}{number}"
        turns = faulty_turns([None] * 3, name=f"{session}-", session_id=session, user_id=session)
        watch.post(
            "turns", [turn | {"input": said} for turn, said in zip(turns, ["Hello!", request, "Yes"], strict=True)]
        )
        watch.post("feedback", [{"turn_id": turns[-1]["id"], "name": "thumbs", "value": False}])
    watch.run()


def test_a_request_names_a_mode_only_once_four_users_share_its_words(watch_on_each):
    disliked_sessions(watch_on_each, [*ASKED[:3], "Где моя посылка?"])
    assert (counts(watch_on_each), ungrouped(watch_on_each)["one_offs"]) == ({}, 4)
    disliked_sessions(watch_on_each, ASKED[3:4], "fourth")
    disliked_sessions(watch_on_each, ASKED[4:], "fifth")
    assert counts(watch_on_each) == {"Users struggle after asking “cancel subscription”": 5}


def test_one_user_s_many_sessions_name_nothing(watch):
    turns = faulty_turns([None] * 6, user_id="one", input="my zebrafish aquarium leaks")
    watch.post("feedback", [{"turn_id": turn["id"], "name": "thumbs", "value": False} for turn in turns])
    watch.ingest(turns)
    assert (counts(watch), ungrouped(watch)["one_offs"]) == ({}, 6)


def test_its_title_goes_when_erasure_leaves_too_few_users(watch):
    disliked_sessions(watch, ASKED[:4])
    assert watch.http.post("/api/v1/forget", json={"user": "s0"}).is_success
    watch.run()
    assert counts(watch) == {"A failure mode whose text was deleted": 3}
