"""Requests recorded from unmodified clients give the turns and scores that those clients meant."""

import gzip
import json
import re

import pytest

from tests.support import needs

CAPTURES = sorted(
    path.parent.name for path in (needs.SHARED / "wire").glob("*/manifest.json") if "pull" not in str(path)
)
ORDERS = {"as sent": lambda sent: sent, "reversed": lambda sent: sent[::-1], "twice": lambda sent: sent * 2}
EXACT = ("session_id", "user_id", "model", "input_tokens", "output_tokens")


def is_scrubbed_copy(text, original):
    return re.fullmatch(".+".join(map(re.escape, re.split(r"<[A-Z_]+_\w+>", text))), original, re.DOTALL)


def replay(watch, folder, request):
    body = (folder / request["file"]).read_bytes() if request["file"] else b""
    headers = {"content-type": request["content_type"] or ""}
    if request["content_encoding_on_wire"]:
        body, headers = gzip.compress(body), headers | {"content-encoding": "gzip"}
    content = iter([body[:100], body[100:]]) if request["chunked"] else body
    response = watch.http.request(request["method"], request["path"], content=content, headers=headers)
    assert response.is_success, response.text


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("capture", CAPTURES or ["none"])
def test_a_capture_gives_its_turns_and_scores(watch, capture, order):
    folder = needs.shared(f"wire/{capture}")
    manifest = json.loads((folder / "manifest.json").read_text())
    # No address is given for uploads, so none is made.
    for request in ORDERS[order]([request for request in manifest["requests"] if request["method"] != "PUT"]):
        replay(watch, folder, request)
        if order == "reversed":
            watch.run()
    watch.run()

    turns = watch.items("turns")
    assert [turn["id"] for turn in turns] == [turn["trace_id"] for turn in manifest["expected"]["turns"]]
    for listed, expected in zip(turns, manifest["expected"]["turns"], strict=True):
        turn = watch.turn(listed["id"])
        assert is_scrubbed_copy(turn["input"], expected["input"]), turn["input"]
        assert is_scrubbed_copy(turn["output"], expected["output"]), turn["output"]
        assert {name: turn[name] for name in EXACT} == {name: expected[name] for name in EXACT}
        assert [{"name": c["name"], "arguments": c["arguments"]} for c in turn["tool_calls"]] == expected["tool_calls"]
        assert all(call["result"] for call in turn["tool_calls"])
        assert len(turn["documents"]) == expected["n_documents"]
        assert sum(step["kind"] == "model" for step in turn["steps"]) == expected["n_llm_calls"]
        assert (turn["release"], turn["tags"], turn["partial"]) == ("v42", ["billing"], False)
        assert turn["cost_usd"] > 0
        assert "olena.k@" not in json.dumps(turn)
        if "media" not in capture:
            assert turn["history"][0]["content"].startswith("You are a billing")
        scores = [s for s in manifest["expected"].get("scores", []) if s["trace_id"] in (turn["id"], None)]
        given = {score["name"]: score["value"] for score in turn["feedback"]}
        assert given.items() >= {s["name"]: s["value"] for s in scores if s["trace_id"]}.items()
        assert given.keys() <= {score["name"] for score in scores}
    assert watch.problems().keys() <= ({"no_content", "no_turns"} if order == "reversed" else set())
