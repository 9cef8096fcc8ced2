"""What the detector reads. It names segments by text, so that the order of their storing cannot matter."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

OVERALL = ""
"""The segment that holds every turn. Any other is spelled `dimension=value`."""


class ObservedTurn(NamedTuple):
    """A turn, without what was measured on it."""

    time: int
    turn_id: str
    session: int | None
    person: int | None
    """The user, or else the session."""
    profile: str
    """All its segments, as `profile_of` spells them."""


Observation = tuple[ObservedTurn, float]
"""The value is 1 for a failure or a signal and 0 without one, or an amount such as a latency."""

Replay = Callable[[int, int], Sequence[Observation]]
"""Reads the observations between two times again, both included."""


def profile_of(segments: Iterable[tuple[str, str]]) -> str:
    # Intake removes NUL from every string.
    return "\0".join(sorted(f"{dimension}={value}" for dimension, value in segments if dimension))


def dimension_of(segment: str) -> str:
    return segment.partition("=")[0]


def record_of(segment: str) -> dict[str, str]:
    dimension, _, value = segment.partition("=")
    return {dimension: value} if segment else {}


@lru_cache(maxsize=8192)
def segments_of(profile: str) -> tuple[str, ...]:
    return (OVERALL, *profile.split("\0")) if profile else (OVERALL,)


@lru_cache(maxsize=8192)
def stratum_of(profile: str) -> str:
    """What the user came for: the tags, or else the topic, and the language. Its share of traffic may change freely."""
    need = "tag" if any(dimension_of(segment) == "tag" for segment in segments_of(profile)) else "topic"
    return "\0".join(segment for segment in segments_of(profile) if dimension_of(segment) in (need, "language"))
