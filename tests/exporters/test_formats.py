import csv
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jinja2 import Environment

from exporters import Case
from exporters.formats.promptfoo import literal
from exporters.formats.spreadsheet import COLUMNS
from tests.support.in_process import turnwatch, write_cases
from tests.support.tricky_cases import CASES, TEMPLATES

FORMATS = ["promptfoo", "deepeval", "ragas", "inspect", "openai-evals", "langsmith", "braintrust", "csv"]


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize("format_", FORMATS)
def test_no_format_holds_a_placeholder_or_the_bad_answer_and_each_marks_known_failures(export, format_):
    text = export(format_, "out/file").read_text()
    assert "@example.com" in text
    assert "<EMAIL" not in text
    assert "THE BAD ANSWER" not in text
    assert ('"true"' if format_ == "csv" else '"known_failure": true') in text


@given(st.lists(st.sampled_from(["{", "}", "%", "#", "file://", "package:", "a", " ", "\n", "'", "raw"])).map("".join))
def test_a_promptfoo_literal_renders_as_its_text(text):
    assert Environment(keep_trailing_newline=True).from_string(literal(text)).render() == text
    assert not literal(text).startswith(("file://", "package:"))


def test_promptfoo_gets_assertions_and_a_known_failure_has_no_weight(export):
    tests = {test["description"]: test["assert"] for test in json.loads(export("promptfoo", "t.yaml").read_text())}
    assert tests["known"] == [{"type": "not-icontains", "value": "guaranteed", "weight": 0}]
    assert [each["type"] for each in tests["chat"]] == ["icontains", "regex"]


def test_with_a_model_promptfoo_gets_graded_assertions(export, tmp_path):
    (tmp_path / "turnwatch.yaml").write_text("models: {default: {model: 'openai:any'}}")
    cases = [{"input": "When?", "expected": "Friday", "criteria": ["tone"]}]
    (test,) = json.loads(export("promptfoo", "t.yaml", cases=cases).read_text())
    assert [each["type"] for each in test["assert"]] == ["factuality", "llm-rubric"]


def test_a_spreadsheet_gets_text_and_no_formula(export):
    with export("csv", "cases.csv").open(encoding="utf-8-sig", newline="") as file:
        inputs = [row["input"] for row in csv.DictReader(file)]
    assert inputs[: len(TEMPLATES)] == [f"'{text}" if text[0] == "=" else text for text in TEMPLATES]


def test_inspect_gets_only_roles_and_calls_that_it_knows(export):
    (chat,) = (sample["input"] for sample in lines(export("inspect", "samples.jsonl")) if sample["id"] == "chat")
    assert [message["role"] for message in chat] == ["system", "user", "assistant", "tool", "tool", "assistant", "user"]
    assert all(isinstance(message["content"], str) for message in chat)
    assert [call["arguments"] for call in chat[2]["tool_calls"]] == [{"input": "W1"}, {}]
    assert [call["id"] for call in chat[2]["tool_calls"]] == [chat[3]["tool_call_id"], chat[4]["tool_call_id"]]


def test_a_split_can_be_exported_alone(export):
    (example,) = lines(export("langsmith", "examples.jsonl", "--split", "holdout"))
    assert (example["metadata"]["id"], example["outputs"]["expected"]) == ("chat", "14 days")


def test_langfuse_gets_the_same_items_each_time_and_its_rate_limit_is_obeyed(export, webhook, monkeypatch):
    for name, value in {"BASE_URL": webhook.url, "PUBLIC_KEY": "pk", "SECRET_KEY": "sk"}.items():
        monkeypatch.setenv(f"LANGFUSE_{name}", value)
    webhook.answer = lambda _: (429, {}, {"retry-after": "0"}) if len(webhook.requests) == 2 else (200, {}, {})
    export("langfuse", "golden")
    export("langfuse", "golden")
    items = [request.json for request in webhook.requests if request.path == "/api/public/dataset-items"]
    assert (len(items), len({item["id"] for item in items})) == (2 * len(CASES) + 1, len(CASES))
    assert (webhook.requests[0].path, webhook.requests[0].json) == ("/api/public/v2/datasets", {"name": "golden"})


@pytest.mark.parametrize(
    ("format_", "out", "message"),
    [
        ("csv", "golden.jsonl", "is the golden file"),
        ("csv", ".", "is a folder"),
        ("langfuse", "x", "LANGFUSE_BASE_URL"),
    ],
)
def test_bad_usage_names_its_cause(tmp_path, format_, out, message):
    write_cases(tmp_path / "golden.jsonl", CASES)
    ran = turnwatch(tmp_path, "export", "golden.jsonl", "--format", format_, "--out", out)
    assert (ran.code, message in ran.stderr) == (2, True)


@pytest.mark.parametrize("format_", FORMATS)
def test_known_failures_and_the_holdout_can_be_left_out_of_any_format(export, format_):
    text = export(format_, "file", "--no-known-failures", "--no-holdout").read_text()
    assert ("A guaranteed refund!" in text, "A guaranteed refund?" in text, "14 days" in text) == (True, False, False)


def test_a_spreadsheet_has_a_column_for_each_field():
    assert set(COLUMNS) == set(Case.model_fields) - {"metadata"}
