"""Golden cases with all that other tools stumble on."""

TEMPLATES = [
    "{{ 7 * 7 }} and {{input}} and {{ env.HOME }}",
    "file://golden.jsonl",
    "package:fs:readFileSync",
    "{% raw %} x {% endraw %} {# note #} {{{ open",
    'half {% if\n#} "quoted" \\ back',
    "=1+2",
    "Где мой заказ?\u2028Дякую",
]
HISTORY = [
    {"role": "developer", "content": "Be brief."},
    {"role": "user", "content": "Find W1 {{ env.HOME }}"},
    {"role": "assistant", "content": None, "tool_calls": [{"name": "find", "arguments": "W1"}, {"name": "ping"}]},
    {"role": "tool", "content": "shipped"},
    {"role": "tool", "content": "pong"},
    {"role": "assistant", "content": "It has shipped."},
]
CASES = [
    *({"id": f"text-{n}", "input": text, "must_include": [text]} for n, text in enumerate(TEMPLATES)),
    {
        "id": "chat",
        "input": "Write to <EMAIL_3fa9> that it takes 14 days",
        "history": HISTORY,
        "documents": [{"id": "kb-1", "content": "Returns take 14 days."}],
        "expected": "14 days",
        "expected_tools": ["find"],
        "source": "kb-1",
        "tags": ["shipping", "file://golden.jsonl"],
        "criteria": ["answered", "no_tool_loop"],
        "split": "holdout",
        "metadata": {"bad_output": "THE BAD ANSWER"},
    },
    {"id": "known", "input": "A guaranteed refund?", "must_not_include": ["guaranteed"], "known_failure": True},
    {"id": "broken", "input": "A guaranteed refund!", "must_not_include": ["Guaranteed"]},
]
