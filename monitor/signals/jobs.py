"""The jobs of this package, in order."""

from monitor import queues
from monitor.signals.sessions import read_sessions
from monitor.stage import Job, Stage

JOBS: tuple[Job, ...] = (Stage(queues.SIGNALS, read_sessions, batch=100),)
