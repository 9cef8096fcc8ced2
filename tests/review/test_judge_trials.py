"""Trying a draft on the labelled turns, and learning from disagreements."""

import pytest

from monitor import pipeline
from monitor.failures.judge_draft import draft_settings
from monitor.review.calibration import is_held_out
from monitor.review.trial_results import sign_test
from monitor.runtime import runner
from monitor.store import queues
from tests.support.saved_judges import (
    LEARNED,
    MENTION,
    PROMISE,
    act,
    draft,
    judge_turns,
    refund_turns,
    saved,
    true_labels,
    work,
)
from tests.support.stored import text_by_table

TURNS = refund_turns(60)
FALSE_ALARMS = {turn["id"] for turn in TURNS if MENTION in turn["output"]}
HELD_OUT = {turn["id"] for turn in TURNS if is_held_out(turn["id"])}


def labelled(watch, turns=TURNS):
    """Save the first wording after the turns came, so that it has judged none of them."""
    judge_turns(watch, turns)
    first = saved(watch)
    watch.post("labels", true_labels(turns, "refunds"))
    return first


def test_a_trial_costs_what_it_said_survives_a_restart_and_hides_the_holdout(open_with_model, rubric_model):
    watch = open_with_model()
    labelled(watch)
    new = draft(watch, fails_when=LEARNED)
    cost = new["trial_cost"]
    assert (cost["turns"], cost["calls"], len(rubric_model.requests)) == (60, 120, 0) and cost["cost_usd"] > 0

    watch.post(f"judge-drafts/{new['id']}/try", None)
    runner.step(watch.monitor, next(stage for stage in pipeline.STAGES if stage.name == queues.JUDGE_DRAFTS))
    assert '<progress value="16" max="60"' in watch.http.get(f"/judge-drafts/{new['id']}").text
    stopped = act(watch, new, "stop")
    assert (stopped["trial"]["done"], stopped["trial"]["all"], stopped["trial_cost"]["turns"]) == (16, None, 44)
    watch = open_with_model()
    trial = act(watch, new, "try")["trial"]

    assert len(rubric_model.requests) == cost["calls"]
    assert (trial["all"]["old"]["value"], trial["all"]["new"]["value"]) == (pytest.approx(2 / 3), 1)
    assert trial["held_out"]["labels"] == len(HELD_OUT)
    assert {turn["turn_id"] for turn in trial["flipped"]} == FALSE_ALARMS - HELD_OUT
    assert (trial["gain"]["fixed"], trial["gain"]["broken"]) == (len(FALSE_ALARMS & HELD_OUT), 0)
    page = watch.http.get(f"/judge-drafts/{new['id']}").text
    assert "Question open" in page and "Question held" not in page
    assert "refunds" not in {row["judge"] for row in watch.items("report")}

    in_use = act(watch, new, "save")
    assert watch.http.get("/api/v1/calibration/refunds").json()["agreement"] == 1
    assert (in_use["rejudge_cost"]["turns"], len(rubric_model.requests)) == (60, cost["calls"])
    assert act(watch, new, "rejudge")["rejudge_cost"] is None
    work(watch, queues.JUDGE, queues.ROLL_UP)
    assert watch.rate("refunds")["n"] == 60


