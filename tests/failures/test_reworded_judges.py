"""Failure modes and turns after a judge is reworded or rolled back."""

import re

import pytest

from monitor.core.clock import MINUTE
from tests.failures.conftest import decide
from tests.support.grouping_model import faulty_turns
from tests.support.saved_judges import LEARNED, RubricModel, act, refund_turns, saved


@pytest.fixture
def watch(open_watch):
    with RubricModel() as model:
        yield open_watch(models=model.models, judges=[], sampling={"rate": 1}, failure_modes={"model": None})


def save_and_judge_again(watch, **settings):
    act(watch, saved(watch, **settings), "rejudge")
    watch.run()


def figures(watch):
    (mode,) = watch.items("failure-modes")
    return mode["count"], mode["n"], round(mode["rate"], 2)


def test_a_turn_counts_once_and_by_the_version_that_runs(watch):
    def failed_in_the_list(**query):
        page = watch.http.get("/turns", params=query).text
        return len(re.findall(r'<a class="turn"', page)), page.count("Failed: refunds")

    watch.ingest(refund_turns(6, end=watch.now - 15 * MINUTE, prefix="unjudged"))
    saved(watch, fails_when=LEARNED, when={"tag": ["shop"]})
    watch.ingest(refund_turns(6, tags=["shop"]))
    assert figures(watch) == (2, 6, 0.33)

    save_and_judge_again(watch, when={"tag": ["shop"]})
    assert figures(watch) == (4, 6, 0.67)
    assert failed_in_the_list() == (12, 4)

    watch.post("judges/refunds/rollback", {"revision": 1})
    watch.run()
    assert figures(watch) == (2, 6, 0.33)
    assert failed_in_the_list(judge="refunds", verdict="fail") == (2, 2)
    assert [(v["status"], v["superseded"]) for v in watch.turn("t1")["verdicts"]] == [("pass", False), ("fail", True)]
    current, earlier = watch.http.get("/turns/t1").text.split('id="findings"')[1].split("Verdicts of earlier versions")
    assert "Failed: refunds" not in current and "It speaks of money" in earlier

    # A third version has judged nothing, and must not bring back the one that was rolled back.
    saved(watch, fails_when=f"{LEARNED} Be strict.", when={"tag": ["shop"]})
    watch.post("feedback", {"turn_id": "t1", "name": "stars", "value": 5})
    watch.run()
    assert figures(watch) == (2, 6, 0.33)
    assert watch.http.get("/turns").text.count("Failed: refunds (earlier version)") == 2


def test_a_wording_that_no_longer_sees_a_mode_does_not_fix_it(watch):
    def send(count, name, end):
        watch.ingest(faulty_turns(["sorry"] * count, name=name, end=end))

    def forbid(word):
        saved(watch, name="polite", check="must_not_include", options={"phrases": [word]})

    send(1, "first", watch.now - 60 * MINUTE)
    forbid("sorry")
    send(20, "old", watch.now - 30 * MINUTE)
    forbid("never said")
    send(60, "new", watch.now)
    (mode,) = watch.items("failure-modes")
    assert decide(watch, mode, "fix-shipped")["state"] == "open"
    assert "Its judge has changed" in watch.http.get(f"/failures/{mode['id']}").text
