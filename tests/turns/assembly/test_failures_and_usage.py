"""Failures, cut-offs, tokens, tool calls and documents are seen wherever a trace shows them."""

import json

import pytest

from tests.support.assembled import call, step, turn_of
from tests.support.conventions import ANSWER, QUESTION, flattened
from tests.support.traffic import span

ROOT = step(1, QUESTION, ANSWER)
DOWN = "Billing is down"
PASSAGE = "Orders ship in two days."


def tool(returned, id_=2, **options):
    return step(id_, {"order": "W1"}, returned, kind="TOOL", **{"parent": 1, "name": "lookup"} | options)


def raised(type_, message):
    return [("exception", {"exception.type": type_, "exception.message": message})]


@pytest.mark.parametrize(
    "returned",
    [
        {"content": [{"type": "text", "text": DOWN}], "isError": True},
        f"meta=None content=[TextContent(type='text', text='{DOWN}', annotations=None)] isError=True",
        {"content": [{"type": "text", "text": json.dumps({"error": DOWN})}], "isError": False},
        {"status": "error", "error_message": DOWN},
        {"result": {"status": "ERROR", "message": DOWN}},
        {"status": "failed", "reason": DOWN},
        {"error": True, "message": DOWN},
        repr({"success": False, "message": DOWN}),
        json.dumps(json.dumps({"is_error": True, "content": DOWN})),
        {"type": "tool", "data": {"content": DOWN, "tool_call_id": "c", "status": "error"}},
    ],
)
def test_a_failure_that_a_tool_returns_is_its_error(returned):
    assert turn_of(ROOT, tool(returned)).failures == [f"lookup: {DOWN}"]


@pytest.mark.parametrize(
    "returned",
    [
        {"content": [{"type": "text", "text": "Shipped"}], "isError": False},
        {"error": None, "status": "ok"},
        {"error": False, "message": "Shipped"},
        {"payment": "P1", "status": "failed", "reason": "card declined"},
        [{"job": 1, "status": "error"}, {"job": 2, "status": "done"}],
        "The error was fixed yesterday.",
    ],
)
def test_news_of_something_that_failed_is_no_failure_of_the_tool(returned):
    assert turn_of(ROOT, tool(returned)).failures == []


def test_a_failure_flagged_only_in_the_next_request_is_seen():
    asks = {"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": "lookup", "input": {}}]}
    result = {
        "role": "user",
        "content": [{"type": "tool_result", "tool_use_id": "c", "content": DOWN, "is_error": True}],
    }
    request = [{"role": "user", "content": QUESTION}, asks, result]
    calls = [step(2, request[:1], asks, kind="LLM", parent=1), step(3, request, ANSWER, kind="LLM", parent=1, second=1)]
    assert turn_of(ROOT, *calls).failures == [f"lookup: {DOWN}"]


@pytest.mark.parametrize(
    ("status", "reason"),
    [
        (None, "TimeoutError: no reply"),
        ("Internal Server Error", "TimeoutError: no reply"),
        ("TimeoutError: no reply", "TimeoutError: no reply"),
        ("Lookup failed", "TimeoutError: no reply (Lookup failed)"),
    ],
)
def test_an_exception_gives_the_most_telling_reason(status, reason):
    failed = step(2, parent=1, error=status, events=raised("asyncio.TimeoutError", "no reply"))
    assert turn_of(ROOT, failed).steps[1].error == reason


def test_a_handled_exception_on_the_root_leaves_the_answer():
    turn = turn_of(step(1, events=raised("KeyError", "plan")), call(2))
    assert (turn.output, turn.error) == (ANSWER, "KeyError: plan")


@pytest.mark.parametrize(
    ("spans", "answer"),
    [
        ([step(1, QUESTION, {"__interrupt__": [{"value": {"question": "OK?"}, "id": "i"}]})], "OK?"),
        ([step(1, QUESTION, "{'__interrupt__': [Interrupt(value='OK?', id='i')]}")], "OK?"),
        ([step(1, QUESTION, error="GraphInterrupt((Interrupt(value='OK?', id='i'),))Traceback")], "OK?"),
        ([step(1, QUESTION, {"step": 2}), step(2, parent=1, error="(Interrupt(value={'amount': 5}, id='i'),)")], None),
    ],
)
def test_an_interrupt_is_a_pause(spans, answer):
    turn = turn_of(*spans)
    assert (turn.output, turn.failures, turn.partial) == (answer, [], answer is None)


@pytest.mark.parametrize(
    ("given", "reply"),
    [("Command(resume='Yes')", "Yes"), ({"resume": {"decisions": [{"type": "approve"}]}}, "approve")],
)
def test_on_resume_the_reply_is_the_input(given, reply):
    assert turn_of(step(1, given, ANSWER), call(2)).input == reply


