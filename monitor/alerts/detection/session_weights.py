"""Lowers the weight of turns that are not independent: those of one session, or of one user who keeps failing."""

from collections import Counter
from dataclasses import dataclass, field

from monitor.alerts.detection.observations import ObservedTurn
from monitor.core.clock import DAY, MINUTE

SESSIONS_PER_GENERATION = 500
SHORTEST_GENERATION = 30 * MINUTE
"""A session is remembered through a pause of at least this long."""
NO_CONVERSATION_AFTER = 60
"""An id with more turns than this is shared by unrelated requests."""
SESSION_DECAY = 1.5
"""Five turns weigh 1.76 together, which keeps false alarms within budget at a correlation of one quarter."""
MEAN_WEIGHT_OVER = 50
SAMPLE_EVERY, SAMPLE_SIZE, REGULAR_SHARE = 8, 60, 0.2
MUTED_FOR = 30 * DAY
MUTES_PER_DAY = 2
"""When more people than this each fail alone, the fault is not theirs."""


@dataclass(slots=True)
class SessionWeighter:
    """Counts each session's turns, in bounded memory.

    When more sessions are open than it can hold, it tracks a sample of them, chosen by hash. The turns of the others
    get the sample's mean weight, so a session is worth the same on average at any level of traffic.
    """

    sessions: dict[int, int] = field(default_factory=dict)
    earlier_sessions: dict[int, int] = field(default_factory=dict)
    generation_since: int | None = None
    sampling_bits: int = 0
    """One session in 2 ** sampling_bits is tracked."""
    mean_weight: float = 1
    count: int = 0
    recent_people: list[int | None] = field(default_factory=list)
    """The people behind a sample of the latest turns."""
    muted: dict[int, int] = field(default_factory=dict)
    """When each person was muted."""

    def weigh(self, turn: ObservedTurn) -> float:
        """Return a turn's weight. A session's later turns weigh less, since they mostly repeat the first ones."""
        if self.muted and turn.person in self.muted and turn.time < self.muted[turn.person] + MUTED_FOR:
            return 0
        self.count += 1
        if not self.count % SAMPLE_EVERY:
            self.recent_people = [*self.recent_people[1 - SAMPLE_SIZE :], turn.person]
        session = turn.session
        if session is None:
            return 1
        if self.sampling_bits:
            assert self.generation_since is not None
            if turn.time >= self.generation_since + SHORTEST_GENERATION:
                self._start_generation(turn.time)
            if not self._is_tracked(session):
                return self.mean_weight
        position = self.sessions[session] = (self.sessions.get(session) or self.earlier_sessions.get(session, 0)) + 1
        if self.generation_since is None:
            self.generation_since = turn.time
        if len(self.sessions) >= SESSIONS_PER_GENERATION:
            self._make_room(turn.time, turn.time - self.generation_since)
        weight: float = position**-SESSION_DECAY if position <= NO_CONVERSATION_AFTER else 1
        self.mean_weight += (weight - self.mean_weight) / MEAN_WEIGHT_OVER
        return weight

    def mute(self, person: int, time: int) -> bool:
        """Leave a person's turns out from now on, and return whether that was allowed.

        It is not if they have long been much of the traffic, or if too many others were muted that day.
        """
        earlier = self.recent_people[: len(self.recent_people) // 2]
        if Counter(earlier)[person] > REGULAR_SHARE * len(earlier):
            return False
        self.muted = {who: since for who, since in self.muted.items() if time < since + MUTED_FOR}
        if sum(time < since + DAY for since in self.muted.values()) >= MUTES_PER_DAY:
            return False
        self.muted[person] = time
        return True

    def _is_tracked(self, session: int) -> bool:
        # Fibonacci hashing, so that the choice is unrelated to any other that is made from the same hash.
        return not (session * 0x9E3779B1 & 0xFFFFFFFF) >> (32 - self.sampling_bits)

    def _make_room(self, time: int, generation_age: int) -> None:
        if generation_age >= SHORTEST_GENERATION:
            self._start_generation(time)
        else:
            self.sampling_bits += 1
            self.sessions = {session: turns for session, turns in self.sessions.items() if self._is_tracked(session)}

    def _start_generation(self, time: int) -> None:
        if self.sampling_bits and len(self.sessions) < SESSIONS_PER_GENERATION // 4:
            self.sampling_bits -= 1
        self.sessions, self.earlier_sessions, self.generation_since = {}, self.sessions, time
