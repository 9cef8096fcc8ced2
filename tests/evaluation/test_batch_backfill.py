import json
from datetime import UTC, datetime

import pytest

from monitor.core import clock
from monitor.core.clock import DAY, HOUR
from tests.support.providers import AnthropicBatches, OpenAIBatches
from tests.support.traffic import distinct_turns

RIGHT = {"name": "right", "question": "Is it right?"}
# The stand-ins report 100 tokens in and 10 out: a cent a direct call.
PRICED = {"usd_per_million_input_tokens": 0, "usd_per_million_output_tokens": 1000}


@pytest.fixture(params=[OpenAIBatches, AnthropicBatches])
def provider(request):
    with request.param() as server:
        yield server


@pytest.fixture
def openai():
    with OpenAIBatches() as server:
        yield server


@pytest.fixture
def backfill(open_watch, run_command, no_back_off):
    """Stores yesterday's turns, runs the command, and returns a monitor that was opened afterwards."""

    def run(server, turns, code=0, **settings):
        # The command runs on the real clock.
        now = clock.micros(datetime.now(UTC))
        earlier = open_watch(judges=[], database_url=settings.get("database_url"))
        earlier.now = now
        earlier.ingest([turn | {"time": clock.iso(now - DAY + n)} for n, turn in enumerate(turns)])
        models = {"default": server.models["default"] | PRICED}
        settings = {"models": models, "judges": [RIGHT], "sampling": {"rate": 1}} | settings
        ran = run_command("judge", "right", "--backfill", "--batch", "--yes", "--json", **settings)
        assert ran.code == code, ran.stderr
        watch = open_watch(**settings)
        watch.now, watch.printed = clock.micros(datetime.now(UTC)), ran
        return watch

    return run


def counts(watch):
    row = watch.rate("right")
    return {key: row[key] for key in ("n", "errors", "skipped", "pending") if row[key]}


def spent(watch):
    from monitor.store import spending

    with watch.monitor.store.read() as db:
        return round(sum(own.cost_usd for own in spending.between(db, 0).values()), 6)


def test_a_batch_is_collected_by_another_process_at_half_price(backfill, provider, database_url):
    watch = backfill(
        provider, distinct_turns(4) + distinct_turns(2, name="bad", output="WRONG"), database_url=database_url
    )
    assert json.loads(watch.printed.stdout)["in_batches"] == 6
    watch.run()
    assert counts(watch) == {"pending": 6} and spent(watch) > 0

    watch.ingest(distinct_turns(1, name="live", end=watch.now))
    assert watch.verdicts("live0") == {"right": "pass"}

    provider.finish()
    watch.run()
    assert (counts(watch), watch.verdicts("bad1")) == ({"n": 7}, {"right": "fail"})
    assert (len(provider.batches), len(provider.direct), spent(watch)) == (1, 1, 6 * 0.005 + 0.01)
    assert watch.status()["budget"]["in_batches"] == 0


def test_expired_and_failed_calls_go_in_another_batch_and_a_rejected_one_directly(backfill, provider):
    watch = backfill(provider, distinct_turns(4))
    outcomes = {"t0?": "expired", "t1?": "overloaded", "t2?": "invalid"}
    provider.finish(lambda call: next((outcome for mark, outcome in outcomes.items() if mark in call), "succeeded"))
    watch.run()
    watch.run()
    assert counts(watch) == {"n": 2, "pending": 2} and "failed_batches" in watch.problems()
    provider.finish()
    watch.run()
    assert counts(watch) == {"n": 4}
    assert ([len(batch["calls"]) for batch in provider.batches], len(provider.direct)) == ([4, 2], 1)
    assert spent(watch) == 3 * 0.005 + 0.01


@pytest.mark.parametrize("outcome", ["expired", "invalid"])
def test_turns_that_three_batches_fail_are_judged_directly(backfill, openai, outcome):
    watch = backfill(openai, distinct_turns(2))
    for _ in range(3):
        assert counts(watch) == {"pending": 2}
        openai.finish(lambda _: outcome)
        watch.run()
        watch.run()
    assert (counts(watch), len(openai.batches), spent(watch)) == ({"n": 2}, 3, 0.02)


def test_what_the_budget_does_not_cover_waits_for_the_next_day(backfill, openai):
    watch = backfill(openai, distinct_turns(5), sampling={"rate": 1, "max_calls_per_day": 3})
    assert [len(batch["calls"]) for batch in openai.batches] == [3] and not openai.direct
    watch.now += DAY
    for _ in range(2):
        watch.run()
        openai.finish()
    watch.run()
    assert (counts(watch), len(openai.direct)) == ({"n": 5}, 0)


@pytest.mark.parametrize(("scope", "calls"), [("tool_call", 4), ("session", 1)])
def test_steps_and_sessions_are_batched_too(backfill, openai, scope, calls):
    turns = distinct_turns(2, session_id="s", tool_calls=[{"name": "find"}, {"name": "WRONG"}])
    watch = backfill(openai, turns, judges=[RIGHT | {"scope": scope, "may_read": ["tool_calls"]}])
    openai.finish()
    watch.run()
    assert (watch.verdicts("t1"), len(openai.batches[0]["calls"]), openai.direct) == ({"right": "fail"}, calls, [])


def test_a_turn_revised_meanwhile_does_not_get_the_old_verdict(backfill, openai):
    watch = backfill(openai, distinct_turns(1))
    watch.ingest(distinct_turns(1, output="WRONG", end=watch.now - DAY))
    openai.finish()
    for _ in range(2):
        watch.run()
    openai.finish()
    watch.run()
    assert watch.verdicts("t0") == {"right": "fail"}


def test_a_batch_that_the_provider_lost_is_sent_again(backfill, openai):
    watch = backfill(openai, distinct_turns(2))
    openai.batches[0]["id"] = "gone"
    watch.run()
    watch.run()
    openai.finish()
    watch.run()
    assert (counts(watch), len(openai.batches)) == ({"n": 2}, 2)


def test_a_process_that_dies_while_submitting_loses_no_turn(backfill, openai, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("monitor.store.judge_batches.save_handle", lambda *_: None)
        watch = backfill(openai, distinct_turns(2))
    watch.now += HOUR
    watch.run()
    watch.run()
    openai.finish()
    watch.run()
    assert counts(watch) == {"n": 2} and spent(watch) > 2 * 0.005


def test_a_refused_key_fails_the_command_and_keeps_the_turns(backfill, openai):
    openai.answer = lambda _: (401, {}, {})
    watch = backfill(openai, distinct_turns(2), code=1)
    assert "api_key" in watch.printed.stderr and spent(watch) == 0
    del openai.answer
    watch.run()
    openai.finish()
    watch.run()
    assert (counts(watch), openai.direct) == ({"n": 2}, [])


def test_batch_is_refused_where_there_is_no_batch_api(run_command, model_server):
    models = {"default": model_server.models["default"] | {"model": "ollama:judge"}}
    ran = run_command("judge", "right", "--backfill", "--batch", models=models, judges=[RIGHT])
    assert ran.code == 2 and "'openai:' or 'anthropic:'" in ran.stderr
