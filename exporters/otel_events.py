"""Verdicts as OpenTelemetry `gen_ai.evaluation.result` events, over OTLP/HTTP."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import httpx
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest, ExportLogsServiceResponse
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord

from exporters.evaluation import Evaluation
from exporters.http import post

SCOPE = "turnwatch"
"""Marks our events, so that they are not read back as users' feedback."""


def _pairs(attributes: Mapping[str, str | float]) -> list[KeyValue]:
    return [
        KeyValue(key=key, value=AnyValue(string_value=v) if isinstance(v, str) else AnyValue(double_value=v))
        for key, v in attributes.items()
        if v != ""
    ]


def event_of(evaluation: Evaluation) -> LogRecord:
    """Return the verdict as an event. A score is its value and a choice its label; else both tell pass from fail."""
    e, status, value = evaluation, evaluation.verdict.status, evaluation.verdict.value
    attributes: dict[str, str | float] = {
        "gen_ai.evaluation.name": e.judge,
        "gen_ai.evaluation.explanation": e.verdict.reason,
        "turnwatch.judge.version": e.version,
        "turnwatch.turn.id": e.turn_id,
        "turnwatch.probability": e.probability,
        "turnwatch.project": e.project,
        "deployment.environment.name": e.environment,
        "turnwatch.status": status,
        "turnwatch.failed_steps": ", ".join(step.name for step in e.verdict.steps if step.status == "fail"),
    }
    if status == "error":
        attributes["error.type"] = "_OTHER"
    else:
        attributes["gen_ai.evaluation.score.label"] = value if isinstance(value, str) else status
        attributes["gen_ai.evaluation.score.value"] = value if isinstance(value, int | float) else status == "pass"
    return LogRecord(
        event_name="gen_ai.evaluation.result",
        time_unix_nano=min(max(0, round(e.time.timestamp() * 1e6) * 1000), 2**64 - 1),
        trace_id=bytes.fromhex(e.turn_id) if e.is_traced else b"",
        attributes=_pairs(attributes),
    )


def send_events(evaluations: Sequence[Evaluation], endpoint: str, headers: Mapping[str, str]) -> int:
    """Send all but the skipped. Returns how many the receiver refused; raises HttpError."""
    events = [event_of(e) for e in evaluations if e.verdict.status != "skipped"]
    if not events:
        return 0
    request = ExportLogsServiceRequest()
    by_resource = request.resource_logs.add()
    by_resource.resource.attributes.extend(_pairs({"service.name": SCOPE}))
    by_scope = by_resource.scope_logs.add(log_records=events)
    by_scope.scope.name = SCOPE
    url = endpoint.rstrip("/").removesuffix("/v1/logs") + "/v1/logs"
    with httpx.Client() as client:
        as_protobuf = {**headers, "content-type": "application/x-protobuf"}
        reply = post(client, "the OTLP receiver", url, request.SerializeToString(), as_protobuf)
    with suppress(DecodeError):
        return ExportLogsServiceResponse.FromString(reply).partial_success.rejected_log_records
    return 0
