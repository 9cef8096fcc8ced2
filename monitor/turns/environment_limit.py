"""Limits a project's environments. Each has baselines and detectors of its own, so a pod name as one is costly."""

from collections import Counter
from collections.abc import Mapping

from judges import Turn
from monitor.core.clock import micros
from monitor.core.projects import Projects
from monitor.store import Connection, counters, locks, segments
from monitor.store.segments import ACTIVE_FOR, OTHER


def limit_environments(db: Connection, turns: Mapping[int, Turn], limit: int, now: int) -> dict[int, Turn]:
    """Return the turns, with new environments past a project's limit renamed to `other`, and count those.

    An environment that has turns already keeps its name, so a store that is past the limit goes on as it was.
    """
    limited, renamed, admits_new = _limited(db, turns, limit, now)
    if admits_new:
        # Another transaction may be taking the last room.
        locks.take(db, locks.Lock.SEGMENTS)
        limited, renamed, _ = _limited(db, turns, limit, now)
    detail = f"a project has {limit} environments in use (ingest.max_environments); further ones count as '{OTHER}'"
    counters.add_problem(db, "too_many_environments", detail, now, renamed)
    return limited


def _limited(db: Connection, turns: Mapping[int, Turn], limit: int, now: int) -> tuple[dict[int, Turn], int, bool]:
    """Return the turns, how many of them were renamed, and whether any environment is new."""
    streams = segments.streams(db, Projects.named(*{turn.project for turn in turns.values()}))
    known = {(stream.project, stream.environment) for stream in streams}
    # By the turns' own time, so that a year of preview environments can be imported.
    since = min((micros(turn.time) for turn in turns.values() if turn.time), default=now) - ACTIVE_FOR
    in_use = Counter(s.project for s in streams if s.last_time >= since and s.environment != OTHER)
    limited, renamed = dict(turns), 0
    for pk, turn in turns.items():
        if (turn.project, turn.environment) in known or turn.environment == OTHER:
            continue
        if in_use[turn.project] < limit:
            known.add((turn.project, turn.environment))
            in_use[turn.project] += 1
        else:
            limited[pk] = turn.model_copy(update={"environment": OTHER})
            renamed += 1
    return limited, renamed, len(known) > len(streams)
