"""The datasets of DeepEval, Ragas, Inspect, OpenAI Evals, LangSmith and Braintrust."""

import json
from collections.abc import Sequence

from exporters.case import Case, as_calls
from exporters.formats.common import Record, contexts, expectations, json_lines, labels, openai_messages, recording


def deepeval(cases: Sequence[Case]) -> bytes:
    """Return `cases` as the JSON that DeepEval's `EvaluationDataset.add_goldens_from_json_file` reads."""
    goldens = [
        {
            "name": case.id,
            "input": case.input,
            "expected_output": case.expected,
            "context": contexts(case) or None,
            "expected_tools": [{"name": call.name} for call in as_calls(case.expected_tools)] or None,
            "additional_metadata": labels(case) | expectations(case) | recording(case),
        }
        for case in cases
    ]
    return json.dumps(goldens, ensure_ascii=False, indent=2).encode() + b"\n"


def ragas(cases: Sequence[Case]) -> bytes:
    """Return `cases` as JSON Lines for Ragas's `EvaluationDataset.from_jsonl`, which ignores their `metadata`."""
    return json_lines(
        {
            "user_input": case.input,
            "retrieved_contexts": contexts(case),
            "reference": case.expected,
            "reference_context_ids": list(case.source) or None,
            "metadata": labels(case) | expectations(case),
        }
        for case in cases
    )


def inspect(cases: Sequence[Case]) -> bytes:
    """Return `cases` as JSON Lines for Inspect's `json_dataset`."""
    return json_lines(
        {
            "id": case.id,
            "input": list(map(_for_inspect, openai_messages(case))) if case.history or not case.input else case.input,
            "target": _ideal(case) or "",
            "metadata": labels(case) | expectations(case) | recording(case),
        }
        for case in cases
    )


def _for_inspect(message: Record) -> Record:
    calls = []
    for call in message.get("tool_calls", ()):
        given = json.loads(call["function"]["arguments"])
        arguments = given if isinstance(given, dict) else {} if given is None else {"input": given}
        calls.append({"id": call["id"], "function": call["function"]["name"], "arguments": arguments})
    return message | {"tool_calls": calls} if calls else message


def _ideal(case: Case) -> list[str]:
    """Return the ideal answers for Inspect and OpenAI Evals: the expected answer, or else the first required phrase.

    Both pass an answer that holds any one of them, so only one phrase can be required.
    """
    return [case.expected] if case.expected else list(case.must_include[:1])


def openai_evals(cases: Sequence[Case]) -> bytes:
    """Return `cases` as the samples of an `Includes` or a model-graded eval in OpenAI Evals."""
    return json_lines(
        {"input": openai_messages(case), "ideal": _ideal(case), "metadata": labels(case) | expectations(case)}
        for case in cases
    )


def langsmith(cases: Sequence[Case]) -> bytes:
    """Return `cases` as JSON Lines for LangSmith's `Client.create_examples(examples=…)`."""
    return json_lines(
        {
            "inputs": {"input": case.input} | recording(case),
            "outputs": expectations(case),
            "metadata": labels(case),
            "split": case.split,
        }
        for case in cases
    )


def braintrust(cases: Sequence[Case]) -> bytes:
    """Return `cases` as JSON Lines, each holding the arguments of Braintrust's `Dataset.insert`."""
    return json_lines(
        {
            "id": case.id,
            "input": case.input,
            "expected": case.expected,
            "tags": list(dict.fromkeys(case.tags)),
            "metadata": labels(case) | expectations(case) | recording(case),
        }
        for case in cases
    )
