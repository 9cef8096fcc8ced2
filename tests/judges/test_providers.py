import gzip
import json
import sys
from datetime import date
from importlib.util import find_spec

import pytest
from pydantic_ai.providers import infer_provider_class

from judges import Judge, Model, Turn, client
from judges.client import server_limits
from judges.endpoint import PROVIDERS
from monitor.config.judges import ModelConfig
from tests.support import providers
from tests.support.providers import (
    CuttingOllama,
    ScriptedBedrock,
    ScriptedChat,
    ScriptedGemini,
    ScriptedResponses,
    openai_error,
)
from tests.support.servers import ScriptedAnthropic, ScriptedModel

pytestmark = pytest.mark.usefixtures("no_back_off")

RIGHT = Judge("right", "Is it right?")
TURN, WRONG = Turn(input="When?", output="On Friday."), Turn(input="When?", output="WRONG")
CLASSIC = "/openai/deployments/prod/chat/completions?api-version=2024-10-21"
CLAUDE = "bedrock:us.anthropic.claude-haiku-4-5-20251001-v1:0"
SDKS = {ScriptedBedrock: "boto3", ScriptedGemini: "google.genai"}


@pytest.fixture(autouse=True)
def no_cloud_lookups(monkeypatch):
    for name, value in providers.NO_CLOUD_LOOKUPS.items():
        monkeypatch.setenv(name, value)
    # Ports are used again, and what an earlier test's server refused must not hold for this one's.
    client._limits.clear()


def started(server_class):
    if server_class in SDKS and not find_spec(SDKS[server_class]):
        pytest.skip("pip install 'turnwatch[bedrock,google]'")
    return server_class()


def model_at(server, name="openai:judge", path="/v1", **settings):
    return Model(name, server.url + path, **{"api_key": "secret", "region": "us-east-1"} | settings)


@pytest.mark.parametrize(
    ("server_class", "name", "path", "settings", "called", "key_header"),
    [
        (ScriptedChat, "azure:prod", "/", {"api_version": "2024-10-21"}, CLASSIC, "api-key"),
        (ScriptedChat, "azure:prod", CLASSIC, {}, CLASSIC, "api-key"),
        (ScriptedChat, "openai:gpt-4.1", "/openai/deployments/prod?api-version=2024-10-21", {}, CLASSIC, "api-key"),
        (ScriptedChat, "azure:prod", "", {}, "/openai/v1/chat/completions", "api-key"),
        (ScriptedResponses, "azure-responses:prod", "/openai/v1/", {}, "/openai/v1/responses", "api-key"),
        (ScriptedResponses, "openai-responses:gpt-4.1", "/v1", {}, "/v1/responses", "authorization"),
        (ScriptedChat, "openai:judge", "/v1?team=a", {}, "/v1/chat/completions?team=a", "authorization"),
        (ScriptedChat, "openrouter:openai/gpt-4.1", "/api/v1", {}, "/api/v1/chat/completions", "authorization"),
        (ScriptedChat, "ollama:qwen3:8b", "/v1", {}, "/v1/chat/completions", "authorization"),
        (ScriptedChat, "deepseek:deepseek-chat", "/v1", {}, "/v1/chat/completions", "authorization"),
        (ScriptedAnthropic, "anthropic:claude-haiku-4-5", "/v1", {}, "/v1/messages", "authorization"),
        (ScriptedGemini, "gemini:gemini-3.5-flash", "", {}, "/v1beta/models/gemini-3.5-flash:", "x-goog-api-key"),
        (
            ScriptedGemini,
            "vertex:gemini-3.5-flash",
            "",
            {"region": None},
            "publishers/google/models/",
            "x-goog-api-key",
        ),
        (ScriptedBedrock, CLAUDE, "", {}, "/model/us.anthropic.claude-haiku", "authorization"),
    ],
)
def test_each_provider_is_called_at_its_path_with_its_key_and_our_headers(
    server_class, name, path, settings, called, key_header
):
    with started(server_class) as server:
        verdict = RIGHT(WRONG, model_at(server, name, path, headers={"X-Team": "qa"}, **settings))
    assert (verdict.status, verdict.reason) == ("fail", "as scripted")
    (request,) = server.requests
    assert called in request.path and "secret" in request.headers[key_header]
    assert (request.headers["x-team"], request.headers["x-turnwatch-judge"]) == ("qa", "1")
    assert b"2000" in request.body and request.json.get("store") in (None, False)


def test_bedrock_signs_with_aws_credentials_and_is_retried_only_by_us():
    with started(ScriptedBedrock) as server:
        throttled = {"x-amzn-errortype": "ThrottlingException", "retry-after": "600"}
        server.answer = lambda _: (429, {"message": "Too many requests"}, throttled)
        assert "too many calls" in RIGHT(TURN, model_at(server, CLAUDE, "", api_key=None)).reason
    assert [r.headers["authorization"][:37] for r in server.requests] == ["AWS4-HMAC-SHA256 Credential=AKIADUMMY"]


