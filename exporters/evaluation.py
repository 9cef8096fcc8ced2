"""A verdict as it is exported to another tool."""

import re
from dataclasses import dataclass
from datetime import datetime

from judges import Verdict


@dataclass(frozen=True, slots=True)
class Evaluation:
    """One judge's verdict on one turn, with what another tool needs to place it."""

    judge: str
    version: str
    verdict: Verdict
    probability: float
    """The probability with which the turn was sampled. An unweighted mean of sampled verdicts overstates failures."""
    turn_id: str
    time: datetime
    project: str
    environment: str
    is_pulled: bool = False
    """The turn was read from another tool, whose trace id is the turn's id."""

    @property
    def is_traced(self) -> bool:
        """Whether the turn's id is an OpenTelemetry trace id."""
        return re.fullmatch(r"[0-9a-f]{32}", self.turn_id) is not None
