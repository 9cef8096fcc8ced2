"""Whose fault a failed call is decides what becomes of the turn, and of all the others."""

from importlib.util import find_spec

import pytest

from judges import client
from tests.support import providers
from tests.support.providers import GEMINI_EXPIRED_KEY, ScriptedGemini, openai_error
from tests.support.traffic import distinct_turns


@pytest.fixture(autouse=True)
def fresh_servers(monkeypatch):
    for name, value in providers.NO_CLOUD_LOOKUPS.items():
        monkeypatch.setenv(name, value)
    client._limits.clear()


def counts(watch):
    row = watch.rate("right")
    return {key: row[key] for key in ("n", "errors", "pending") if row[key]}


@pytest.mark.parametrize(
    "response",
    [providers.OPENROUTER_MODERATED, (403, "Blocked by the firewall", {}), openai_error("POISON: API key expired")],
    ids=["moderated", "firewall", "quoting the turn"],
)
def test_refused_turns_hold_up_no_other(judged, model_server, response):
    watch, usual = judged(), model_server.answer
    model_server.answer = lambda request: response if b"POISON" in request.body else usual(request)
    watch.ingest(distinct_turns(9, name="bad", output="POISON") + distinct_turns(12))
    assert counts(watch) == {"n": 12, "errors": 9}
    assert "POISON" not in str(watch.status()) + watch.turn("bad0")["verdicts"][0]["reason"]


@pytest.mark.parametrize(
    "response",
    [(400, [GEMINI_EXPIRED_KEY], {}), openai_error("Something that nobody has seen before"), (403, {}, {})],
    ids=["expired key", "unknown", "forbidden"],
)
def test_when_every_turn_fails_alike_they_wait_until_it_is_mended(judged, model_server, response):
    watch = judged()
    model_server.answer = lambda _: response
    watch.ingest(distinct_turns(20))
    assert counts(watch) == {"pending": 20}
    assert len(model_server.requests) <= 20 and "api_key" in watch.problems()["failed_model_calls"]["detail"]
    del model_server.answer
    watch.run()
    assert counts(watch) == {"n": 20}
    assert "response_format" in model_server.requests[-1].json


@pytest.mark.skipif(not find_spec("google.genai"), reason="pip install 'turnwatch[google]'")
def test_geminis_own_api_with_an_expired_key(judged):
    with ScriptedGemini() as server:
        watch = judged({"model": "google:gemini-3.5-flash", "base_url": server.url, "api_key": "old"})
        server.answer = lambda _: (400, GEMINI_EXPIRED_KEY, {})
        watch.ingest(distinct_turns(10))
        assert counts(watch) == {"pending": 10} and len(server.requests) <= 8
        del server.answer
        watch.run()
    assert counts(watch) == {"n": 10}


def test_a_dropped_setting_is_shown(judged, model_server):
    watch, usual = judged(), model_server.answer
    model_server.answer = lambda request: (400, {}, {}) if "temperature" in request.json else usual(request)
    watch.ingest(distinct_turns(8))
    assert counts(watch) == {"n": 8}
    assert "refuses temperature 0" in watch.problems()["limited_model"]["detail"]


@pytest.mark.parametrize("field", ["prompt_tokens", "completion_tokens"])
@pytest.mark.parametrize("claimed", [10**19, 10**8, -(10**9)])
@pytest.mark.filterwarnings("ignore:Failed to extract usage")
def test_an_impossible_token_count_does_not_move_the_budget(judged, model_server, field, claimed):
    def answer(request, usual=model_server.answer):
        status, body, headers = usual(request)
        body["usage"][field] = claimed
        return status, body, headers

    watch, model_server.answer = judged({"price_as": "openai:gpt-4.1", "concurrency": 1}), answer
    watch.ingest(distinct_turns(3))
    assert counts(watch) == {"n": 3}
    assert 0 < watch.status()["budget"]["cost_usd"] < 0.01
