"""Other tools' exports, and tables that need the whole column to be read."""

import csv
import io
import json

import pytest
from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from monitor.ingest.files import Options, import_file
from tests.support.assembled import call, step
from tests.support.conventions import ANSWER, QUESTION
from tests.support.traffic import otlp, trace_id

TIME = "2026-12-01T10:00:00Z"
PRINTED = MessageToDict(ExportTraceServiceRequest.FromString(otlp(step(1), call(2))))
(RESOURCE,) = PRINTED["resourceSpans"]
OBSERVATION = {
    "id": "o1",
    "traceId": trace_id(1),
    "type": "SPAN",
    "startTime": TIME,
    "input": QUESTION,
    "output": ANSWER,
}
PHOENIX = {"name": "chat", "span_kind": "LLM", "start_time": "2026-12-01 10:00:00+00:00", "parent_id": None}
IDS = {"trace_id": trace_id(1), "span_id": "a1"}
MESSAGES = {
    f"attributes.llm.{name}_messages": [{"message.role": role, "message.content": text}]
    for name, role, text in (("input", "user", QUESTION), ("output", "assistant", ANSWER))
}
PHOENIX_ROW = PHOENIX | {f"context.{key}": id_ for key, id_ in IDS.items()} | MESSAGES


def table(*rows):
    writer = csv.DictWriter(text := io.StringIO(), list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def imported(watch, text, name="export"):
    bad = []
    result = import_file(watch.monitor, io.BytesIO(text.encode()), name, Options(), lambda line, _: bad.append(line))
    watch.run()
    return watch.items("turns", since="2020-01-01", until="2030-01-01"), bad, result


EXPORTS = {
    "base64 ids": json.dumps(PRINTED, indent=1),
    "Tempo": json.dumps({"batches": [{"instrumentationLibrarySpans": RESOURCE["scopeSpans"]}]}),
    "Tempo's second API": json.dumps({"trace": PRINTED}),
    "Langfuse's newer download": json.dumps({"observations": [OBSERVATION], "scores": []}),
    "Phoenix's table": table(PHOENIX_ROW),
    "Phoenix's table as JSON": json.dumps(PHOENIX_ROW),
    "Phoenix's API": json.dumps(
        {"data": [PHOENIX | {"context": IDS, "attributes": {"input": {"value": QUESTION}, "output.value": ANSWER}}]}
    ),
}


@pytest.mark.parametrize("export", EXPORTS)
def test_an_export_gives_its_turn(watch, export):
    turns, bad, _ = imported(watch, EXPORTS[export])
    assert ([(turn["id"], turn["input"], turn["output"]) for turn in turns], bad) == (
        [(trace_id(1), QUESTION, ANSWER)],
        [],
    )


def test_langfuse_4s_flattened_attributes_give_documents_tags_and_the_finish_reason(watch):
    long = "It ships on Friday. " * 20
    root = {"attributes.tag.tags": '["orders"]', "resourceAttributes.service.name": "shop", "plan": "pro"}
    search = {
        "attributes.openinference.span.kind": "RETRIEVER",
        "attributes.retrieval.documents.0.document.content": "Two days.",
    }
    model = {"attributes.openinference.span.kind": "LLM", "attributes.gen_ai.response.finish_reasons": '["length"]'}
    model["attributes.llm.output_messages.0.message.content"] = long[:200]
    inner = OBSERVATION | {"parentObservationId": "o1", "output": None}
    rows = [
        OBSERVATION | {"metadata": root, "output": None},
        inner | {"id": "o2", "metadata": search},
        inner | {"id": "o3", "type": "GENERATION", "metadata": model, "output": long},
    ]
    (turn,), _, _ = imported(watch, json.dumps(rows))
    assert (turn["tags"], turn["metadata"], turn["finish_reason"]) == (["orders"], {"plan": "pro"}, "length")
    assert (turn["output"], turn["documents"][0]["content"]) == (long, "Two days.")


@pytest.mark.parametrize(
    ("dates", "read", "bad"),
    [
        (["01/11/2026", "13/11/2026", "02/11/2026"], ["11-01", "11-02", "11-13"], []),
        (["11/13/2026", "11/01/2026"], ["11-01", "11-13"], []),
        (["01/11/2026", "11/11/2026"], ["11-11"], [2]),
        (["01/11/2026", "13/11/2026", "11/14/2026"], ["11-13", "11-14"], [2]),
    ],
    ids=["day first", "month first", "nothing settles it", "both orders"],
)
def test_one_date_settles_the_order_for_its_column(watch, dates, read, bad):
    turns, refused, _ = imported(watch, table(*({"date": date, "question": "Hi", "answer": "Hello"} for date in dates)))
    assert ([turn["time"][5:10] for turn in turns], refused) == (read, bad)


@pytest.mark.parametrize(("more", "status"), [({}, "skipped"), ({"answer": ""}, "fail")])
def test_a_table_with_no_answer_column_is_not_checked_for_answers(watch, more, status):
    (turn,), _, result = imported(watch, table({"question": "Hi", "plan": "pro"} | more))
    assert (watch.verdicts(turn["id"])["answered"], result.lacks_answers) == (status, not more)
