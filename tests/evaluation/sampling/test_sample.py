from concurrent.futures import ThreadPoolExecutor

import pytest

from judges.rates import Sums, rate_of
from monitor.core.clock import DAY, SECOND
from monitor.evaluation.sampling.plan import draw_of
from tests.support.traffic import distinct_turns
from tests.support.watch import NOW

RIGHT = {"name": "right", "question": "Is it right?"}
# The scripted model reports 100 tokens in and 10 out: a cent a call.
PRICED = {"usd_per_million_input_tokens": 0, "usd_per_million_output_tokens": 1000}
SAME = {"input": "When?"}


def probabilities(watch, judge="right"):
    return {t["id"]: v["probability"] for t in watch.items("turns") for v in t["verdicts"] if v["judge"] == judge}


def test_late_flags_are_judged_and_weighted_like_those_on_time(judged, database_url):
    watch = judged(sampling={"rate": 0.25}, database_url=database_url)
    bad = distinct_turns(20, name="bad", output="WRONG", **SAME)
    thumbs = [{"turn_id": turn["id"], "name": "thumbs", "value": 0} for turn in bad]
    watch.post("feedback", thumbs[:10])
    watch.ingest(bad + distinct_turns(180, **SAME))
    assert 0.25 in [p for id_, p in probabilities(watch).items() if id_.startswith("bad")]
    watch.post("feedback", thumbs[10:])
    watch.run()

    drawn = [f"t{n}" for n in range(180) if draw_of(f"t{n}") < 0.25]
    assert probabilities(watch) == dict.fromkeys(drawn, 0.25) | {turn["id"]: 1 for turn in bad}
    n = len(drawn)
    wanted, row = (
        rate_of(Sums(n + 20, 4 * n + 20, 4 * n, 16 * n + 20, 16 * n + 20, 16 * n, 16 * n)),
        watch.rate("right"),
    )
    assert [row["pass_rate"], row["low"], row["high"]] == pytest.approx([wanted.value, wanted.low, wanted.high], 1e-3)


def test_a_failed_check_is_a_flag_and_all_judges_share_the_draw(judged):
    judges = [RIGHT, {"rubric": "tone"}, {"check": "must_not_include", "phrases": ["sorry"]}]
    watch = judged(judges=judges, sampling={"rate": 0.2})
    watch.ingest(distinct_turns(30, **SAME) + distinct_turns(5, name="bad", output="Sorry.", **SAME))
    picked = probabilities(watch)
    assert picked == probabilities(watch, "tone")
    assert [picked[f"bad{n}"] for n in range(5)] == [1] * 5
    assert 5 < len(picked) < 20


def test_a_thin_segment_gets_its_floor(judged):
    watch = judged(sampling={"rate": 0.1, "min_per_segment_per_hour": 5})
    watch.ingest(distinct_turns(100, tags=["common"], **SAME) + distinct_turns(10, name="r", tags=["rare"], **SAME))
    assert {(id_[0], p) for id_, p in probabilities(watch).items()} == {("t", 0.1), ("r", 0.5)}


def test_a_judge_added_later_does_not_get_only_the_flagged_past(judged):
    judged(sampling={"rate": 0.1}).ingest(distinct_turns(5, **SAME))
    watch = judged(judges=[RIGHT, {"rubric": "tone"}], sampling={"rate": 0.1})
    watch.post("feedback", {"turn_id": "t1", "name": "thumbs", "value": 0})
    watch.run()
    assert watch.verdicts("t1") == {"right": "pass"}


def test_with_no_rate_it_is_the_highest_that_the_budget_allows(judged):
    watch = judged(sampling={"max_calls_per_day": 30})
    watch.ingest(distinct_turns(300, end=NOW - DAY, gap=SECOND // 10, **SAME))
    (probability,) = set(probabilities(watch).values())
    assert probability == pytest.approx(0.1, rel=0.02)


def test_the_budget_is_a_hard_cap_for_all_workers_and_the_rest_waits(judged, model_server, postgres_url):
    settings = {"database_url": postgres_url, "sampling": {"rate": 1, "max_usd_per_day": 0.2}}
    # The turns are drawn while calls look cheap, and then prove dear.
    cheap = judged({"usd_per_million_input_tokens": 0, "usd_per_million_output_tokens": 0.01}, **settings)
    model_server.answer = lambda _: (401, {}, {})
    cheap.ingest(distinct_turns(40))
    del model_server.answer
    model_server.requests.clear()

    # One call at a time each, since a call in flight holds more of the budget than it will cost.
    workers = [judged(PRICED | {"concurrency": 1}, **settings) for _ in range(2)]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda worker: worker.tick(120), workers))
    watch = workers[0]
    watch.run()
    spent, row = watch.status()["budget"], watch.rate("right")
    assert 0.1 <= spent["cost_usd"] <= 0.2
    assert spent["cost_usd"] == pytest.approx(0.01 * len(model_server.requests))
    assert (row["n"], row["pending"]) == (len(model_server.requests), 40 - row["n"])
    assert "max_usd_per_day" in watch.problems()["over_budget"]["detail"]
    assert watch.status()["backlog"] == 0

    watch.tick(DAY / SECOND)
    assert row["n"] < len(model_server.requests) <= row["n"] + 20
    raised = judged(PRICED, **settings | {"sampling": {"rate": 1, "max_usd_per_day": 50}})
    raised.now = watch.now
    raised.run()
    assert raised.rate("right")["n"] == 40


