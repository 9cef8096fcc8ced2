"""Verdicts as scores on Langfuse traces: boolean, or numeric or categorical where the judge gave a value."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from hashlib import blake2b
from typing import Any

import httpx

from exporters.evaluation import Evaluation
from exporters.http import HttpError, post

ID_PREFIX = "turnwatch-"
"""Marks our scores, so that they are not read back as users' feedback."""

MOST_STEPS = 20
ENVIRONMENT = re.compile(r"(?!langfuse)[a-z0-9_-]{1,40}")


def score_of(evaluation: Evaluation) -> dict[str, Any]:
    """Return the verdict as a Langfuse score.

    Langfuse replaces a score that has the same id and timestamp, so both come from the turn and judge alone.
    """
    e, value = evaluation, evaluation.verdict.value
    metadata: dict[str, Any] = {"source": "turnwatch", "version": e.version, "probability": e.probability}
    if value is not None:
        metadata["status"] = e.verdict.status
    if e.verdict.steps:
        # Steps' reasons are left out, as they could exceed Langfuse's size limit. The comment has the failed ones'.
        metadata["steps"] = [{"name": step.name[:100], "status": step.status} for step in e.verdict.steps[:MOST_STEPS]]
    identity = json.dumps([e.project, e.turn_id, e.judge]).encode()
    score = {
        "id": ID_PREFIX + blake2b(identity, digest_size=12).hexdigest(),
        "timestamp": e.time.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        "traceId": e.turn_id,
        "name": e.judge,
        "dataType": "BOOLEAN" if value is None else "CATEGORICAL" if isinstance(value, str) else "NUMERIC",
        "value": int(e.verdict.status == "pass") if value is None else value,
        "comment": e.verdict.reason,
        "metadata": metadata,
    }
    return score | ({"environment": e.environment} if ENVIRONMENT.fullmatch(e.environment) else {})


def send_scores(evaluations: Sequence[Evaluation], base_url: str, public_key: str, secret_key: str) -> int:
    """Send the passes and failures of turns that Langfuse can know. Returns how many it refused; raises HttpError."""
    scores = [score_of(e) for e in evaluations if e.verdict.status in ("pass", "fail") and (e.is_traced or e.is_pulled)]
    if not scores:
        return 0
    with httpx.Client(auth=(public_key, secret_key)) as client:

        def is_taken(body: object) -> bytes | None:
            url = f"{base_url.rstrip('/')}/api/public/scores"
            try:
                return post(client, "Langfuse", url, json.dumps(body).encode())
            except HttpError as error:
                if not error.is_content_refused:
                    raise
                return None

        response = is_taken(scores)
        if response is None:  # Older servers take one score a request.
            return sum(is_taken(score) is None for score in scores)
    with suppress(ValueError, KeyError, TypeError):
        return int(json.loads(response)["rejected"])
    return 0
