"""Verdicts as boolean scores on Langfuse traces."""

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

ENVIRONMENT = re.compile(r"(?!langfuse)[a-z0-9_-]{1,40}")


def score_of(evaluation: Evaluation) -> dict[str, Any]:
    """Langfuse replaces a score that has the same id and timestamp, so both come from the turn and judge alone."""
    e = evaluation
    identity = json.dumps([e.project, e.turn_id, e.judge]).encode()
    score = {
        "id": ID_PREFIX + blake2b(identity, digest_size=12).hexdigest(),
        "timestamp": e.time.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        "traceId": e.turn_id,
        "name": e.judge,
        "dataType": "BOOLEAN",
        "value": int(e.verdict.status == "pass"),
        "comment": e.verdict.reason,
        "metadata": {"source": "turnwatch", "version": e.version, "probability": e.probability},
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
