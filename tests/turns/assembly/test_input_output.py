"""The question and the answer are what the user wrote and saw, however they were recorded."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.ingest.content.encoded import decode
from tests.support.assembled import assembled, call, step, turn_of
from tests.support.conventions import ANSWER, QUESTION, SYSTEM
from tests.support.exports import turn_from

CHAT = [{"role": "user", "content": QUESTION}, {"role": "assistant", "content": ANSWER}]
ENCODINGS = {
    "JSON": json.dumps,
    "JSON twice": lambda value: json.dumps(json.dumps(value)),
    "JSON three times": lambda value: json.dumps(json.dumps(json.dumps(value))),
    "repr": lambda value: repr(value if not isinstance(value, str) else {"text": value}),
    "a repr in JSON": lambda value: json.dumps(repr(value if not isinstance(value, str) else {"text": value})),
}
ASKED = [("system", SYSTEM), ("user", QUESTION)]


def js_message(name, text):
    return {"lc": 1, "type": "constructor", "id": ["langchain_core", "messages", name], "kwargs": {"content": text}}


@pytest.mark.parametrize(
    ("given", "returned"),
    [
        (QUESTION, ANSWER),
        ({"messages": CHAT[:1]}, {"messages": [*CHAT, {"role": "assistant", "content": "FINISH"}], "next": "END"}),
        ({"messages": [js_message("HumanMessage", QUESTION)]}, {"messages": [js_message("AIMessageChunk", ANSWER)]}),
        ({"args": [QUESTION]}, [{"agent": {"messages": CHAT[1:]}}]),
        (
            {"user_id": "u", "new_message": {"role": "user", "parts": [{"text": QUESTION}]}},
            {"content": {"parts": [{"text": ANSWER}]}},
        ),
        ({"inputs": {"topic": QUESTION}}, {"raw": ANSWER, "tasks_output": []}),
        (
            {"task": QUESTION},
            {"messages": [{"source": "helper", "type": "TextMessage", "content": f"{ANSWER} TERMINATE"}]},
        ),
        ({"chatInput": QUESTION}, {"status": 200, "message": "success", "data": {"finalAnswer": ANSWER}}),
        ({"prompt": QUESTION}, {"generations": [[{"text": ANSWER}]]}),
        ({"query": QUESTION}, {"output": {"message": {"role": "assistant", "content": [{"text": ANSWER}]}}}),
        ({"query": QUESTION}, [ANSWER, [{"id": "kb-1"}]]),
    ],
)
def test_wrapped_values_are_read_in_any_encoding(given, returned):
    turns = {name: turn_of(step(1, encode(given), encode(returned))) for name, encode in ENCODINGS.items()}
    assert {name: (t.input, t.output) for name, t in turns.items()} == dict.fromkeys(ENCODINGS, (QUESTION, ANSWER))


@pytest.mark.parametrize(
    "printed",
    [
        f"{{'messages': [HumanMessage(content='Hi', id='1'), AIMessage(content='{ANSWER}', tool_calls=[])]}}",
        f"content='{ANSWER}' additional_kwargs={{}} response_metadata={{'finish_reason': 'stop'}} id='run-1'",
        f"ChatCompletion(choices=[Choice(message=ChatCompletionMessage(content='{ANSWER}', role='assistant'))])",
        f"ChatMessage(role=<Role.AI: 'assistant'>, blocks=[TextBlock(text='{ANSWER}')], raw=<a.B object at 0x7f>)",
        f'content=Content(\n  parts=[Part(\n text="""{ANSWER}"""\n),],\n  role="model"\n) partial=None',
        f"AgentRunResult(output='{ANSWER}', at=datetime.datetime(2026, 1, 1))",
    ],
)
def test_a_printed_object_is_read(printed):
    assert turn_of(step(1, QUESTION, printed)).output == ANSWER


@given(st.recursive(st.text(st.characters(exclude_categories=["Cs", "Cc"])) | st.none() | st.integers(-9, 9), st.lists))
def test_a_repr_gives_back_its_value(value):
    assert decode(repr({"key": value})) == {"key": value}


@pytest.mark.parametrize("text", ['"To be, or not to be"', "Point(x=1, y=2)", "[1] says so.", "x='a' sets it", "{}"])
def test_what_a_model_wrote_is_not_decoded(text):
    turn = turn_of(step(1, text, text), call(2, [("user", text)], text))
    assert (turn.input, turn.output) == (text, text)


def test_prose_that_starts_like_a_structure_is_read_as_prose():
    result = assembled(step(1, '{"a": 1,} is refused. Why?', '["a"] is a list, so use that.'))
    assert (result.turn.input[-4:], result.turn.output[-5:], result.unread) == ("Why?", "that.", ())


def test_a_handlers_status_is_not_the_answer():
    assert turn_of(step(1, QUESTION, {"result": "ok"}), call(2)).output == ANSWER


def test_an_unknown_or_cut_off_structure_gives_way_to_the_models_text():
    critic = call(3, [("user", "Rate it")], "It is a fine answer, I would say.", second=2)
    assert turn_of(step(1, QUESTION, {"joke": ANSWER}), call(2), critic).output == ANSWER
    assert turn_of(step(1, QUESTION, '{"messages": [{"role": "us'), call(2)).output == ANSWER


@pytest.mark.parametrize(
    "reply",
    [
        f"<think>\nHm.\n</think>\n\n{ANSWER}",
        f"Hm.\n</think>\n\n{ANSWER}",
        f"<thinking>Hm.</thinking><answer>{ANSWER}</answer>",
        f"[THINK]Hm.[/THINK]{ANSWER}",
        f"<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>{ANSWER}<|return|>",
        f"Thought: I know it.\nFinal Answer: {ANSWER}",
        {"role": "model", "parts": [{"text": "Hm.", "thought": True}, {"text": ANSWER}]},
        {"role": "assistant", "content": [{"reasoningContent": {"reasoningText": {"text": "Hm."}}}, {"text": ANSWER}]},
        {"role": "assistant", "content": ANSWER, "reasoning_content": "Hm."},
        [{"type": "reasoning", "text": "Hm."}, {"type": "text", "text": ANSWER}],
    ],
)
def test_reasoning_is_no_part_of_the_answer(reply):
    assert turn_of(step(1, QUESTION, reply)).output == turn_of(step(1, QUESTION, reply, kind="LLM")).output == ANSWER


def test_reasoning_that_never_ends_is_no_answer_and_a_mention_of_it_stays():
    assert turn_of(step(1, QUESTION, "<think>First I must")).output == ""
    mention = "Qwen writes `<think>` and then `</think>` around its reasoning."
    assert turn_of(step(1, QUESTION, mention)).output == mention


@pytest.mark.parametrize(
    ("prompt", "reply", "name"),
    [
        ("Write a short title for this chat.", "Where an order is, and when it will ship.", "chat"),
        ("Придумай заголовок для чата.", "Де замовлення?", "chat"),
        ("Suggest three follow-up questions.", "Can I track it? Can I cancel it?", "chat"),
        ("You watch the shop's topics.", '{"on_topic": true}', "chat"),
        ("Who acts next?", "FINISH", "chat"),
        ("Is this about the shop?", "yes", "chat"),
        ("Be careful.", "Nothing in it is harmful.", "output_guardrail"),
    ],
)
@pytest.mark.parametrize("second", [0, 2], ids=["before", "after"])
def test_a_side_call_is_not_the_answer(prompt, reply, name, second):
    side = call(3, [("system", prompt), ("user", f"Text: {QUESTION}")], reply, second=second, name=name)
    turn = turn_of(step(1), call(2, ASKED, second=1), side)
    assert (turn.input, turn.output, turn.system_prompt) == (QUESTION, ANSWER, SYSTEM)


@pytest.mark.parametrize("answer", ["Yes.", "Friday", "42", "It ships on Friday, I think."])
def test_a_short_answer_after_a_rewritten_query_is_the_answer(answer):
    rewrite = call(
        2, [("system", "Rewrite it as a search query."), ("user", QUESTION)], "Where is the order of this user?"
    )
    assert turn_of(step(1), rewrite, call(3, ASKED, answer, second=1)).output == answer


def test_a_title_does_not_hide_a_failed_answer():
    title = call(3, [("system", "Write a short title for this chat."), ("user", QUESTION)], "An order", second=2)
    assert turn_of(step(1), call(2, ASKED, None, error="timed out"), title).output is None


@pytest.mark.parametrize(
    "returned",
    [
        [{"toolCallId": "c", "toolName": "lookup", "input": "{}"}],
        [{"id": "c", "type": "function", "function": {"name": "lookup", "arguments": "{}"}}],
        {"tool_calls": [{"name": "lookup", "args": {}}]},
        [{"type": "tool_use", "id": "c", "name": "lookup", "input": {}}],
        {"role": "model", "parts": [{"function_call": {"name": "lookup", "args": {}}}]},
        {"messages": [CHAT[0], {"type": "ai", "content": "", "tool_calls": [{"name": "lookup", "args": {}}]}]},
    ],
)
def test_a_tool_call_is_not_the_answer(returned):
    assert turn_of(step(1, QUESTION, returned)).output is None
    assert turn_of(step(1, QUESTION, returned, kind="LLM")).output is None


@pytest.mark.parametrize("kept", [slice(0, 7), slice(0, 4), slice(0, 1)])
def test_messages_cut_off_by_the_attribute_limit_are_read_from_the_whole_request(kept):
    asked = [("system", SYSTEM), *[("user", "Hi"), ("assistant", "Hello")] * 4, ("user", QUESTION)]
    request = {"messages": [{"role": role, "content": text} for role, text in asked]}
    turn = turn_of(call(1, asked[kept], parent=None, given=request))
    assert (turn.input, len(turn.history)) == (QUESTION, 9)


def test_an_unread_structure_is_counted_with_the_mapping_that_reads_it(open_watch):
    returned = {"kind": "faq", "card": {"antwort": ANSWER}}
    watch = open_watch()
    assert json.loads(turn_from(watch, step(1, QUESTION, returned))["output"]) == returned
    detail = watch.problems()["unread_structures"]["detail"]
    assert '{output: "output.value.card.antwort"}' in detail
    assert ANSWER not in detail
    mapped = assembled(step(1, QUESTION, returned), mapping={"output": "output.value.card.antwort"})
    assert (mapped.turn.output, mapped.unread) == (ANSWER, ())


@pytest.mark.parametrize(("declared", "is_whole"), [(True, True), (["default"], True), (["other"], False)])
def test_an_application_can_say_that_its_answers_are_json(declared, is_whole):
    returned = {"answer": "Yes", "confidence": 0.9}
    result = assembled(step(1, QUESTION, returned), json_answers=declared)
    assert (result.turn.output, result.unread) == (json.dumps(returned) if is_whole else "Yes", ())


def test_a_record_is_read_if_it_logs_a_response_and_counted_if_it_is_other_json(watch):
    response = {
        "id": "c",
        "choices": [{"message": {"content": f"<think>Hm.</think>{ANSWER}"}, "finish_reason": "length"}],
    }
    watch.ingest([{"id": "a", "input": json.dumps(CHAT[:1]), "output": json.dumps(response)}])
    assert [watch.turn("a")[name] for name in ("input", "output", "finish_reason")] == [QUESTION, ANSWER, "length"]
    watch.ingest([{"id": "b", "input": "Hi", "output": '{"antwort": "Guten Tag"}'}])
    assert "--map output=output.antwort" in watch.problems()["unread_structures"]["detail"]
