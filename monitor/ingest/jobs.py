"""The jobs of this package, in order."""

from monitor import queues
from monitor.clock import FOREVER
from monitor.ingest.pull import job as langfuse
from monitor.ingest.settling.settle import settle
from monitor.stage import Chore, Job, Stage

JOBS: tuple[Job, ...] = (
    Chore("pull_langfuse", langfuse.pull, langfuse.period),
    Stage(queues.SETTLE, settle, batch=400, gathers_for=FOREVER),
)
