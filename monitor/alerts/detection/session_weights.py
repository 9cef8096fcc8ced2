"""Turns are not independent: a session's agree with each other, and one person may fail again and again."""

from collections import Counter
from dataclasses import dataclass, field

from monitor.alerts.detection.observations import ObservedTurn
from monitor.core.clock import DAY

SESSIONS_PER_GENERATION = 500
NO_CONVERSATION_AFTER = 60
"""An id with more turns than this is shared by unrelated requests."""
SESSION_DECAY = 1.5
"""Five turns weigh 1.76 together, which keeps false alarms within budget at a correlation of one quarter."""
SAMPLE_EVERY, SAMPLE_SIZE, REGULAR_SHARE = 8, 60, 0.2
MUTED_FOR = 30 * DAY
MUTES_PER_DAY = 2
"""When more people than this each fail alone, the fault is not theirs."""


@dataclass(slots=True)
class SessionWeighter:
    sessions: dict[int, int] = field(default_factory=dict)
    earlier_sessions: dict[int, int] = field(default_factory=dict)
    count: int = 0
    sample: list[int | None] = field(default_factory=list)
    """Whose some of the latest turns were."""
    muted: dict[int, int] = field(default_factory=dict)
    """When each was muted."""

    def weigh(self, visit: ObservedTurn) -> float:
        """A session's k-th turn weighs less and less, since it mostly repeats what the first ones said."""
        if self.muted and visit.person in self.muted and visit.time < self.muted[visit.person] + MUTED_FOR:
            return 0
        self.count += 1
        if not self.count % SAMPLE_EVERY:
            self.sample = [*self.sample[1 - SAMPLE_SIZE :], visit.person]
        session = visit.session
        if session is None:
            return 1
        position = self.sessions[session] = (self.sessions.get(session) or self.earlier_sessions.get(session, 0)) + 1
        if len(self.sessions) >= SESSIONS_PER_GENERATION:
            self.sessions, self.earlier_sessions = {}, self.sessions
        return position**-SESSION_DECAY if position <= NO_CONVERSATION_AFTER else 1

    def mute(self, person: int, time: int) -> bool:
        """Leave a person's turns out from now on, unless they have long been much of the traffic."""
        earlier = self.sample[: len(self.sample) // 2]
        if Counter(earlier)[person] > REGULAR_SHARE * len(earlier):
            return False
        self.muted = {who: since for who, since in self.muted.items() if time < since + MUTED_FOR}
        if sum(time < since + DAY for since in self.muted.values()) >= MUTES_PER_DAY:
            return False
        self.muted[person] = time
        return True
