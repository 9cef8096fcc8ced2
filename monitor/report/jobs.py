"""The jobs of this package, in order."""

from monitor import queues
from monitor.report.rollups import roll_up
from monitor.stage import Job, Stage

JOBS: tuple[Job, ...] = (Stage(queues.ROLL_UP, roll_up, batch=50),)