@pytest.mark.parametrize("name", PROVIDERS)
def test_every_listed_provider_is_one_of_pydantic_ais(name):
    try:
        assert infer_provider_class(name)
    except ImportError as error:
        assert "pip install" in str(error)


def test_a_missing_sdk_or_key_is_named(model_server, monkeypatch):
    monkeypatch.setitem(sys.modules, "pydantic_ai.providers.bedrock", None)
    assert "pip install 'turnwatch[bedrock]'" in RIGHT(TURN, model_at(model_server, CLAUDE)).reason
    monkeypatch.delenv("OPENROUTER_API_KEY", raising=False)
    assert "OPENROUTER_API_KEY" in RIGHT(TURN, Model("openrouter:openai/gpt-4.1")).reason


def test_settings_are_sent_and_only_those_that_change_answers_change_the_version(model_server):
    tuned = {"reasoning_effort": "low", "settings": {"seed": 7, "extra_body": {"top_k": 3}}}
    assert RIGHT(TURN, model_at(model_server, **tuned))
    sent = model_server.requests[0].json
    assert [sent.get(key) for key in ("reasoning_effort", "seed", "top_k", "max_tokens")] == ["low", 7, 3, 2000]

    neutral = {"headers": {"a": "b"}, "price_as": "gpt-4.1", "settings": {"service_tier": "flex"}}
    assert Model("openai:a", **neutral).identity == "openai:a"
    assert len({Model("openai:a", reasoning_effort=effort).identity for effort in (None, "low", "high")}) == 3


def test_a_wrong_setting_is_refused_and_a_date_is_a_version():
    for wrong in ({"settings": {"temprature": 1}}, {"price_as": "openai:mine"}, {"headers": {"a": "b\nc: d"}}):
        with pytest.raises(ValueError, match=next(iter(wrong))):
            Model("openai:a", **wrong)
    assert ModelConfig(model="azure:prod", api_version=date(2024, 10, 21)).build().api_version == "2024-10-21"


def test_prices_follow_price_as_and_a_local_server_has_none():
    for host in ("127.0.0.1:11434", "localhost", "ollama:11434", "10.0.0.7", "[::1]", "host.docker.internal"):
        assert Model("openai:gpt-4.1", f"http://{host}/v1").cost(1000, 100) is None
    for model in (
        Model("openai:mine", "http://127.0.0.1:4000", price_as="openai:gpt-4.1"),
        Model("azure:prod", price_as="gpt-4.1"),
        Model("openai:gpt-4.1", "https://gateway.example.com/v1"),
        Model("openai-responses:gpt-4.1"),
    ):
        assert model.cost(1000, 100) == pytest.approx(0.0028)
    for name in (CLAUDE, "vertex:gemini-3.5-flash", "azure:gpt-4.1", "openrouter:openai/gpt-4.1"):
        assert Model(name).cost(1000, 100) > 0


@pytest.mark.parametrize(
    ("server_class", "name", "response"),
    [
        (ScriptedChat, "openrouter:openai/gpt-4.1", providers.OPENROUTER_MODERATED),
        (ScriptedChat, "openai:openai/gpt-4.1", providers.OPENROUTER_MODERATED),
        (ScriptedChat, "azure:prod", providers.AZURE_FILTERED),
        (ScriptedChat, "openai:prod", providers.AZURE_FILTERED),
        (
            ScriptedGemini,
            "google:gemini-3.5-flash",
            (200, {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}, {}),
        ),
    ],
)
def test_a_moderated_turn_costs_one_call_and_says_so(server_class, name, response):
    with started(server_class) as server:
        server.answer = lambda _: response
        verdict = RIGHT(TURN, model_at(server, name))
    assert (verdict.status, len(server.requests)) == ("error", 1)
    assert verdict.reason == "the provider's content filter refused this turn"


@pytest.mark.parametrize("strays", [(0,), (0, 1), (0, 2), (0, 1, 2)])
def test_stray_rejections_take_nothing_from_later_calls(model_server, strays):
    usual = model_server.answer
    model_server.answer = lambda r: (400, {}, {}) if len(model_server.requests) - 1 in strays else usual(r)
    model = model_at(model_server)
    for _ in range(3):
        verdict = RIGHT(TURN, model)
    assert verdict and {"response_format", "temperature", "max_tokens"} <= model_server.requests[-1].json.keys()
    assert not server_limits(model).warnings


