"""The detector's input. Segments are named by text, so that the order in which they were stored cannot matter."""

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
    """A hash of the session's id."""
    person: int | None
    """A hash of the user's id, or else the session's."""
    profile: str
    """All its segments, as `profile_of` spells them."""
    digest: int = 0
    """A hash of all the above."""


Observation = tuple[ObservedTurn, float]
"""The value is 1 for a failure or a signal and 0 without one, a fraction for a score, or a latency or cost."""

Replay = Callable[[int, int], Sequence[Observation]]
"""Reads the observations between two times again, both included. Of very many, it may give only the latest."""


class WeightedObservation(NamedTuple):
    """An observation with its session weight."""

    turn: ObservedTurn
    weight: float
    failure: float
    """From 0 for a pass to 1 for a failure."""
    value: float
    """As it was observed. It differs from `failure` for a latency or cost."""


def extend_digest(digest: int, observations: Iterable[Observation]) -> int:
    """Return the digest of some observations and these later ones. Python hashes numbers alike in every process."""
    return (digest + sum(hash((turn.digest, value)) for turn, value in observations)) % 2**62


def profile_of(segments: Iterable[tuple[str, str]]) -> str:
    """Return one string that names all of a turn's (dimension, value) pairs."""
    # Intake removes NUL from every string.
    return "\0".join(sorted(f"{dimension}={value}" for dimension, value in segments if dimension))


def dimension_of(segment: str) -> str:
    """Return the dimension of a segment that is spelled `dimension=value`."""
    return segment.partition("=")[0]


def record_of(segment: str) -> dict[str, str]:
    """Return a segment as the API spells it: `{dimension: value}`, or `{}` for all traffic."""
    dimension, _, value = segment.partition("=")
    return {dimension: value} if segment else {}


@lru_cache(maxsize=8192)
def segments_of(profile: str) -> tuple[str, ...]:
    """Return the segments that a profile or stratum names, after OVERALL."""
    return (OVERALL, *profile.split("\0")) if profile else (OVERALL,)


@lru_cache(maxsize=8192)
def stratum_of(profile: str) -> str:
    """Return a profile's stratum: its tags, or else its topic, and its language.

    A stratum stands for what the user came for, so its share of the traffic may change without any fault.
    """
    subject = "tag" if any(dimension_of(segment) == "tag" for segment in segments_of(profile)) else "topic"
    return "\0".join(segment for segment in segments_of(profile) if dimension_of(segment) in (subject, "language"))
