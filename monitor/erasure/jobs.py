"""The jobs of this package, in order."""

from monitor.clock import MINUTE
from monitor.erasure.retention import expire_text
from monitor.stage import Chore, Job

JOBS: tuple[Job, ...] = (
    Chore("expire", expire_text, lambda monitor: MINUTE if monitor.config.retention.text_days else None),
)