@pytest.mark.parametrize("is_named", [True, False])
@pytest.mark.parametrize(
    ("refused", "kept", "warnings"),
    [
        (["response_format"], {"temperature", "max_tokens"}, 1),
        (["temperature"], {"response_format", "max_tokens"}, 1),
        (["max_tokens", "temperature"], {"response_format", "max_completion_tokens"}, 1),
        (["max_tokens", "max_completion_tokens"], {"response_format", "temperature"}, 1),
        (["max_tokens"], {"response_format", "temperature", "max_completion_tokens"}, 0),
    ],
)
def test_only_what_the_server_refuses_is_dropped(model_server, refused, kept, warnings, is_named):
    def answer(request, usual=model_server.answer):
        for name in filter(request.json.__contains__, refused):
            return openai_error(f"Unsupported parameter: '{name}'", param=name) if is_named else (400, {}, {})
        return usual(request)

    model_server.answer, model = answer, model_at(model_server)
    assert RIGHT(TURN, model)
    model_server.requests.clear()
    assert RIGHT(TURN, model)
    (request,) = model_server.requests
    assert request.json.keys() - {"model", "messages", "stream"} == kept
    assert len(server_limits(model).warnings) == warnings


@pytest.mark.parametrize(("context", "length"), [(4096, 16_500), (4096, 23_000), (2048, 9000), (2345, 23_000)])
def test_a_verdict_on_a_cut_prompt_is_never_kept(context, length):
    with CuttingOllama() as server:
        server.context, model = context, model_at(server)
        verdict = RIGHT(Turn(input="When?", output="x" * length + " WRONG"), model)
    assert verdict.status == "fail" and "shortened" in verdict.reason
    assert f"{context:,} tokens" in server_limits(model).warnings[0]


def test_a_prompt_that_happens_to_have_a_round_count_is_kept_whole():
    with CuttingOllama() as server:
        model = model_at(server)
        assert RIGHT(TURN, model)
        short = sum(len(message["content"]) for message in server.requests[0].json["messages"])
        verdict = RIGHT(Turn(input="When?", output=TURN.output + "x" * (4 * 2048 - short)), model)
    assert (verdict.reason, len(server.requests), server_limits(model).warnings) == ("as scripted", 3, [])


def test_llama_cpp_refusing_a_long_prompt_shortens_the_turn(model_server):
    usual = model_server.answer
    model_server.answer = lambda r: providers.LLAMA_CPP_TOO_LONG if len(r.body) > 16_000 else usual(r)
    verdict = RIGHT(Turn(input="When?", output="word " * 4500), model_at(model_server))
    assert verdict and "shortened" in verdict.reason and len(model_server.requests) == 2


@pytest.mark.parametrize(
    ("server_class", "name", "path", "is_gzipped"),
    [
        (ScriptedModel, "openai:judge", "/v1", False),
        (ScriptedModel, "openai:judge", "/v1", True),
        (ScriptedAnthropic, "anthropic:claude-haiku-4-5", "", False),
        (ScriptedGemini, "google:gemini-3.5-flash", "", False),
        (ScriptedBedrock, CLAUDE, "", False),
    ],
)
def test_a_huge_reply_is_not_read(server_class, name, path, is_gzipped):
    megabyte, sent = b" " * 2**20, []

    def pour(request):
        request.rfile.read(int(request.headers["content-length"]))
        request.send_response(200)
        request.send_header("content-type", "application/json")
        request.send_header("content-encoding", "gzip" if is_gzipped else "identity")
        request.end_headers()
        try:
            for _ in range(400):
                sent.append(request.wfile.write(packed if is_gzipped else megabyte))
        except OSError:
            return

    packed = gzip.compress(megabyte)
    with started(server_class) as server:
        server._server.RequestHandlerClass.do_POST = pour
        verdict = RIGHT(TURN, model_at(server, name, path))
    assert verdict.status == "error" and "over 4 MB" in verdict.reason
    assert sum(sent) < 200 * 2**20


def test_the_probe_holds_nothing_of_the_turn(model_server):
    model_server.answer = lambda _: (400, {}, {})
    assert "trivial request" in RIGHT(TURN, model_at(model_server)).reason
    assert ["Friday" in json.dumps(request.json) for request in model_server.requests].count(True) == 1


def test_one_refused_schema_does_not_cost_other_judges_theirs(model_server):
    usual, model = model_server.answer, model_at(model_server)
    model_server.answer = lambda r: openai_error("Invalid schema") if b"maximum" in r.body else usual(r)
    model_server.reply = lambda _: '{"score": 0.5, "verdict": "pass"}'
    assert Judge("score", "How good?", scale=(0, 1), pass_at=0.5)(TURN, model) and RIGHT(TURN, model)
    assert ["response_format" in request.json for request in model_server.requests[-2:]] == [False, True]
