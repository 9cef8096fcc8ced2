"""Requests recorded from real client libraries, by `record.py`, give the turns that their applications had."""

import gzip
import json
from pathlib import Path

import pytest

from tests.turns.clients.apps.script import ANSWERS, MODEL, QUESTIONS, SESSION

CAPTURES = Path(__file__).with_name("captures")
CLIENTS = [
    *("adk", "adk-1", "crewai", "litellm", "llamaindex", "mlflow", "semantic_kernel"),
    *("strands", "strands-0", "strands-latest"),
]


def replay(watch, name):
    for line in gzip.decompress((CAPTURES / f"{name}.jsonl.gz").read_bytes()).splitlines():
        request = json.loads(line)
        assert watch.http.post("/v1/logs" if "resourceLogs" in request else "/v1/traces", json=request).json() == {}
    watch.run()
    assert watch.problems() == {}
    return watch.items("turns", since="2020-01-01", until="2100-01-01")


@pytest.mark.parametrize("client", CLIENTS)
def test_a_client_gives_its_turns_session_tool_call_and_tokens(watch, client):
    turns = replay(watch, client)
    assert [(turn["input"], turn["output"]) for turn in turns] == list(zip(QUESTIONS, ANSWERS, strict=True))
    assert [(turn["input_tokens"], turn["output_tokens"]) for turn in turns] == [(200, 20), (100, 10)]
    assert {(turn["session_id"], turn["model"].removeprefix("openai/")) for turn in turns} == {(SESSION, MODEL)}
    ((call,), ()) = (turn["tool_calls"] for turn in turns)
    assert (call["name"].removeprefix("Orders-"), call["arguments"], call["error"]) == ("lookup", {"order": "W1"}, None)
    assert "W1 is shipped" in call["result"]
    assert [sum(step["kind"] == "model" for step in turn["steps"]) for turn in turns] == [2, 1]
    assert all(turn["cost_usd"] and "error" not in turn["signals"] for turn in turns)
    assert replay(watch, client) == turns


@pytest.mark.parametrize("instrumentation", ["openinference", "openllmetry", "langfuse"])
def test_a_langgraph_interrupt_is_a_pause_and_the_reply_resumes_it(watch, instrumentation):
    turns = replay(watch, f"langgraph-{instrumentation}")
    assert [(turn["input"], turn["output"]) for turn in turns] == [
        (QUESTIONS[0], "May I open your order?"),
        ("Yes, go ahead", ANSWERS[0]),
    ]
    assert [message["content"] for message in turns[1]["history"]] == [QUESTIONS[0]]
    assert [(call["name"], call["result"]) for call in turns[1]["tool_calls"]] == [("lookup", "W1 is shipped")]
    for turn in turns:
        assert (turn["session_id"], turn["signals"], turn["error"]) == (SESSION, [], None)
        assert "fail" not in {verdict["status"] for verdict in turn["verdicts"]}
        assert set(turn["tags"]) <= {"orders"}
