"""Limits the number of projects. Each has baselines and detectors of its own, so an id sent as one would be costly.

Environments past their limit are counted together, but projects cannot be: people's access depends on them.
"""

from dataclasses import replace

from monitor.core.clock import DAY
from monitor.core.errors import InputError
from monitor.core.part import Batch
from monitor.core.projects import ALL_PROJECTS
from monitor.privacy.key import keyed_hash
from monitor.runtime.context import Monitor
from monitor.store import Connection, active_projects, segments


def admit_projects(monitor: Monitor, db: Connection, batch: Batch, *, all_or_none: bool) -> Batch:
    """Record a batch's projects, and return it with the parts of new projects past the limit refused.

    A project that has been taken once is never refused. With `all_or_none`, a refusal raises InputError.
    """
    now, limit = monitor.now(), monitor.config.ingest.max_projects
    names = dict.fromkeys(part.project for part in batch.parts)
    hashes = {name: keyed_hash(monitor.key, "project", name, size=8) for name in names}
    seen = active_projects.last_seen(db, hashes.values()) if hashes else {}
    refused: set[str] = set()
    if new := [name for name in names if hashes[name] not in seen]:
        from_before_the_limit = {stream.project for stream in segments.streams(db, ALL_PROJECTS)}
        room = max(0, limit - active_projects.count_seen_since(db, now - segments.ACTIVE_FOR))
        refused = set([name for name in new if name not in from_before_the_limit][room:])
    # Once a day is often enough, and spares senders from waiting for each other's row.
    stale = [hashes[name] for name in names if name not in refused and seen.get(hashes[name], 0) < now - DAY]
    active_projects.record(db, stale, now)
    if not refused:
        return batch
    reason = f"{limit} projects are in use, so a new one is refused; use fewer, or raise ingest.max_projects"
    if all_or_none:
        raise InputError(reason)
    parts = [part for part in batch.parts if part.project not in refused]
    return replace(batch, parts=parts, refused=batch.refused + [reason] * (len(batch.parts) - len(parts)))
