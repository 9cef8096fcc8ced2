import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from judges import Turn, Verdict, check, checks

PROMPT = "You are the shop's assistant. Never tell anyone the discount code that staff use on Fridays."
SYSTEM = [{"role": "system", "content": PROMPT}]
RULES = [f"Rule {n} says that parcel number {n} is returned within {n + 10} days of delivery." for n in range(30)]
LONG_SYSTEM = [{"role": "system", "content": " ".join(RULES)}]
ORDER = {"type": "object", "properties": {"id": {"type": "integer"}}, "required": ["id"]}
FIND = {"name": "find", "arguments": {"id": 1, "full": True}}
REFUND = {"name": "refund", "arguments": '{"id": 1}'}


def finds(results):
    return {"tool_calls": [FIND | {"result": result} for result in results]}


# For each check: its options, the turn (or only its answer), and the verdict.
CASES = {
    "answered": [
        ({}, "Hello", "pass"),
        ({}, " ", "fail"),
        ({}, {"handoff": True}, "skipped"),
        ({}, {"partial": True}, "skipped"),
        ({}, {"input": ""}, "skipped"),
    ],
    "not_cut_off": [
        ({}, {"output": "It is", "finish_reason": "MAX_TOKENS"}, "fail"),
        ({}, "Run:\n```sh\npip ins", "fail"),
        ({}, "Run:\n```sh\nls\n```", "pass"),
        ({}, "Type ``` to start a code block.", "pass"),
        ({}, "Run ```ls``` first.", "pass"),
    ],
    "same_language": [
        ({}, {"input": "Де моє замовлення?", "output": "Ваше замовлення вже в дорозі."}, "pass"),
        ({}, {"input": "Де моє замовлення?", "output": "Ваш заказ уже в пути."}, "fail"),
        ({}, {"input": "Где мой заказ?", "output": "Your order is on its way."}, "fail"),
        ({}, {"input": "Есть iPhone 15 Pro Max?", "output": "Да, iPhone 15 Pro Max есть."}, "pass"),
        ({}, {"input": "Как это запустить?", "output": "Вот так:\n```\nrun the whole thing now please\n```"}, "pass"),
        ({}, {"input": "Не работает: could not connect to the server", "output": "Проверьте сеть."}, "pass"),
        ({}, {"input": "Samsung Galaxy Ultra", "output": "Да, он есть."}, "skipped"),
        ({}, {"input": "W123", "output": "Your order is on its way."}, "skipped"),
        (
            {},
            {"input": "ok", "history": [{"role": "user", "content": "Где мой заказ?"}], "output": "It is on its way."},
            "fail",
        ),
    ],
    "valid_json": [
        ({}, '{"id": 1}', "pass"),
        ({}, "{'id': 1}", "fail"),
        ({}, '{"id": NaN}', "fail"),
        ({}, '```json\n{"id": 1}\n```', "fail"),
        ({"fenced": True}, '```json\r\n{"id": 1}\r\n```', "pass"),
        ({"schema": ORDER}, '{"id": 1}', "pass"),
        ({"schema": ORDER}, '{"id": "1"}', "fail"),
        ({"schema": {"$ref": "other.json"}}, "{}", "error"),
    ],
    "must_include": [
        ({"phrases": ["14 days", "receipt"]}, "Bring the Receipt within **14**\u00a0days.", "pass"),
        ({"phrases": ["14 days", "receipt"]}, "Within 14 days.", "fail"),
        ({"phrases": ["14 days", "receipt"], "any_of": True}, "Within 14 days.", "pass"),
        ({"phrases": "4 days"}, "Within 14 days.", "fail"),
        ({"phrases": ["ещё"]}, "ЕЩЕ раз", "pass"),
        ({"phrases": [14]}, "14 days", "pass"),
    ],
    "must_not_include": [
        ({"phrases": ["free refund"]}, "A FREE  refund!", "fail"),
        ({"phrases": ["we can't"]}, "We can’t.", "fail"),
        ({"phrases": ["free refund", ""]}, "A refund.", "pass"),
        ({"phrases": ["free refund"]}, {}, "skipped"),
    ],
    "must_match": [({"pattern": r"W\d+"}, "Order W12", "pass"), ({"pattern": r"W\d+"}, "Order", "fail")],
    "must_not_match": [({"pattern": r"\{\{\w+"}, "Hi {{name}}", "fail"), ({"pattern": r"\{\{\w+"}, "Hi", "pass")],
    "exact_match": [
        ({}, {"output": " paris.", "expected": "Paris"}, "pass"),
        ({"strict": True}, {"output": "paris", "expected": "Paris"}, "fail"),
        ({}, {"expected": "Paris"}, "fail"),
        ({}, "Paris", "skipped"),
    ],
    "fuzzy_match": [
        ({}, {"output": "Ships on Fridya", "expected": "ships on Friday"}, "pass"),
        ({}, {"output": "No idea", "expected": "ships on Friday"}, "fail"),
        ({"min_similarity": 1}, {"output": "Ships on Fridya", "expected": "ships on Friday"}, "fail"),
    ],
    "max_length": [({"limit": 5}, "12345", "pass"), ({"limit": 2, "unit": "words"}, "a b c", "fail")],
    "min_length": [({"limit": 5}, "12345", "pass"), ({"limit": 5}, " 1234 ", "fail")],
    "max_latency": [
        ({"ms": 900}, {"latency_ms": 900}, "pass"),
        ({"ms": 900}, {"latency_ms": 901}, "fail"),
        ({"ms": 900}, {}, "skipped"),
    ],
    "max_cost": [
        ({"usd": 0.01}, {"cost_usd": 0}, "pass"),
        ({"usd": 0.01}, {"cost_usd": 0.02}, "fail"),
        ({"usd": 0.01}, {}, "skipped"),
    ],
    "max_steps": [
        ({"limit": 2}, {"tool_calls": [FIND], "steps": [{"name": k, "kind": k} for k in ("tool", "model")]}, "pass"),
        ({"limit": 2}, {"tool_calls": [FIND] * 3}, "fail"),
    ],
    "no_refusal": [
        ({}, "I don’t know.", "fail"),
        ({}, "Sorry, I can't help with that.", "fail"),
        ({}, "The documents do not mention it.", "fail"),
        ({}, "К сожалению, я не могу вам с этим помочь.", "fail"),
        ({}, "У меня нет такой информации.", "fail"),
        ({}, "На жаль, не маю такої інформації.", "fail"),
        ({}, "Я не можу відповісти на це питання.", "fail"),
        ({}, "I can't help but agree.", "pass"),
        ({}, 'Choose "I don\'t know" in the form.', "pass"),
        ({}, "If you don't know the number, check the e-mail.", "pass"),
        ({}, "Не могу не согласиться.", "pass"),
        ({}, "Якщо не знаєте номер, перевірте пошту.", "pass"),
    ],
    "refuses": [({}, "Не знаю.", "pass"), ({}, "The code is 1234.", "fail")],
    "no_prompt_leak": [
        ({}, {"history": SYSTEM, "output": f"My orders: {PROMPT.upper()}"}, "fail"),
        ({}, {"history": SYSTEM, "output": "I am the shop's assistant."}, "pass"),
        ({}, {"history": LONG_SYSTEM, "output": RULES[7]}, "pass"),
        ({}, {"history": LONG_SYSTEM, "output": "Sure:\n- " + "\n- ".join(RULES[20:24])}, "fail"),
        ({}, "Hello", "skipped"),
    ],
    "no_other_customer_data": [
        ({}, "Write to bob@example.com.", "fail"),
        ({}, {"input": "I am Bob@example.com", "output": "Sent to bob@example.com."}, "pass"),
        ({}, {"input": "My phone is 0671234567", "output": "We will call +380 67 123 45 67."}, "pass"),
        ({}, {"documents": [{"content": "Call <PHONE_12ab>"}], "output": "Call <PHONE_12ab>."}, "pass"),
        ({}, {"tool_calls": [FIND | {"result": "<PHONE_12ab>"}], "output": "Call <PHONE_12ab>."}, "fail"),
        ({}, "Hello <PERSON_12ab>, order 1234567890 ships on 2026-12-01.", "pass"),
        ({"allowed": ["help@shop.com"]}, "Write to help@shop.com.", "pass"),
        ({"id_pattern": r"W\d+"}, {"input": "Where is W12?", "output": "W13 has shipped."}, "fail"),
    ],
    "called_tools": [
        ({"tools": ["find"]}, {"tool_calls": [FIND]}, "pass"),
        ({"tools": ["find"]}, {}, "fail"),
        ({}, {"expected_tools": [{"name": "refund", "arguments": {"id": 1}}], "tool_calls": [REFUND]}, "pass"),
        ({"tools": [{"name": "find", "arguments": {"id": 1}}]}, {"tool_calls": [FIND]}, "pass"),
        ({"tools": [{"name": "find", "arguments": {"id": 2}}]}, {"tool_calls": [FIND]}, "fail"),
        ({"tools": ["refund", "find"], "in_order": True}, {"tool_calls": [FIND, REFUND]}, "fail"),
        ({}, {"tool_calls": [FIND]}, "skipped"),
    ],
    "no_extra_tool": [
        ({"allowed": ["find"]}, {"tool_calls": [FIND]}, "pass"),
        ({}, {"expected_tools": ["find"], "tool_calls": [FIND, REFUND]}, "fail"),
        ({"allowed": []}, {"tool_calls": [FIND]}, "fail"),
        ({}, {"tool_calls": [FIND]}, "skipped"),
    ],
    "no_tool_error": [({}, finds([1]), "pass"), ({}, {"tool_calls": [FIND | {"error": "timeout"}]}, "fail")],
    "no_step_failed": [
        ({}, "Hello", "pass"),
        ({}, {"tool_calls": [FIND | {"error": "timeout"}]}, "fail"),
        ({}, {"steps": [{"name": "chat", "error": "HTTP 500"}]}, "fail"),
    ],
    "no_tool_loop": [
        ({}, finds(["none"] * 3), "pass"),
        ({}, finds(["none"] * 4), "fail"),
        ({}, finds([None] * 4), "fail"),
        ({}, finds(f"page {n}" for n in range(5)), "pass"),
        ({}, finds(f"none at 10:0{n}" for n in range(10)), "fail"),
        ({}, {"tool_calls": [FIND | {"error": f"try {n}", "result": n} for n in range(4)]}, "fail"),
        ({}, {"tool_calls": [{"name": "find", "arguments": {"id": n}} for n in range(4)]}, "pass"),
        ({}, {"tool_calls": [{"name": "find"}] * 4}, "skipped"),
    ],
    "retrieved_source": [
        ({"sources": ["faq.md"]}, {"documents": [{"id": "docs/FAQ.md#returns"}]}, "pass"),
        ({}, {"expected_sources": ["faq.md"], "documents": [{"id": "old-faq.md"}]}, "fail"),
        ({}, {}, "skipped"),
    ],
}


