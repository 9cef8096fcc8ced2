"""Selects which of Langfuse's rows to import, and converts them."""

from typing import Any
from urllib.parse import quote

from monitor.config.langfuse import PullConfig
from monitor.core.errors import InputError
from monitor.core.part import Batch, Score
from monitor.ingest.decoding.langfuse import read_observation, read_score, read_trace

OWN_SCORE_PREFIX = "turnwatch-"
# The calls of Langfuse's own judges and experiments.
INTERNAL_ENVIRONMENT_PREFIX = "langfuse-"


def is_own(score: Score) -> bool:
    """Return whether Turnwatch wrote this score. As feedback it would flag the very turn that it came from."""
    return (score.id or "").startswith(OWN_SCORE_PREFIX)


def batch_of_page(kind: str, rows: list[Any], config: PullConfig, link: str) -> Batch:
    """Convert the wanted rows of one page. A trace's address is `link` followed by its id."""
    batch = Batch()
    for row in rows:
        try:
            if not isinstance(row, dict):
                raise InputError("it is not an object")
            if _is_wanted(kind, row, config):
                batch.extend(_read(kind, row, link))
        except InputError as error:
            batch.refused.append(f"a Langfuse {kind}: {error}")
    batch.scores = [score for score in batch.scores if not is_own(score)]
    return batch


def _is_wanted(kind: str, row: dict[str, Any], config: PullConfig) -> bool:
    environment = str(row.get("environment") or "default")
    if kind == "score":
        subject = row.get("subject")
        if row.get("datasetRunId") or (isinstance(subject, dict) and subject.get("kind") == "experiment"):
            return False
        if config.scores is not None and row.get("name") not in config.scores:
            return False
        # Feedback that a browser sent often has no environment, though its trace has one.
        if environment == "default":
            return True
    if config.environments:
        return environment in config.environments
    return not environment.startswith(INTERNAL_ENVIRONMENT_PREFIX)


def _read(kind: str, row: dict[str, Any], link: str) -> Batch:
    if kind == "score":
        return read_score(row)
    if kind == "trace":
        return read_trace(row, source_url=link + quote(str(row.get("id")), safe=""))
    # A span that was still running comes again with its end.
    version = "ended" if row.get("endTime") else ""
    return read_observation(row, version=version, source_url=link + quote(str(row.get("traceId")), safe=""))