def test_live_turns_go_before_imports(judged, model_server):
    watch = judged({"concurrency": 1})
    watch.ingest(distinct_turns(5, name="a", end=NOW - DAY) + distinct_turns(5, name="live"))
    assert [b"live" in request.body for request in model_server.requests] == [True] * 5 + [False] * 5


def test_each_judge_is_drawn_and_weighted_at_its_own_rate(judged, database_url):
    rates = {"right": 0.3, "rare": 0.1, "often": 0.8}
    judges = [RIGHT, *(RIGHT | {"name": name, "rate": rates[name]} for name in ("rare", "often"))]
    watch = judged(judges=judges, sampling={"rate": 0.3}, database_url=database_url)
    bad = distinct_turns(10, name="bad", output="WRONG", **SAME)
    thumbs = [{"turn_id": turn["id"], "name": "thumbs", "value": 0} for turn in bad]
    watch.post("feedback", thumbs[:5])
    watch.ingest(bad + distinct_turns(90, **SAME))
    watch.post("feedback", thumbs[5:])
    watch.run()

    for name, rate in rates.items():
        drawn = [f"t{n}" for n in range(90) if draw_of(f"t{n}") < rate]
        assert probabilities(watch, name) == dict.fromkeys(drawn, rate) | {turn["id"]: 1 for turn in bad}
        assert watch.rate(name)["pass_rate"] == pytest.approx(len(drawn) / (len(drawn) + 10 * rate), 1e-4)


def test_flagged_turns_raise_no_alert_on_a_judge_with_a_low_rate(judged):
    """A steady fifth of the turns is wrong, and only the later ones are flagged. Read as they come, that is a drop."""
    watch = judged(judges=[RIGHT | {"rate": 0.3}])
    turns = distinct_turns(1000, gap=30 * SECOND, **SAME)
    for turn in turns[::5]:
        turn["output"] = "WRONG"
    watch.post("feedback", [{"turn_id": turn["id"], "name": "thumbs", "value": 0} for turn in turns[600::5]])
    watch.ingest(turns)
    assert watch.rate("right")["n"] > 300
    assert not [alert for alert in watch.items("alerts") if alert["judge"] == "right"]


def test_own_rates_give_way_to_the_budget_and_keep_past_weights_when_changed(judged):
    watch = judged(PRICED, judges=[RIGHT | {"rate": 1}], sampling={"max_calls_per_day": 30})
    watch.ingest(distinct_turns(200, end=NOW - DAY))
    before = probabilities(watch)
    assert 10 < len(before) <= 30 and max(before.values()) < 0.2

    watch = judged(PRICED, judges=[RIGHT | {"rate": 0.5}])
    watch.ingest(distinct_turns(10, name="later", **SAME))
    assert {id_: p for id_, p in probabilities(watch).items() if id_ in before} == before
    assert {p for id_, p in probabilities(watch).items() if id_.startswith("later")} == {0.5}


def test_a_backfill_raises_only_the_rate_of_a_judge_that_has_its_own(judged, model_server, run_command):
    settings = {"judges": [RIGHT, RIGHT | {"name": "own", "rate": 0.2}], "sampling": {"rate": 0.2}}
    watch = judged(**settings)
    watch.ingest(distinct_turns(30, **SAME))
    assert (
        run_command("judge", "own", "--backfill", "--rate", 1, "-y", models=model_server.models, **settings).code == 0
    )
    assert list(probabilities(watch, "own").values()) == [1] * 30
    assert set(probabilities(watch).values()) == {0.2}
