"""OTLP's `Export` call, whichever transport brought it."""

from google.protobuf.message import Message
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceResponse
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceResponse
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from monitor.core.part import Batch
from monitor.ingest import size_limits
from monitor.ingest.decoding import otlp
from monitor.ingest.intake import accept
from monitor.runtime.context import Monitor


def export_traces(monitor: Monitor, body: bytes, project: str | None, json: bool) -> Message:
    """Store a request's spans, and return OTLP's answer, which counts those that were refused."""
    _check_size(body, json, size_limits.TRACE_FIELDS)
    answer = ExportTraceServiceResponse()
    if refused := accept(monitor, otlp.read_traces(body, json=json), project).refused:
        answer.partial_success.rejected_spans = len(refused)
        answer.partial_success.error_message = refused[0]
    return answer


def export_logs(monitor: Monitor, body: bytes, project: str | None, json: bool) -> Message:
    """Store a request's GenAI events, and return OTLP's answer, which counts those that were refused."""
    _check_size(body, json, size_limits.LOG_FIELDS)
    answer = ExportLogsServiceResponse()
    if refused := accept(monitor, otlp.read_logs(body, json=json), project).refused:
        answer.partial_success.rejected_log_records = len(refused)
        answer.partial_success.error_message = refused[0]
    return answer


def export_metrics(monitor: Monitor, body: bytes, project: str | None, json: bool) -> Message:
    """Count and drop a metrics request. Some clients send them unasked, and log an error unless they are accepted."""
    batch = Batch()
    batch.dropped["dropped_metrics"] += 1
    accept(monitor, batch, project)
    return ExportMetricsServiceResponse()


def _check_size(body: bytes, json: bool, fields: dict[str, dict[int, str]]) -> None:
    if json:
        size_limits.check_json(body)
    else:
        size_limits.check_protobuf(body, fields)
