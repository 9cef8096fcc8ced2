"""Langfuse's exports: from its tables, its download buttons, its API and its blob storage."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from monitor.core.errors import InputError
from monitor.core.json_values import parse_nested_json
from monitor.core.part import Batch
from monitor.ingest.decoding.langfuse import read_observation, read_score, read_trace
from monitor.ingest.langfuse_pull.selection import is_own
from monitor.ingest.rows import Row
from monitor.ingest.rows.columns import plain

Reader = Callable[[dict[str, Any]], Batch]
NOT_SCORES = {"tags", "input", "output", "metadata", "comments", "observations", "scores"}
CELL_WORDS = {"null": None, "true": True, "false": False}


def read_export(row: Row) -> Batch | None:
    """Read a row of any Langfuse export, or return None if it is not one. Raises InputError."""
    if not (read := _reader_for(tuple(row.record))):
        return None
    record = row.record
    if row.from_table:
        record = {name: CELL_WORDS.get(cell, parse_nested_json(cell)) for name, cell in record.items()}
    batch = read(record)
    batch.scores = [score for score in batch.scores if not is_own(score)]
    return batch


@lru_cache(maxsize=256)
def _reader_for(keys: tuple[str, ...]) -> Reader | None:
    names = set(map(plain, keys))
    if {"id", "traceid", "starttime", "type"} <= names:
        return read_observation
    if {"id", "name", "datatype", "source"} <= names:
        return read_score
    if {"id", "timestamp"} <= names and names & {"bookmarked", "htmlpath", "observations"}:
        return _trace_row
    if {"id", "timestamp", "name", "tags"} <= names and {"userId", "sessionId"} <= set(keys):
        return _trace_row
    if {"trace", "observations"} <= names:
        return _download
    return _observations if "observations" in names and not names & {"input", "messages", "question"} else None


def _download(record: dict[str, Any]) -> Batch:
    trace = record.get("trace")
    beside = {key: record[key] for key in ("observations", "scores") if record.get(key)}
    return read_trace((trace if isinstance(trace, dict) else {}) | beside)


def _observations(record: dict[str, Any]) -> Batch:
    """Read Langfuse's newer download, which has no trace: each observation has the trace's name, session and tags."""
    observations, scores, batch = record.get("observations"), record.get("scores") or [], Batch()
    if not (isinstance(observations, list) and isinstance(scores, list) and all(type(o) is dict for o in observations)):
        raise InputError("observations and scores: must be lists of objects")
    for observation in observations:
        batch.extend(read_observation(observation))
    for score in scores:
        batch.extend(read_score(score))
    return batch


def _trace_row(record: dict[str, Any]) -> Batch:
    """Read a row of an exported table of traces. Each score has a column, which holds a list of its values."""
    batch = read_trace(record)
    for name, values in record.items():
        if name not in NOT_SCORES and isinstance(values, list) and values and not isinstance(values[-1], dict | list):
            score = {"traceId": record.get("id"), "timestamp": record.get("timestamp")}
            batch.extend(read_score(score | {"name": name, "value": values[-1]}))
    return batch
