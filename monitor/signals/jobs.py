"""The jobs of this package, in order."""

from monitor import queues
from monitor.signals.opinions import SECOND_OPINION, ask_for_opinions
from monitor.signals.sessions import read_sessions
from monitor.stage import Job, Stage

JOBS: tuple[Job, ...] = (
    # A row that is not due yet waits for its session to go quiet, which nothing may hurry.
    Stage(queues.SIGNALS, read_sessions, batch=200, gathers_for=0),
    Stage(SECOND_OPINION, ask_for_opinions, batch=16, calls_out=True, gathers_for=0),
)
