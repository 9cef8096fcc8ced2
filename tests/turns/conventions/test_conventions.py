import json

import pytest

from judges.prompt import OWN_CALL_MARK
from monitor.config import Config
from monitor.core.clock import MINUTE, SECOND
from monitor.ingest.decoding import otlp as decoding
from monitor.ingest.preprocessing.prepare import prepare
from monitor.turns.assembly.assemble import NoTurn, assemble
from monitor.turns.assembly.timeline import timeline
from tests.support.conventions import ANSWER, ARGUMENTS, CLIENTS, MODEL, QUESTION, RESULT, SYSTEM, genai, genai_message
from tests.support.exports import log_record, logs_request, trace_of, turn_from
from tests.support.traffic import otlp, root_span, span, trace_id
from tests.support.watch import NOW

START = NOW - MINUTE


def parts_of(*spans):
    batch = decoding.read_traces(otlp(*spans))
    prepare(batch, Config().ingest)
    return batch.parts


def read(*spans):
    result = assemble(parts_of(*spans), Config())
    return getattr(result, "turn", result)


def chat(id_, asked=(("user", QUESTION),), answer=ANSWER, *, parent=1, second=0, **more):
    attributes = {"gen_ai.operation.name": "chat", "gen_ai.request.model": MODEL, "gen_ai.usage.input_tokens": 100}
    if asked:
        attributes["gen_ai.input.messages"] = json.dumps([genai_message(*said) for said in asked])
        attributes["gen_ai.output.messages"] = json.dumps([genai_message("assistant", answer)])
    attributes |= {f"gen_ai.{key.replace('__', '.')}": value for key, value in more.items()}
    return span(1, id_, attributes, parent=parent, time=START + second * SECOND)


def observation(id_, kind, given, returned, **options):
    values = {"type": kind, "input": json.dumps(given), "output": json.dumps(returned)}
    return span(1, id_, {f"langfuse.observation.{key}": value for key, value in values.items()}, **options)


@pytest.mark.parametrize("client", CLIENTS)
def test_each_convention_gives_the_same_turn(watch, client):
    turn = turn_from(watch, *trace_of(client))
    (call,) = turn["tool_calls"]
    assert (turn["input"], turn["output"], turn["history"][0]["content"]) == (QUESTION, ANSWER, SYSTEM)
    assert (turn["session_id"], turn["user_id"], turn["tags"], turn["model"]) == ("s1", "u1", ["orders"], MODEL)
    assert (call["name"], call["arguments"], json.loads(call["result"])) == ("lookup", ARGUMENTS, RESULT)
    assert (turn["input_tokens"], turn["output_tokens"], turn["language"]) == (200, 20, "uk")
    assert [step["kind"] for step in turn["steps"]][1:] == ["model", "tool", "model"]


@pytest.mark.parametrize(
    ("spans", "tokens"),
    [
        pytest.param([chat(2), chat(3, None, parent=2)], 100, id="the provider's span inside"),
        pytest.param([chat(2, None), chat(3, parent=2)], 100, id="the content inside"),
        pytest.param([chat(2, None, response__id="r"), chat(3, response__id="r")], 100, id="siblings"),
        pytest.param([chat(2, response__id="r"), chat(3, second=2, response__id="r")], 200, id="an id used again"),
        pytest.param([chat(2), chat(3, parent=2), chat(4, parent=2, second=1)], 200, id="a wrapper of two calls"),
    ],
)
def test_a_call_counts_once(spans, tokens):
    turn = read(span(1, 1, {}), *spans)
    assert (turn.input_tokens, turn.output) == (tokens, ANSWER)


@pytest.mark.parametrize(
    "given",
    [
        {"args": [], "kwargs": {"session": "s1", "question": QUESTION}},
        {"args": ["s1", QUESTION], "kwargs": {}},
        {"args": [{"message": {"text": QUESTION}}], "kwargs": {}},
        {"messages": [{"type": "human", "content": "Hi"}, {"type": "ai", "content": "Yes?"}, ["user", QUESTION]]},
        {"messages": [{"lc": 1, "kwargs": {"type": "human", "content": QUESTION}}]},
        {"frage": QUESTION, "locale": "uk"},
    ],
)
def test_the_question_is_found_in_an_applications_own_shape(given):
    prompt = [("user", f"Answer from the context.\n{QUESTION}")]
    turn = read(observation(1, "span", given, {"answer": "Edited.", "sources": []}), chat(2, prompt))
    assert (turn.input, turn.output) == (QUESTION, "Edited.")


