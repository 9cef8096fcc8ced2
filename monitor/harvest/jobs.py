"""The jobs of this package, in order."""

from monitor.stage import Job

JOBS: tuple[Job, ...] = ()
