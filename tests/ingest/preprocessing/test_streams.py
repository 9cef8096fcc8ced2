import copy
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.ingest.preprocessing.streams import join_streams
from tests.support.assembled import START, as_text, step, turn_of
from tests.support.exports import turn_from
from tests.support.traffic import span, trace_id

TOKENS = ["Your card ", "4111 11", "11 1111", " 1111 is", " saved."]
WHOLE = "".join(TOKENS)


def sse(frames):
    return "".join(f"data: {as_text(frame)}\n\n" for frame in frames)


def openai(tokens):
    deltas = [{"role": "assistant"}, {"reasoning_content": "Hm."}, *({"content": token} for token in tokens)]
    return [{"object": "chat.completion.chunk", "choices": [{"index": 0, "delta": delta}]} for delta in deltas]


def anthropic(tokens):
    deltas = [{"type": "thinking_delta", "thinking": "Hm."}, *({"type": "text_delta", "text": t} for t in tokens)]
    start = {"type": "message_start", "message": {"role": "assistant", "content": []}}
    return [start, *({"type": "content_block_delta", "delta": delta} for delta in deltas), {"type": "message_stop"}]


def responses(tokens):
    thought = {"type": "response.reasoning_summary_text.delta", "delta": "Hm."}
    done = {"type": "response.output_text.done", "text": "".join(tokens)}
    return [thought, *({"type": "response.output_text.delta", "delta": token} for token in tokens), done]


def gemini(tokens):
    parts = [{"text": "Hm.", "thought": True}, *({"text": token} for token in tokens)]
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}}]} for part in parts]


CHUNKS = {
    "OpenAI": openai,
    "Anthropic": anthropic,
    "Responses": responses,
    "Gemini": gemini,
    "Bedrock": lambda tokens: [{"messageStart": {}}, *({"contentBlockDelta": {"delta": {"text": t}}} for t in tokens)],
    "Ollama": lambda tokens: [{"message": {"role": "assistant", "content": t}, "done": False} for t in tokens],
    "LangChain": lambda tokens: [{"type": "AIMessageChunk", "content": token, "id": "r1"} for token in tokens],
    "AG-UI": lambda tokens: [{"type": "TEXT_MESSAGE_CONTENT", "messageId": "m", "delta": t} for t in tokens],
    "bare": lambda tokens: [{"content": token} for token in tokens],
    "own, with a status and a repeat": lambda tokens: [
        {"type": "status", "content": "Searching"},
        *({"type": "token", "content": token} for token in tokens),
        {"type": "done", "content": "".join(tokens)},
    ],
    "own, typed as text": lambda tokens: [{"type": "content", "content": token} for token in tokens],
    "cumulative": lambda tokens: [{"type": "chunk", "text": "".join(tokens[: n + 1])} for n in range(len(tokens))],
}
FRAMINGS = {
    "events": lambda chunks: sse([*chunks, "[DONE]"]),
    "events with CRLF and names": lambda chunks: "".join(
        f"event: message\r\ndata: {json.dumps(c)}\r\n\r\n" for c in chunks
    ),
    "a list of events": lambda chunks: json.dumps([sse([chunk]) for chunk in chunks]),
    "events as a JSON string": lambda chunks: json.dumps(sse(chunks)),
    "events as bytes": lambda chunks: repr(sse(chunks).encode()),
    "lines": lambda chunks: "\n".join(map(json.dumps, chunks)),
    "end to end": lambda chunks: "".join(map(json.dumps, chunks)),
    "a list": json.dumps,
    "a list, twice encoded": lambda chunks: json.dumps(json.dumps(chunks)),
    "a repr": repr,
}
PLAIN = {
    "events": sse(TOKENS),
    "quoted events": sse(map(json.dumps, TOKENS)),
    "an unknown field": sse({"seq": n, "piece": token} for n, token in enumerate(TOKENS)),
    "a nested field": sse({"payload": {"v": token}} for token in TOKENS),
    "a graph's updates": sse([{"search": {"hits": 2}}, {"agent": {"messages": [{"type": "ai", "content": WHOLE}]}}]),
    "cut short": sse({"token": token} for token in TOKENS) + 'data: {"tok',
    "a list": json.dumps(TOKENS),
    "a list that breaks only inside a number": json.dumps([WHOLE[:17], WHOLE[17:]]),
    "Vercel": 'f:{"messageId":"m"}\ng:"Hm."\n' + "".join(f"0:{json.dumps(token)}\n" for token in TOKENS),
    "under a key": json.dumps({"response": TOKENS}),
}


