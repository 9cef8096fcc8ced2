"""What Review tells a reviewer and what it keeps from them, and how their labels are recorded."""

import re

import pytest

from monitor.core.clock import SECOND
from monitor.store import queues
from tests.support.access import bearer, open_as_root, trail
from tests.support.page_text import text_of
from tests.support.reviewers import Reviewer
from tests.support.saved_judges import draft, judge_turns, work

CALLS = [{"name": name, "arguments": {"a": "refund"}, "result": "done"} for name in ("find", "pay")]
TURN = {"id": "t1", "input": "Hi", "output": "OK", "tool_calls": CALLS, "documents": [{"content": "No refund."}]}
STEP_JUDGES = [
    {"name": scope, "question": "Was this justified?", "scope": scope, "failure_phrase": f"Bad {scope}"}
    for scope in ("tool_call", "document")
]


def test_no_page_that_asks_for_a_label_shows_the_verdicts_on_steps(open_with_model):
    watch = open_with_model(judges=STEP_JUDGES)
    judge_turns(watch, [TURN])
    shown = ("Bad tool_call", "Bad document", "It speaks of money.")
    assert all(words in text_of(watch, "/turns/t1") for words in shown)
    pages = [text_of(watch, path) for path in ("/review", f"/judge-drafts/{draft(watch)['id']}")]
    watch.post("labels", [{"turn_id": "t1", "label": label, "by": label} for label in ("pass", "fail")])
    for page in (*pages, text_of(watch, "/review/disagreements")):
        assert "Tool pay" in page
        assert [words for words in shown if words in page] == []


def test_a_reviewer_is_told_what_passes(open_with_model):
    told = {
        "score": ({"scale": [1, 5], "pass_at": 4}, "Pass: 4 or more, on a scale from 1 to 5. Fail: less than 4."),
        "tone": ({"choices": ["warm", "curt", "rude"], "pass_on": ["Warm", "curt"]}, "Pass: Warm or curt. Fail: rude."),
        "calls": ({"scope": "tool_call"}, "Ask this of each tool call. Fail the turn if any one of them fails."),
        "talk": ({"scope": "session"}, "Ask this of the whole conversation"),
    }
    watch = open_with_model(judges=[{"name": name, "question": "Well?"} | x for name, (x, _) in told.items()])
    watch.post("turns", [TURN])
    work(watch, queues.SETTLE)
    for name, (_, words) in told.items():
        assert words in text_of(watch, f"/review?judge={name}")
        assert words in text_of(watch, f"/review/disagreements?judge={name}")


@pytest.fixture
def with_a_turn(open_watch):
    watch = open_as_root(open_watch, {"ingest_tokens": [{"token": "send"}]})
    watch.http.post("/api/v1/turns", json=[TURN], headers=bearer("send")).raise_for_status()
    work(watch, queues.SETTLE)
    return watch


def test_a_settlement_overrules_only_one_that_its_author_has_seen(with_a_turn):
    watch = with_a_turn
    watch.post("labels", [{"turn_id": "t1", "label": label, "by": label} for label in ("pass", "fail")])
    ann, bob = (Reviewer(watch, name).http for name in ("ann", "bob"))

    def form_of(person):
        form = re.search(r'(?s)id="settle-.*?</form>', person.get("/review/disagreements").text)[0]
        return dict(re.findall(r'name="(\w+)" value="([^"]*)"', form))

    def settle(person, label, form):
        watch.now += SECOND
        return person.post(f"/actions/label/{label}", json=form)

    stale = form_of(bob)
    assert settle(ann, "pass", form_of(ann)).is_success
    refused = settle(bob, "fail", stale)
    assert (refused.status_code, "ann has settled this turn as pass" in refused.text) == (400, True)
    for person, label in ((bob, "fail"), (ann, "pass")):
        assert settle(person, label, form_of(person)).is_success
        assert f"settled as {label}" in text_of(watch, "/review/disagreements")
    assert settle(ann, "undo", stale).is_success
    assert sorted(entry[:2] for entry in trail(watch, action="label") if entry[0] in ("ann", "bob")) == [
        *[("ann", "label.settle")] * 2,
        ("ann", "label.unsettle"),
        ("bob", "label.settle"),
    ]


def test_the_listing_says_that_a_random_pick_was_picked_at_random(with_a_turn):
    watch, ann = with_a_turn, Reviewer(with_a_turn, "ann")
    ann.open()
    ann.press("pass")
    watch.post("labels", {"turn_id": "t1", "label": "pass", "by": "bob"})
    listed = watch.items("labels")
    assert [(x["random"], x["probability"], x["picked_at_random"]) for x in listed] == [
        (False, 1, True),
        (False, None, False),
    ]
    assert watch.post("labels", listed)["changed"] == 0