@pytest.mark.parametrize(
    "response",
    [
        {"choices": [{"message": {"content": ANSWER}, "finish_reason": "length"}]},
        {"object": "response", "status": "incomplete", "output_text": ANSWER},
        {"object": "response", "incomplete_details": {"reason": "max_output_tokens"}, "output_text": ANSWER},
        {"role": "assistant", "content": [{"type": "text", "text": ANSWER}], "stop_reason": "max_tokens"},
        {"candidates": [{"content": {"parts": [{"text": ANSWER}]}, "finishReason": "MAX_TOKENS"}]},
        {"generations": [[{"text": ANSWER, "generation_info": {"finish_reason": "length"}}]]},
        {"type": "ai", "content": ANSWER, "response_metadata": {"done_reason": "length"}},
    ],
)
def test_a_cut_off_inside_the_response_is_seen(response):
    generation = {"langfuse.observation.type": "generation", "langfuse.observation.output": json.dumps(response)}
    for spans in ([call(1, parent=None, returned=response)], [span(1, 1, generation)], [step(1, QUESTION, response)]):
        assert turn_of(*spans).finish_reason == "length"


ANTHROPICS = {"input_tokens": 70, "cache_read_input_tokens": 30, "output_tokens": 10}


@pytest.mark.parametrize(
    ("attributes", "response"),
    [
        (flattened("gen_ai.usage", {"input_tokens": 100, "output_tokens": 10}), None),
        (flattened("ai.usage", {"promptTokens": "100", "completionTokens": "10"}), None),
        ({"langfuse.observation.usage_details": '{"input": 60, "input_cached_tokens": 40, "output": 10}'}, None),
        (flattened("llm.token_count", {"prompt": 10, "completion": 10, "prompt_details.cache_read": 90}), None),
        (flattened("llm.token_count", {"prompt": 100, "completion": 10, "prompt_details.cache_read": 90}), None),
        (flattened("gen_ai.usage", ANTHROPICS | {"total_tokens": 110}), None),
        (flattened("llm.token_count", {"prompt": 70, "completion": 10}), {"usage": ANTHROPICS}),
        ({}, {"usage": ANTHROPICS}),
        ({}, {"usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 4, "thoughtsTokenCount": 6}}),
    ],
)
def test_tokens_are_read_in_any_convention_with_cached_ones(attributes, response):
    turn = turn_of(ROOT, call(2, more=attributes, returned=response))
    assert (turn.input_tokens, turn.output_tokens) == (100, 10)


def test_tokens_on_the_agents_span_count_only_if_no_call_has_any():
    root = step(1, QUESTION, ANSWER, more={"gen_ai.usage.input_tokens": 300})
    assert turn_of(root, call(2)).input_tokens == 300
    assert turn_of(root, call(2, more={"llm.token_count.prompt": 100})).input_tokens == 100


def test_a_tool_that_two_libraries_record_is_one_call_under_its_own_name():
    inner = span(1, 3, {"gen_ai.operation.name": "execute_tool"}, parent=2, name="tools/call lookup", error=DOWN)
    again = tool("Shipped", 4, name="running tool: lookup", second=2)
    calls = turn_of(ROOT, tool(None, name="lookup.tool"), inner, again).tool_calls
    assert [(call.name, call.error) for call in calls] == [("lookup", DOWN), ("lookup", None)]


LANGCHAINS = {"page_content": PASSAGE, "metadata": {"source": "kb.md"}}
PRINTED = f"Document(metadata={{'source': 'kb.md'}}, page_content='{PASSAGE}')"
RETRIEVE = {"traceloop.span.kind": "task", "gen_ai.operation.name": "vector_db_retrieve"}
RETRIEVE["traceloop.entity.output"] = json.dumps({"documents": [LANGCHAINS], "count": 1})
FLAT = flattened("retrieval.documents.0.document", {"content": PASSAGE, "metadata": '{"source": "kb.md"}'})


@pytest.mark.parametrize(
    "spans",
    [
        [step(1, QUESTION, {"result": ANSWER, "source_documents": [LANGCHAINS]})],
        [step(1, QUESTION, f"{{'answer': 'Yes', 'context': [{PRINTED}]}}")],
        [ROOT, span(1, 2, RETRIEVE, parent=1)],
        [ROOT, step(2, kind="RETRIEVER", parent=1, more=FLAT)],
        [step(1, QUESTION, {"answer": ANSWER, "sources": ["kb.md"]}), step(2, kind="RETRIEVER", parent=1, more=FLAT)],
    ],
)
def test_documents_are_found_once_with_their_source_as_id(spans):
    assert [(d.id, d.content) for d in turn_of(*spans).documents] == [("kb.md", PASSAGE)]


def test_a_frameworks_own_tags_are_left_out():
    tags = {"tag.tags": ["graph:step:1", "seq:step:2", "langsmith:hidden", "map:key:context", "plan:pro"]}
    assert turn_of(step(1, QUESTION, ANSWER, more=tags)).tags == ("plan:pro",)
