"""What Langfuse's SDKs call, besides OTLP."""

from collections.abc import Callable
from typing import Any

from fastapi import APIRouter
from fastapi.responses import JSONResponse
from pydantic import Field

from monitor.core.errors import InputError, TooLargeError
from monitor.core.json_values import id_of, parse_json
from monitor.core.part import Batch
from monitor.ingest.decoding import langfuse
from monitor.ingest.intake import accept
from monitor.ingest.refusals import note_refusal
from monitor.ingest.size_limits import MAX_ITEMS
from monitor.runtime.context import Monitor
from monitor.web.bodies import Body
from monitor.web.dependencies import CredentialProject, TheMonitor
from monitor.web.replies.base import Reply, left_out_if_null

router = APIRouter(prefix="/api/public", tags=["ingest"], include_in_schema=False)
NOT_LANGFUSE = (
    "this server is Turnwatch, which takes Langfuse's traces and scores but keeps no prompts or datasets; point the "
    "SDK at Langfuse, and send traces to both as docs/langfuse.md shows"
)


class ProjectList(Reply):
    """The one project that the credential writes to, in Langfuse's form."""

    data: list[dict[str, str | dict[str, str]]]


class EventResult(Reply):
    """What became of one event, as an HTTP status."""

    id: str
    status: int
    message: str | None = left_out_if_null()


class IngestionResult(Reply):
    """The events that were stored, and those that were refused."""

    successes: list[EventResult]
    errors: list[EventResult]


class MediaUpload(Reply):
    """An upload's id, with no address to send it to."""

    media_id: str = Field(serialization_alias="mediaId")
    upload_url: None = Field(None, serialization_alias="uploadUrl")


@router.get("/projects")
def name_project(project: CredentialProject) -> ProjectList:
    """Answer the SDKs' `auth_check`."""
    name = project or "default"
    organization = {"id": "turnwatch", "name": "Turnwatch"}
    return ProjectList(data=[{"id": name, "name": name, "organization": organization, "metadata": {}}])


@router.post("/ingestion", status_code=207)
def receive_events(monitor: TheMonitor, project: CredentialProject, body: Body) -> IngestionResult:
    """Store a batch of SDK 2's events, and say which were refused."""
    request = _parsed(monitor, body)
    if not isinstance(request, dict) or not isinstance(events := request.get("batch"), list):
        raise _refused(monitor, InputError("batch: must be an array of events"))
    errors = _store(monitor, events, langfuse.read_event, project)
    ids = [(isinstance(event, dict) and id_of(event.get("id"))) or "" for event in events]
    return IngestionResult(
        successes=[EventResult(id=id_, status=201) for index, id_ in enumerate(ids) if index not in errors],
        errors=[EventResult(id=ids[index], status=400, message=message) for index, message in errors.items()],
    )


@router.post("/scores")
def receive_scores(monitor: TheMonitor, project: CredentialProject, body: Body) -> JSONResponse:
    """Store scores as feedback. SDK 5 sends an array, and the API's clients one score."""
    given = _parsed(monitor, body)
    errors = _store(monitor, given if isinstance(given, list) else [given], langfuse.read_score, project)
    if not isinstance(given, list):
        if errors:
            raise InputError(errors[0])
        return JSONResponse({"id": id_of(given.get("id")) or id_of(given.get("name"))})
    if not errors:
        return JSONResponse({"message": "Accepted"}, 202)
    listed = [{"message": f"score {index + 1}: {message}"} for index, message in errors.items()]
    return JSONResponse({"accepted": len(given) - len(errors), "rejected": len(errors), "errors": listed}, 207)


@router.post("/media", status_code=201)
def decline_media(monitor: TheMonitor, body: Body) -> MediaUpload:
    """Decline an upload. With no address to upload to, an SDK takes the file to be stored already."""
    request = _parsed(monitor, body)
    if not isinstance(request, dict) or not isinstance(digest := request.get("sha256Hash"), str):
        raise _refused(monitor, InputError("sha256Hash: is required"))
    return MediaUpload(media_id=digest[:22].replace("+", "-").replace("/", "_"))


@router.patch("/media/{media_id}", status_code=204)
def confirm_media() -> None:
    """Accept the report of an upload. Nothing was uploaded, so there is nothing to record."""


@router.api_route("/prompts", methods=["GET", "POST"])
@router.api_route("/v2/prompts{rest:path}", methods=["GET", "POST", "PATCH"])
@router.api_route("/v2/datasets{rest:path}", methods=["GET", "POST"])
@router.api_route("/dataset{rest:path}", methods=["GET", "POST"])
def decline_prompts_and_datasets(monitor: TheMonitor) -> JSONResponse:
    """Explain why `get_prompt` and `get_dataset` fail. The SDKs retry a 5xx, and take a 404 for a wrong name."""
    note_refusal(monitor, "langfuse_prompts_and_datasets", NOT_LANGFUSE)
    return JSONResponse({"message": NOT_LANGFUSE}, 400)


def _store(monitor: Monitor, items: list[Any], read: Callable[[Any], Batch], project: str | None) -> dict[int, str]:
    """Store the good items, and return what is wrong with the others, by index."""
    if len(items) > MAX_ITEMS:
        raise _refused(monitor, TooLargeError(f"a request may have {MAX_ITEMS:,} items at most"))
    batch, errors = Batch(), {}
    for index, item in enumerate(items):
        try:
            batch.extend(read(item))
        except InputError as error:
            errors[index] = str(error)
    batch.refused += errors.values()
    accept(monitor, batch, project)
    return errors


def _parsed(monitor: Monitor, body: bytes) -> Any:
    try:
        return parse_json(body)
    except InputError as error:
        raise _refused(monitor, error) from None


def _refused(monitor: Monitor, error: InputError) -> InputError:
    note_refusal(monitor, "refused_requests", str(error))
    return error
