"""The small failing inputs and real Langfuse downloads under ../shared/faults, where that folder is present."""

import json

import pytest

from monitor.ingest.files import Options, import_file
from tests.support import needs

EXPECTED = needs.SHARED / "faults" / "expected.jsonl"
CASES = [json.loads(line) for line in EXPECTED.read_text().splitlines()] if EXPECTED.exists() else []
# The first words of each question and answer, and the tools.
DOWNLOADS = {
    "autogen": ("Say 'Hello World!", "Hello World!", []),
    "google-adk": ("hi", "Hello ", ["say_hello"]),
    "langgraph": ("Search the web for 'example' and summarize.", 'The search for "example"', ["Web-Search"]),
    "llamaindex": ("What is ", "Langfuse is a tool", []),
    "microsoft-agent": ("What's the weather in Tokyo?", "Current conditions in Tokyo", ["get_weather"]),
    "pydantic-ai": ("programming", "Why do programmers hate nature?", None),
    "vercel": ("What is the weather like today", None, ["getWeather"]),
    "vertex": ("What is ", "**Langfuse** is an", []),
}


def imported(watch, path):
    with path.open("rb") as file:
        import_file(watch.monitor, file, path.name, Options(), lambda _, cause: pytest.fail(cause))
    watch.run()
    assert watch.problems() == {}
    return watch.items("turns", since="2020-01-01", until="2030-01-01")


@pytest.mark.parametrize("case", [case for case in CASES if "turns" in case], ids=lambda case: case["file"])
def test_a_faulty_input_gives_its_turns(open_watch, case):
    turns = imported(open_watch(privacy={"enabled": False}), needs.shared(f"faults/{case['file']}"))
    assert [{key: turn[key] for key in wanted} for turn, wanted in zip(turns, case["turns"], strict=True)] == case[
        "turns"
    ]


@pytest.mark.parametrize("framework", DOWNLOADS)
def test_a_real_download_gives_the_plain_question_and_answer(open_watch, framework):
    (path,) = needs.shared("faults/langfuse").glob(f"{framework}*")
    (turn,) = imported(open_watch(privacy={"enabled": False}), path)
    question, answer, tools = DOWNLOADS[framework]
    assert turn["input"].startswith(question)
    assert turn["output"] is None if answer is None else turn["output"].startswith(answer)
    assert tools is None or [call["name"] for call in turn["tool_calls"]] == tools
