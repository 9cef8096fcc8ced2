"""The jobs of this package, in order."""

from monitor import queues
from monitor.alerts.detect import detect
from monitor.alerts.outbox import deliver
from monitor.alerts.patrol import PERIOD, patrol
from monitor.stage import Chore, Job, Stage

JOBS: tuple[Job, ...] = (
    Stage(queues.DETECT, detect, batch=16),
    Chore("patrol", patrol, every=lambda _: PERIOD),
    Stage(queues.NOTIFY, deliver, batch=10, calls_out=True, gathers_for=0),
)
