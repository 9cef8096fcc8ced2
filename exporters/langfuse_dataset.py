"""Cases as the items of a Langfuse dataset."""

import json
import time
from collections.abc import Sequence
from hashlib import blake2b

import httpx

from exporters.case import Case
from exporters.formats.common import Record, expectations, labels, recording
from exporters.http import HttpError, post

TRIES, LONGEST_WAIT_SECONDS = 5, 120


def upsert_dataset(cases: Sequence[Case], name: str, base_url: str, public_key: str, secret_key: str) -> None:
    """Create a Langfuse dataset if it is missing, and send each case as an item. Sending one again replaces it.

    Args:
        cases: The cases to send, with values in place of their placeholders.
        name: The dataset's name.
        base_url: The Langfuse server, such as `https://cloud.langfuse.com`.
        public_key: The public key of the Langfuse project.
        secret_key: Its secret key.

    Raises:
        HttpError: Langfuse refused a request, or did not answer.
    """
    api = f"{base_url.rstrip('/')}/api/public"
    with httpx.Client(auth=(public_key, secret_key)) as client:
        _post(client, f"{api}/v2/datasets", {"name": name})
        for case in cases:
            # An item's id must be unique in the project, not only in its dataset.
            id_ = blake2b(json.dumps([name, case.id]).encode(), digest_size=12).hexdigest()
            item = {"datasetName": name, "id": f"turnwatch-{id_}", "input": {"input": case.input} | recording(case)}
            item |= {"expectedOutput": case.expected or "", "metadata": labels(case) | expectations(case)}
            _post(client, f"{api}/dataset-items", item)


def _post(client: httpx.Client, url: str, body: Record) -> None:
    for tries_left in reversed(range(TRIES)):
        try:
            post(client, "Langfuse", url, json.dumps(body).encode())
            return
        except HttpError as error:
            if error.status != 429 or not tries_left:
                raise
            time.sleep(min(LONGEST_WAIT_SECONDS, max(0, 5 if error.retry_after is None else error.retry_after)))