@pytest.mark.parametrize(
    ("request_", "response"),
    [
        pytest.param(
            {"system": SYSTEM, "messages": [{"role": "user", "content": [{"type": "text", "text": QUESTION}]}]},
            {
                "role": "assistant",
                "content": [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": ANSWER}],
            },
            id="Anthropic",
        ),
        pytest.param(
            {"instructions": SYSTEM, "input": QUESTION},
            [{"type": "reasoning"}, {"role": "assistant", "content": [{"type": "output_text", "text": ANSWER}]}],
            id="OpenAI's responses",
        ),
        pytest.param(
            {"system_instruction": SYSTEM, "contents": [{"role": "user", "parts": [{"text": QUESTION}]}]},
            {"candidates": [{"content": {"role": "model", "parts": [{"text": ANSWER}]}}]},
            id="Gemini",
        ),
    ],
)
def test_providers_own_requests_are_read(request_, response):
    turn = read(observation(1, "generation", request_, response))
    assert (turn.system_prompt, turn.input, turn.output) == (SYSTEM, QUESTION, ANSWER)


def test_an_agent_speaks_for_a_web_frameworks_root():
    agent = span(1, 2, {"openinference.span.kind": "AGENT", "input.value": "Hi", "output.value": "Hello"}, parent=1)
    turn = read(span(1, 1, {"http.route": "/chat"}), agent, chat(3, parent=2))
    assert (turn.input, turn.output) == ("Hi", "Hello")


def test_a_model_called_by_a_tool_does_not_answer():
    tool = span(1, 3, {"gen_ai.tool.name": "translate"}, parent=1)
    turn = read(span(1, 1, {}), chat(2), tool, chat(4, [("user", "Translate")], "Hallo", parent=3, second=2))
    assert (turn.input, turn.output, turn.input_tokens) == (QUESTION, ANSWER, 200)


def test_history_is_that_of_the_call_that_answered():
    asked = [
        ("system", SYSTEM),
        ("user", "Hi"),
        ("assistant", "Hello"),
        ("user", QUESTION),
        ("user", "Observation: ok"),
    ]
    title = chat(3, [("user", "Name this chat")], "Orders", second=2, request__model="gpt-4o")
    turn = read(root_span(1, QUESTION, ANSWER), chat(2, asked), title)
    assert ([message.content for message in turn.history], turn.model) == ([SYSTEM, "Hi", "Hello"], MODEL)


def test_a_failed_root_gave_no_answer():
    turn = read(span(1, 1, {}, error="timed out"), chat(2))
    assert (turn.output, turn.error, turn.partial) == (None, "timed out", False)


def test_documents_come_from_an_untyped_step():
    found = [{"page_content": "Ships in two days.", "metadata": {"source": "kb-4"}}]
    turn = read(root_span(1, "Hi", "Hello"), observation(2, "span", "Hi", found, parent=1))
    assert [(document.id, document.content) for document in turn.documents] == [("kb-4", "Ships in two days.")]


@pytest.mark.parametrize(
    "attributes",
    [
        {"http.route": "/health"},
        {"openinference.span.kind": "RETRIEVER", "input.value": "a query"},
        {"gen_ai.operation.name": "embeddings", "gen_ai.request.model": "text-embedding-3-small"},
    ],
)
def test_a_trace_without_a_conversation_is_no_turn(attributes):
    assert read(span(1, 1, attributes)) is NoTurn.NO_CONVERSATION


def test_a_judges_own_call_is_never_judged(watch):
    watch.send_otlp(otlp(chat(1, [("system", f"{OWN_CALL_MARK} Decide."), ("user", "Material")], parent=None)))
    watch.run()
    assert (watch.status()["turns"], watch.status()["counts"]["traces_of_judges"]) == (0, 1)


def test_the_judges_mark_hides_no_users_turn():
    judge = chat(3, [("system", OWN_CALL_MARK), ("user", "Material")], "pass", second=2)
    assert read(span(1, 1, {}), chat(2), judge).output == ANSWER
    assert read(chat(1, [("user", OWN_CALL_MARK)], parent=None)).input == OWN_CALL_MARK


def test_messages_in_logs_join_their_span(watch):
    said = [("system", SYSTEM), ("user", "Hi"), ("assistant", "Hello"), ("user", QUESTION)]
    records = [log_record(f"gen_ai.{role}.message", body={"content": text}) for role, text in said]
    records.append(log_record("gen_ai.choice", body={"finish_reason": "max_tokens", "message": {"content": ANSWER}}))
    for _ in range(2):
        watch.http.post("/v1/logs", json=logs_request(*records))
    turn = turn_from(watch, span(1, 1, {}), chat(2, None))
    assert (turn["input"], turn["output"], turn["finish_reason"], len(turn["history"])) == (
        QUESTION,
        ANSWER,
        "length",
        3,
    )


def test_a_details_event_gives_content_and_no_more_tokens(watch):
    details = {"gen_ai.input.messages": [genai_message("user", QUESTION)], "gen_ai.usage.input_tokens": 100}
    event = log_record("gen_ai.client.inference.operation.details", attributes=details)
    watch.http.post("/v1/logs", json=logs_request(event))
    turn = turn_from(watch, span(1, 1, {}), chat(2, None))
    assert (turn["input"], turn["input_tokens"]) == (QUESTION, 100)


def test_an_evaluation_is_feedback_unless_it_is_ours(watch):
    for library in ("app", "turnwatch"):
        score = {"gen_ai.evaluation.name": f"by_{library}", "gen_ai.evaluation.score.label": "good"}
        watch.http.post(
            "/v1/logs", json=logs_request(log_record(decoding.EVALUATION, attributes=score), library=library)
        )
    turn = turn_from(watch, root_span(1, "Hi", "Hello"))
    assert [(given["name"], given["value"]) for given in turn["feedback"]] == [("by_app", "good")]


@pytest.mark.parametrize(
    ("attributes", "switch"),
    [
        ({"gen_ai.operation.name": "chat"}, "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"),
        ({"llm.request.type": "chat"}, "TRACELOOP_TRACE_CONTENT"),
        ({"openinference.span.kind": "LLM", "input.value": "__REDACTED__"}, "OPENINFERENCE_HIDE_INPUTS"),
    ],
)
def test_without_content_the_status_names_the_switch(watch, attributes, switch):
    turn_from(watch, span(1, 1, attributes))
    assert switch in watch.problems()["no_content"]["detail"]
    assert watch.verdicts(trace_id(1))["answered"] == "skipped"


def test_a_trace_that_cannot_be_read_blocks_no_other(watch, monkeypatch):
    def fail_on_one(parts, config):
        return 1 / 0 if parts[0].trace_id == trace_id(1) else assemble(parts, config)

    monkeypatch.setattr("monitor.turns.build.assemble", fail_on_one)
    watch.send_otlp(otlp(root_span(1, "Hi", "Hello"), root_span(2, "Hi", "Hello")))
    watch.run()
    assert (watch.status()["turns"], watch.status()["backlog"], watch.problems()["unreadable_traces"]["count"]) == (
        1,
        0,
        1,
    )


def test_the_timeline_is_depth_first_with_timings():
    steps = timeline(parts_of(*reversed(trace_of(genai))), Config()).spans
    assert [(s.depth, s.kind, s.offset_ms, s.duration_ms) for s in steps] == [
        (0, "agent", 0, 1000),
        *((1, kind, 1000 * index, 1000) for index, kind in enumerate(["model", "tool", "model"])),
    ]
    assert (steps[1].output, steps[3].input, steps[3].output) == ('lookup({"order": "W1"})', QUESTION, ANSWER)


def test_spans_that_are_each_others_parents_still_give_a_turn():
    assert read(chat(2, parent=3), span(1, 3, {}, parent=2), span(1, 4, {}, parent=4)).output == ANSWER