@pytest.mark.parametrize("chunks", CHUNKS)
def test_a_stream_in_any_framing_gives_its_text(chunks):
    answers = {name: turn_of(step(1, "Hi", frame(CHUNKS[chunks](TOKENS)))).output for name, frame in FRAMINGS.items()}
    assert answers == dict.fromkeys(FRAMINGS, WHOLE)


@pytest.mark.parametrize("form", PLAIN)
def test_a_stream_of_plain_tokens_gives_its_text(form):
    assert turn_of(step(1, "Hi", PLAIN[form])).output == WHOLE


def test_a_split_card_is_scrubbed_in_every_attribute_event_and_record(watch):
    events = [("gen_ai.content.completion.chunk", {"content": token}) for token in TOKENS]
    events += [(f"mlflow.chunk.item.{n}", {"mlflow.chunk.value": json.dumps(c)}) for n, c in enumerate(openai(TOKENS))]
    events += [("ws.send", {"frame": sse([{"content": token}])}) for token in TOKENS]
    events += [("sent", {"body": sse(openai(TOKENS))})]
    arguments = ['{"card": "4111 11', '11 1111 1111"}']
    tool = [{"choices": [{"delta": {"tool_calls": [{"index": 0, "function": {"arguments": a}}]}}]} for a in arguments]
    more = {"http.response.body": sse(anthropic(TOKENS)), "app.tokens": TOKENS, "app.tool": sse(tool)}
    watch.post("turns", {"id": "t", "input": "Hi", "output": sse(openai(TOKENS))})
    turn = turn_from(watch, step(1, "Hi", sse(TOKENS), more=more, events=events))
    (stored,) = watch.http.get(f"/api/v1/turns/{trace_id(1)}/spans").json()["items"]
    assert turn["output"] == watch.turn("t")["output"]
    assert turn["output"].startswith("Your card <CREDIT_CARD_")
    recorded = json.dumps([stored["attributes"], stored["events"]])
    assert ("111" in recorded, recorded.count("<CREDIT_CARD_")) == (False, 8)


def test_a_stream_keeps_its_finish_reason_and_sources():
    end = {"choices": [{"delta": {}, "finish_reason": "length"}]}
    sources = {"type": "sources", "data": [{"id": "kb-1", "content": "Cards are saved."}]}
    turn = turn_of(step(1, "Hi", sse([*openai(TOKENS), sources, end])))
    assert (turn.output, turn.finish_reason, [d.id for d in turn.documents]) == (WHOLE, "length", ["kb-1"])


@pytest.mark.parametrize(
    "value",
    [
        "data: the plural of datum",
        "data:\n  name: config\n  size: 3",
        "id: 7\nname: kettle",
        '0:"zero" is how the file starts',
        '{"id": 1, "text": "One."}\n{"id": 2, "text": "Two."}',
        '[{"token": "USDT", "amount": 5}, {"token": "BTC", "amount": 1}]',
        ["billing", "late delivery"],
        ["Flat 12", "14 High Street"],
        ["380501234567", "380671234567"],
        [{"type": "text", "text": "Look at "}, {"type": "image", "data": "…"}, {"type": "text", "text": " one"}],
        [{"role": "user", "content": "Hi "}, {"role": "assistant", "content": "Hello"}],
        [{"type": "chunk", "id": n, "content": "A passage.", "score": 0.5} for n in range(3)],
        [{"type": kind, "content": "Hi"} for kind in ("human", "AIMessageChunk", "human", "AIMessageChunk")],
        [{"type": "streaming", "plan": "Films"}, {"type": "streaming", "plan": "Music"}],
        [{"title": "Buy milk", "done": False}, {"title": "Call", "done": False}],
        [{"name": "Kettle ", "price": 3}, {"name": "Lamp ", "price": 4}],
    ],
)
def test_what_is_no_stream_stays_as_it_is(value):
    assert join_streams({"key": copy.deepcopy(value)}) == {"key": value}


