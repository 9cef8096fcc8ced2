"""The jobs of this package, in order."""

from monitor import queues
from monitor.clock import FOREVER
from monitor.ingest.settle import settle
from monitor.stage import Job, Stage

JOBS: tuple[Job, ...] = (Stage(queues.SETTLE, settle, gathers_for=FOREVER),)