def test_learning_sees_no_held_out_label_and_erasure_reaches_its_examples(open_with_model, rubric_model, database_url):
    watch = open_with_model(database_url=database_url)
    first = labelled(watch)
    assert "nothing to learn" in watch.http.post("/api/v1/judges/refunds/learn").text
    act(watch, first, "try")
    learned, unsaved = act(watch, first, "learn"), act(watch, first, "learn")
    assert "about Question open" in rubric_model.lessons()[0] and "Question held" not in rubric_model.lessons()[0]
    assert learned["settings"]["fails_when"] == LEARNED
    examples = [example["turn_id"] for example in learned["examples"]]
    assert len(examples) == 2 and set(examples) <= FALSE_ALARMS - HELD_OUT

    trial = act(watch, learned, "try")["trial"]
    assert (trial["turns"], trial["gain"]["finding"]) == (58, "better")
    act(watch, learned, "save")
    assert watch.http.get("/api/v1/calibration/refunds").json()["unscored"]["examples"] == 2
    erased, kept = (f"Case {id_[1:]}." for id_ in examples)

    def next_prompt(id_):
        judge_turns(watch, {"id": id_, "input": id_, "output": PROMISE})
        return rubric_model.requests[-1].body.decode()

    assert erased in next_prompt("before") and erased in watch.http.get("/api/v1/judges.json").text
    watch.post("forget", {"user": f"tu{examples[0][1:]}"})
    assert erased not in (prompt := next_prompt("after")) and kept in prompt
    assert not [table for table, text in text_by_table(watch).items() if erased in text]
    assert "has since been erased" in watch.http.get(f"/judge-drafts/{unsaved['id']}").text
    assert watch.http.post(f"/api/v1/judge-drafts/{unsaved['id']}/save").status_code == 400


def test_a_judge_that_spans_projects_learns_wording_but_takes_no_examples(open_with_model):
    watch = open_with_model(judges=[{"name": "refunds", "question": "Is it free of promises?"}])
    judge_turns(watch, TURNS[:12])
    watch.post("labels", true_labels(TURNS[:12], "refunds"))
    started = watch.post("judges/refunds/learn", None)
    work(watch, queues.JUDGE_DRAFTS)
    learned = act(watch, started, "try")
    assert (learned["examples"], learned["trial"]["gain"]["finding"]) == ([], "unclear")
    assert "Merely naming" in learned["yaml"]


def test_a_model_that_gives_nothing_usable_is_named_as_the_cause(open_with_model, rubric_model):
    watch = open_with_model()
    first = labelled(watch, TURNS[:9])
    act(watch, first, "try")
    rubric_model.answer = lambda _: (401, {"error": {"message": "no"}}, {})
    assert "no usable proposal" in act(watch, first, "learn")["problem"]
    tried = act(watch, draft(watch, fails_when=LEARNED), "try")
    assert sum(tried["trial"]["errors"].values()) == tried["trial_cost"]["turns"] == 9
    assert "9 errors: " in watch.http.get(f"/judge-drafts/{tried['id']}").text


def test_the_holdout_wears_out_and_new_labels_renew_it(watch, monkeypatch):
    monkeypatch.setattr("monitor.review.trial_results.WORN_OUT_AFTER", 2)

    def tried(number):
        options = {"phrases": ["guarantee", f"other {number}"]}
        return act(watch, draft(watch, check="must_not_include", options=options), "try")["trial"]

    judge_turns(watch, TURNS)
    saved(watch, check="must_not_include", options={"phrases": ["refund"]})
    watch.post("labels", true_labels(TURNS, "refunds"))
    trials = [tried(number) for number in range(3)]
    outcomes = [(x["holdout_tries"], x["is_worn_out"], x["gain"]["finding"]) for x in trials[1:]]
    assert outcomes == [(2, False, "better"), (3, True, "unclear")]
    judge_turns(watch, more := refund_turns(90, prefix="more"))
    watch.post("labels", true_labels(more, "refunds"))
    assert tried(99)["holdout_tries"] == 1


@pytest.mark.parametrize(("fixed", "broken", "p"), [(0, 0, 1), (5, 0, 1 / 16), (6, 0, 1 / 32), (2, 8, 112 / 1024)])
def test_the_sign_test_gives_the_binomial_tails(fixed, broken, p):
    assert sign_test(fixed, broken) == pytest.approx(p)


def test_a_drafted_judge_skips_none_of_its_own_turns(open_with_model):
    watch = open_with_model(judges=[draft_settings("Gives up")])
    judge_turns(watch, [{"id": "no tool", "input": "Hi", "output": "No."}, {"id": "no answer", "input": "Hi"}])
    assert [watch.verdicts(id_) for id_ in ("no tool", "no answer")] == [{"no_gives_up": "pass"}] * 2
