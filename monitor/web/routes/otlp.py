"""OTLP over HTTP, and the uploads that OpenLLMetry makes beside it."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from google.protobuf.json_format import MessageToJson
from google.protobuf.message import Message
from google.rpc import code_pb2
from google.rpc.status_pb2 import Status

from monitor.core.errors import InputError, TooLargeError, UnavailableError
from monitor.ingest.receiving import export
from monitor.ingest.receiving.multiprocess import on_a_free_core
from monitor.ingest.refusals import note_refusal
from monitor.runtime.context import Monitor
from monitor.web.bodies import Body, read_body
from monitor.web.dependencies import CredentialProject, TheMonitor
from monitor.web.openapi import body_of, reply_of

router = APIRouter(tags=["ingest"])

JSON, PROTOBUF = "application/json", "application/x-protobuf"
MEDIA_TYPES = (JSON, PROTOBUF, "application/protobuf", "application/octet-stream", "")
RPC_CODES = {
    401: code_pb2.UNAUTHENTICATED,
    403: code_pb2.PERMISSION_DENIED,
    413: code_pb2.RESOURCE_EXHAUSTED,
    503: code_pb2.UNAVAILABLE,
}
# Clients drop a batch when told to wait longer than their own time-out.
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}
IMAGE_UPLOAD = "/upload/image"
Export = Callable[[Monitor, bytes, str | None, bool], Message]


def _documented(signal: str) -> dict[str, Any]:
    """Return the options that describe an OTLP route. OpenTelemetry's specification defines the messages' fields."""

    def encodings(message: str) -> dict[str, Any]:
        about = {"description": f"OTLP's `{message}`."}
        return {PROTOBUF: about | {"type": "string", "format": "binary"}, JSON: about | {"type": "object"}}

    refusal = {"description": "The request was refused."} | reply_of(encodings("google.rpc.Status"))[200]
    return {
        "response_class": Response,
        "openapi_extra": body_of(encodings(f"Export{signal}ServiceRequest")),
        "responses": reply_of(encodings(f"Export{signal}ServiceResponse")) | {"default": refusal},
    }


@router.post("/v1/traces", **_documented("Trace"))
@router.post("/api/public/otel/v1/traces", **_documented("Trace"))
async def receive_traces(request: Request, monitor: TheMonitor, project: CredentialProject) -> Response:
    """Store an OTLP trace request, in protobuf or JSON."""
    return await _receive(request, monitor, project, export.export_traces)


@router.post("/v1/logs", **_documented("Logs"))
@router.post("/api/public/otel/v1/logs", **_documented("Logs"))
async def receive_logs(request: Request, monitor: TheMonitor, project: CredentialProject) -> Response:
    """Store the GenAI events of an OTLP logs request."""
    return await _receive(request, monitor, project, export.export_logs)


@router.post("/v1/metrics", **_documented("Metrics"))
@router.post("/api/public/otel/v1/metrics", **_documented("Metrics"))
async def drop_metrics(request: Request, monitor: TheMonitor, project: CredentialProject) -> Response:
    """Accept an OTLP metrics request, and count it as dropped."""
    return await _receive(request, monitor, project, export.export_metrics)


@router.post("/v2/traces/{trace_id}/spans/{span_id}/images", include_in_schema=False)
def place_image(request: Request, monitor: TheMonitor, _body: Body) -> dict[str, str]:
    """Give OpenLLMetry an address for an image. Without one, it leaves all messages off the span."""
    public = monitor.config.public_url
    came_by_proxy = public and urlsplit(public).netloc == request.headers.get("host")
    return {"url": str(public if came_by_proxy else request.base_url).rstrip("/") + IMAGE_UPLOAD}


@router.post(IMAGE_UPLOAD, include_in_schema=False)
def drop_image(_body: Body) -> dict[str, str]:
    """Accept an image, and keep nothing of it."""
    return {}


def status_response(request: Request, status: int, message: str) -> Response:
    """Return an error as OTLP specifies it: a `google.rpc.Status`, in the request's own encoding."""
    return _response(request, Status(code=RPC_CODES.get(status, code_pb2.INVALID_ARGUMENT), message=message), status)


async def _receive(request: Request, monitor: Monitor, project: str | None, store: Export) -> Response:
    media_type, problem = _media_type(request), "refused_requests"
    try:
        body = await read_body(request)
        if media_type in MEDIA_TYPES:
            answer = await run_in_threadpool(on_a_free_core, monitor, store, body, project, media_type == JSON)
            return _response(request, answer)
        status, message = 415, f"Content-Type must be {PROTOBUF} or {JSON}"
    except InputError as error:
        status, message = 413 if isinstance(error, TooLargeError) else 400, str(error)
    except UnavailableError as error:
        status, message, problem = 503, str(error), "deferred_requests"
    note_refusal(monitor, problem, message)
    return status_response(request, status, message)


def _media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


def _response(request: Request, message: Message, status: int = 200) -> Response:
    if _media_type(request) == JSON:
        return Response(MessageToJson(message, indent=None), status, HEADERS.get(status), JSON)
    return Response(message.SerializeToString(), status, HEADERS.get(status), PROTOBUF)
