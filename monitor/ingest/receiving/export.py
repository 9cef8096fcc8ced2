"""OTLP's `Export` call, whichever transport brought it."""

from google.protobuf.message import Message
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceResponse
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceResponse
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from monitor.core.part import Batch
from monitor.ingest.decoding import otlp
from monitor.ingest.intake import accept
from monitor.runtime.context import Monitor


def export_traces(monitor: Monitor, body: bytes, project: str | None, json: bool) -> Message:
    answer = ExportTraceServiceResponse()
    if refused := accept(monitor, otlp.read_traces(body, json=json), project).refused:
        answer.partial_success.rejected_spans = len(refused)
        answer.partial_success.error_message = refused[0]
    return answer


def export_logs(monitor: Monitor, body: bytes, project: str | None, json: bool) -> Message:
    answer = ExportLogsServiceResponse()
    if refused := accept(monitor, otlp.read_logs(body, json=json), project).refused:
        answer.partial_success.rejected_log_records = len(refused)
        answer.partial_success.error_message = refused[0]
    return answer


def export_metrics(monitor: Monitor, body: bytes, project: str | None, json: bool) -> Message:
    """Some clients send metrics unasked, and log an error unless they are accepted."""
    batch = Batch()
    batch.dropped["dropped_metrics"] += 1
    accept(monitor, batch, project)
    return ExportMetricsServiceResponse()
