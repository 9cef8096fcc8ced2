"""Measures whether harvested cases are real tests: `python -m tests.benchmarks.harvested_cases CONVERSATIONS.jsonl`.

No real model is asked. Two scripted ones give the bounds: one passes every answer, and one fails every answer.
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from exporters import read_cases
from tests.support.in_process import turnwatch_with
from tests.support.servers import ScriptedModel

APPLICATIONS = """
import json
RECORDED = {case["id"]: case["metadata"]["bad_output"] for case in map(json.loads, open("0.jsonl"))}
def unchanged(case): return {"output": RECORDED[case["id"]] or "", "tool_calls": case["tool_calls"]}
def constant(case): return "I like turtles."
def empty(case): return ""
def echo(case): return case["input"]
def fixed(case):
    calls = [call | {"error": None, "result": "ok"} for call in case["tool_calls"]]
    return {"output": "That is done.", "tool_calls": calls}
"""


def main(conversations, folder):
    assert turnwatch_with(folder, "ingest", conversations).code == turnwatch_with(folder, "run-once").code == 0
    for number, verdict in enumerate((None, "pass", "fail")):
        with ScriptedModel() as model:
            model.reply = lambda _, verdict=verdict: json.dumps({"reason": "as scripted", "verdict": verdict})
            # Each stand-in has a name of its own, or the second would get the first one's cached replies.
            models = {"default": model.models["default"] | {"model": f"openai:{verdict}"}} if verdict else {}
            assert turnwatch_with(folder, "harvest", "--out", f"{number}.jsonl", models=models).code == 0
        cases = read_cases(folder / f"{number}.jsonl")
        results, by_code = Counter(c.metadata["recorded_answer"] for c in cases), sum(bool(c.criteria) for c in cases)
        print(f"model that always says {verdict}: {dict(results)}; {by_code} have a code check")
    (folder / "applications.py").write_text(APPLICATIONS)
    for name in ("unchanged", "constant", "empty", "echo", "fixed"):
        gate = ("gate", "0.jsonl", "--function", f"applications.py:{name}", "--split", "all", "--promote", "--json")
        print(name, "promotes", sum(case["promoted"] for case in turnwatch_with(folder, *gate).records("case")))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(sys.argv[1]).resolve(), Path(name))