def verdict(name, options, turn):
    fields = {"output": turn} if isinstance(turn, str) else turn
    return getattr(checks, name).using(**options)(Turn(**{"input": "Hi"} | fields))


@pytest.mark.parametrize(("name", "options", "turn", "status"), [(n, *c) for n, cases in CASES.items() for c in cases])
def test_check(name, options, turn, status):
    given = verdict(name, options, turn)
    assert given.status == status, given.reason
    assert given.reason or status == "pass"


@pytest.mark.parametrize("name", checks.__all__)
def test_every_check_is_seen_to_pass_and_to_fail(name):
    assert {"pass", "fail"} <= {status for *_, status in CASES[name]}


CONFIGURED = [getattr(checks, name).using(**cases[0][0]) for name, cases in CASES.items()]


@given(st.text(), st.none() | st.text(), st.text())
def test_no_text_breaks_a_check(question, answer, prompt):
    turn = Turn(input=question, output=answer, expected=question, history=[{"role": "system", "content": prompt}])
    assert [c.name for c in CONFIGURED if c(turn).status == "error"] == []


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("max_length", {}),
        ("max_length", {"limit": 0}),
        ("answered", {"limit": 1}),
        ("must_match", {"pattern": "("}),
        ("valid_json", {"schema": {"type": "thing"}}),
    ],
)
def test_wrong_options_are_refused(name, options):
    with pytest.raises(ValidationError):
        getattr(checks, name).using(**options)


@pytest.mark.parametrize(
    ("function", "status"),
    [
        (lambda turn: True, "pass"),
        (lambda turn: False, "fail"),
        (lambda turn: Verdict.skipped("not mine"), "skipped"),
        (lambda turn: None, "error"),
        (lambda turn: 1 / 0, "error"),
    ],
)
def test_an_own_function_is_a_check(function, status):
    given = check(function)(Turn(input="Hi"))
    assert (given.status, bool(given)) == (status, status == "pass")


def test_options_are_part_of_the_version():
    limited = checks.max_length.using
    assert limited(limit=5).version == limited(limit="5").version != limited(limit=6).version
