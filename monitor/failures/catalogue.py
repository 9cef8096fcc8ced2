"""Creates and merges failure modes."""

import re
import secrets
from typing import Any

from monitor.store import Connection, failure_counts, failure_modes, failures
from monitor.store.failure_modes import FailureMode, Origin

ID_LENGTH = 10
LONGEST_TITLE, LONGEST_DESCRIPTION = 200, 1000


def create_mode(
    db: Connection, project: str, origin: Origin, title: str, key: str | None = None, /, **fields: Any
) -> FailureMode:
    """Store a new mode. With a `key`, the key leads to it, and its id is the same whenever the key first occurs."""
    id_ = key[:ID_LENGTH] if key else ""
    if not id_ or failure_modes.is_taken(db, id_):
        id_ = secrets.token_hex(ID_LENGTH // 2)
    mode = failure_modes.create(
        db, FailureMode(0, id_, project, origin, " ".join(title.split())[:LONGEST_TITLE], **fields)
    )
    failure_modes.save_keys(db, {key: mode.pk} if key else {})
    return mode


def merge_modes(db: Connection, source: FailureMode, target: FailureMode, now: int) -> None:
    """Move all of a mode's failures, past and future, to another mode of the same project."""
    failures.move_all(db, source.pk, target.pk)
    failure_counts.move_all(db, source.pk, target.pk, now)
    failure_modes.mark_merged(db, source.pk, target.pk)


def comparable(title: str) -> str:
    """Return a title without the differences that people ignore: case, spacing and punctuation."""
    return " ".join(re.findall(r"\w+", title.casefold().replace("_", " "))) or title