@given(st.lists(st.text(st.characters(exclude_categories=["Cs", "Cc"]), min_size=1), min_size=2, max_size=6))
def test_any_text_survives_any_split(tokens):
    tokens = [f"{n}{token}" for n, token in enumerate(tokens)]
    assert join_streams(sse({"delta": token} for token in tokens)) == "".join(tokens)


@given(st.lists(st.sampled_from(["data: ", "\n", "{", "}", '"delta":', '"a"', "[", "]", ",", "0:", "event:", "1"])))
def test_no_text_breaks_the_joining(pieces):
    json.dumps(join_streams(["".join(pieces), {"listed": pieces}]))


BEGUN = sse(openai(["Your ", "kettle"]))
BROKEN = {
    "OpenAI": BEGUN + sse([{"error": {"message": "overloaded", "type": "server_error"}}]),
    "Anthropic": sse(anthropic(["Your ", "kettle"]))
    + "event: error\n"
    + sse([{"type": "error", "error": {"type": "api_error", "message": "overloaded"}}]),
    "Responses": BEGUN + sse([{"type": "response.failed", "response": {"error": {"message": "overloaded"}}}]),
    "Vercel": '0:"Your "\n0:"kettle"\n3:"overloaded"\n',
    "Vercel 5": BEGUN + sse([{"type": "error", "errorText": "overloaded"}]),
    "AG-UI": BEGUN + sse([{"type": "RUN_ERROR", "message": "overloaded"}]),
    "Bedrock": BEGUN + sse([{"modelStreamErrorException": {"message": "overloaded"}}]),
    "a named event": BEGUN + "event: error\ndata: overloaded\n\n",
    "a named event with a type": BEGUN + "event: error\n" + sse([{"type": "busy", "message": "overloaded"}]),
}


@pytest.mark.parametrize("form", BROKEN)
def test_a_stream_that_ends_in_an_error_is_a_failed_step(form):
    turn = turn_of(step(1, "Hi", BROKEN[form]))
    assert turn.output == "Your kettle" and "overloaded" in turn.error
    root, child = turn_of(step(1, "Hi"), step(2, None, BROKEN[form], kind="LLM", parent=1, second=0.1)).steps
    assert root.error is None and "overloaded" in child.error


def test_a_broken_stream_fails_a_record_too_and_a_tools_error_fails_no_stream(watch):
    healthy = BEGUN + sse(
        [{"type": "tool-output-error", "errorText": "no such order"}, {"type": "tool_result", "error": "late"}]
    )
    outputs = {"broken": BROKEN["OpenAI"], "healthy": healthy}
    watch.ingest([{"id": id_, "input": "Hi", "output": output} for id_, output in outputs.items()])
    assert [watch.turn(id_)["error"] for id_ in outputs] == ["server_error: overloaded", None]
    assert ["error" in watch.turn(id_)["signals"] for id_ in outputs] == [True, False]


@pytest.mark.parametrize("tokens", [TOKENS, [WHOLE]])
@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("gen_ai.content.chunk", "content"),
        ("chunk", "text"),
        ("new_token", "token"),
        ("gen_ai.choice", "content"),
        ("gen_ai.content.completion", "gen_ai.completion"),
        ("gen_ai.content.completion.chunk", "content"),
    ],
)
def test_an_event_for_each_chunk_gives_the_answer(name, key, tokens):
    events = [(name, {key: token}) for token in tokens]
    chat = span(1, 2, {"gen_ai.operation.name": "chat"}, parent=1, time=START)
    chat.events.extend(step(2, events=events).events)
    assert turn_of(step(1, "Hi"), chat).output == WHOLE
    assert turn_of(step(1, "Hi", events=events)).output == WHOLE
    assert turn_of(step(1, "Hi", "Recorded.", events=events)).output == "Recorded."


def test_chunk_events_may_end_in_an_error_and_other_series_are_no_answer():
    others = [(name, {"text": t}) for name in ("reasoning.delta", "retrieved_chunk", "input.chunk") for t in TOKENS]
    others += [("first_token", {"token": "Your"})]
    assert turn_of(step(1, "Hi", events=others)).output is None
    chunks = [*(("chunk", {"text": token}) for token in TOKENS), ("chunk", {"error": "overloaded"})]
    turn = turn_of(step(1, "Hi", events=others + chunks))
    assert (turn.output, turn.error) == (WHOLE, "overloaded")
