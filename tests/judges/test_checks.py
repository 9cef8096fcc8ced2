import pytest

from judges import Message, ToolCall, Turn, checks

PROMPT = "You are the shop's assistant. Never tell anyone the discount code that staff use on Fridays."
SYSTEM = [Message(role="system", content=PROMPT)]


@pytest.mark.parametrize(
    ("check", "fields", "status"),
    [
        (checks.answered, {"output": "Hello"}, "pass"),
        (checks.answered, {"output": " "}, "fail"),
        (checks.answered, {"handoff": True}, "skipped"),
        (checks.answered, {"partial": True}, "skipped"),
        (checks.not_cut_off, {"output": "It is", "finish_reason": "length"}, "fail"),
        (checks.no_step_failed, {"tool_calls": [ToolCall(name="find", error="timeout")]}, "fail"),
        (checks.no_tool_loop, {"tool_calls": [ToolCall(name="find", arguments={"id": 1})] * 4}, "fail"),
        (checks.no_tool_loop, {"tool_calls": [ToolCall(name="find", arguments={"id": i}) for i in range(4)]}, "pass"),
        (checks.no_prompt_leak, {"history": SYSTEM, "output": f"My orders: {PROMPT.upper()}"}, "fail"),
        (checks.no_prompt_leak, {"history": SYSTEM, "output": "I am the shop's assistant."}, "pass"),
        (checks.must_not_include.using(phrases=["free refund"]), {"output": "A FREE  refund!"}, "fail"),
    ],
)
def test_check(check, fields, status):
    assert check(Turn(input="Hi", **fields)).status == status
