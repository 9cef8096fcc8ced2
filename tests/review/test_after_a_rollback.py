"""A judge that comes back into use, and what the pages say of it meanwhile."""

import pytest

from monitor.core.projects import ALL_PROJECTS
from monitor.evaluation.backfill import Backfill
from monitor.store import queues
from monitor.store.turn_lists import TurnFilter
from tests.support.page_text import text_of
from tests.support.saved_judges import act, draft, judge_turns, refund_turns, saved, work
from tests.support.traffic import shop_turns


@pytest.mark.parametrize("way", ["rollback", "resume"])
def test_turns_that_waited_for_a_version_are_judged_when_it_is_back(open_with_model, way):
    watch = open_with_model()
    judge_turns(watch, refund_turns(3))
    act(watch, saved(watch), "rejudge")
    if way == "rollback":
        act(watch, draft(watch, question="Is it polite?"), "save")
    else:
        watch.post("judges/refunds/pause", None)
    work(watch, queues.JUDGE)
    assert watch.verdicts("t0")["refunds"] == "skipped"
    watch.post(f"judges/refunds/{way}", {"revision": 1} if way == "rollback" else None)
    work(watch, queues.JUDGE)
    assert [watch.verdicts(f"t{n}")["refunds"] for n in range(3)] == ["fail", "fail", "pass"]


def test_a_backfill_takes_up_turns_that_were_skipped_while_the_judge_was_out_of_the_file(open_with_model):
    judges = [{"name": "refunds", "question": "Is no refund promised?"}]
    watch = open_with_model(judges=judges)
    watch.post("turns", refund_turns(1))
    work(watch, queues.SETTLE, queues.SAMPLE)
    work(open_with_model(), queues.JUDGE)
    watch = open_with_model(judges=judges)
    assert watch.verdicts("t0")["refunds"] == "skipped"
    backfill = Backfill(watch.monitor, "refunds", TurnFilter(ALL_PROJECTS))
    assert backfill.survey().verdicts.total() == 1
    backfill.start()
    work(watch, queues.JUDGE)
    assert watch.verdicts("t0")["refunds"] == "fail"


def test_a_judge_shows_its_firing_alert_and_catches_up_after_another_is_added(open_watch):
    watch = open_watch(judges=[{"check": "answered"}])
    watch.ingest(list(shop_turns(400, lambda n, _: 0.9 if n >= 330 else 0.02)))
    (alert,) = (x for x in watch.items("alerts") if x["judge"] == "answered")
    page = text_of(watch, "/judges/answered")
    assert ("An alert is firing" in page, "Could not decide" in page) == (True, True)
    assert f'<a class="link" href="/alerts/{alert["id"]}"' in watch.http.get("/judges/answered").text

    saved(watch, name="whole", check="not_cut_off")
    page = text_of(watch, "/alerts")
    assert ("catching up" in page, "so far" in page, "more judged turn" in page) == (True, False, False)
    watch.run()
    page = text_of(watch, "/alerts")
    assert ("catching up" in page, "watching" in page, "0 judged turns so far" in page) == (False, True, True)
