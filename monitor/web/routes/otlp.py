"""OTLP over HTTP."""

from fastapi import APIRouter, Response
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from monitor.errors import InputError
from monitor.ingest import otlp
from monitor.ingest.intake import accept, count_problem
from monitor.ingest.prepare import prepare
from monitor.web.bodies import Body
from monitor.web.dependencies import CredentialProject, TheMonitor

router = APIRouter(tags=["ingest"])


@router.post("/v1/traces")
def receive_traces(monitor: TheMonitor, project: CredentialProject, body: Body) -> Response:
    try:
        batch = otlp.read_traces(body)
        prepare(batch, monitor.config.ingest)
        receipt = accept(monitor, batch, project)
    except InputError as error:
        count_problem(monitor, "refused_requests", str(error))
        raise
    answer = ExportTraceServiceResponse()
    if receipt.refused:
        answer.partial_success.rejected_spans = len(receipt.refused)
        answer.partial_success.error_message = receipt.refused[0]
    return Response(answer.SerializeToString(), media_type="application/x-protobuf")
